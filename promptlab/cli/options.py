"""How a command declares its arguments and options, and those that commands share."""

import inspect
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from promptlab.errors import InputError

Function = Callable[..., None]
Decorator = Callable[[Function], Function]

_ARGUMENTS = {
    "LOG": "Files, folders or patterns. NAME=PATH names a version.",
    "CASES": "A case list, label file or log.",
    "LABELS": "Tables with a person's label on each output.",
    "SUITE.toml": "The cases, versions and graders.",
}


class Command(click.Command):
    """It refuses an option that is given twice, of which Click would quietly keep the last."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, in_order = self.make_parser(ctx).parse_args(list(args))
        given = Counter(option for option in in_order if isinstance(option, click.Option))
        twice = [option for option, times in given.items() if times > 1 and not (option.multiple or option.is_flag)]
        if twice:
            raise InputError(f"{twice[0].opts[0]} is given more than once, and takes one value. Keep one.")
        return super().parse_args(ctx, args)


def command(function: Function) -> click.Command:
    """A command whose help is the function's docstring."""
    # After \b, Click leaves a paragraph unwrapped, so that an example can be pasted.
    text = inspect.cleandoc(function.__doc__ or "").replace("Example:", "\b\nExample:")
    made = click.command(cls=Command, short_help=text.partition(".")[0] + ".")(function)
    names = [(parameter.metavar or "").strip("[].") for parameter in made.params if parameter.opts[0][0] != "-"]
    made.help = "\n\n".join([text, *(f"{name}: {_ARGUMENTS[name]}" for name in names if name in _ARGUMENTS)])
    return made


def several(name: str, metavar: str, *, required: bool = True) -> Decorator:
    """An argument of any number of words, which the command gets as a list or else None."""
    shown = f"{metavar}..." if required else f"[{metavar}]..."
    return click.argument(name, metavar=shown, nargs=-1, required=required, callback=_as_list)


def option(flag: str, metavar: str, text: str, *, name: str | None = None, **more: Any) -> Decorator:
    """`name` is the function's parameter, if it differs from the flag."""
    return click.option(flag, *filter(None, [name]), metavar=metavar, help=text, show_default=True, **more)


def repeated(flag: str, metavar: str, text: str, *, name: str | None = None) -> Decorator:
    return option(flag, metavar, text, name=name, multiple=True, callback=_as_list)


def switch(flag: str, text: str) -> Decorator:
    return click.option(flag, is_flag=True, help=text)


def one_of(flag: str, words: str, text: str, **more: Any) -> Decorator:
    return click.option(flag, type=click.Choice(words.split()), help=text, show_default=True, **more)


def formats(others: str) -> Decorator:
    return one_of("--format", f"text {others}", "How to print it.", default="text")


def _as_list(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    return list(values) or None


LOGS = several("logs", "LOG")
BY = repeated("--by", "COLUMN", "Slice by this column. May be repeated.")
PAGE = option("--out", "FILE.html", "Where to write the report.", type=Path)

SHARED = {
    "baseline": option(
        "--baseline", "VERSION", "The version in use. Default: the first path, or the last accepted release."
    ),
    "candidate": option("--candidate", "VERSION", "The version to judge."),
    "rerun": option("--rerun", "VERSION", "The baseline run again, to measure noise."),
    "metric": option("--metric", "NAME", "The headline. Default: passed, else the first score."),
    "policy": option("--policy", "FILE", "Default: promptlab.toml, if there is one."),
    "columns": repeated("--column", "ROLE=NAME", "Which column plays a role. May be repeated.", name="columns"),
    "pass_at": option("--pass-at", "SCORE", "Make scores pass or fail: the worst one that passes.", type=float),
    "scope": one_of("--scope", "population fixed", "Cases like these, or these very cases run again."),
    "split": option("--split", "FILE", "Seal the cases that this file holds out."),
    "ledger": option("--ledger", "FILE", "Default: ledger.jsonl beside the split or policy."),
    "reviews": repeated("--reviews", "PATH", "Apply reviewers' decisions: a file or a folder. May be repeated."),
    "held_out": switch("--held-out", "Record a scoring, then show the held-out cases."),
    "override": option("--override", "REASON", "Allow a second held-out scoring, as dev results."),
    "no_text": switch("--no-text", "Keep inputs, outputs and reasons out."),
    "scheduler": option("--scheduler", "ADDRESS", "Reduce the files on this Dask cluster."),
}
VERSIONS = ("baseline", "candidate", "rerun")
READING = ("policy", "columns", "pass_at", "scope", "split", "ledger", "reviews")
HELD_OUT = ("held_out", "override")
