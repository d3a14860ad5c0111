"""The `promptlab` command. A command is a plain function; its docstring is its help."""

import atexit
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

import click

import promptlab
from promptlab.cli.advice import with_a_way_on
from promptlab.errors import Ambiguous, InputError
from promptlab.report.speed import tune_libraries, tune_python

COMMANDS = {
    "review": "verdicts",
    "gate": "verdicts",
    "rank": "rank",
    "rates": "logs",
    "lab": "lab",
    "label": "label",
    "calibrate": "calibrate",
    "plan": "logs",
    "split": "ledger",
    "accept": "ledger",
    "unprotect": "ledger",
    "ledger": "ledger",
    "history": "ledger",
    "init": "init",
    "convert": "logs",
    "run": "record",
    "regrade": "record",
    "revise": "record",
}


def application(wanted: str | None = None) -> click.Group:
    """All the commands, or only the one that is about to run."""
    names = [wanted] if wanted in COMMANDS else list(COMMANDS)

    @click.group(
        cls=_Commands,
        commands=[getattr(import_module(f"promptlab.cli.{COMMANDS[name]}"), name) for name in names],
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    @click.version_option(promptlab.__version__, message="%(version)s", help="Print the version.")
    def group() -> None:
        """Can this prompt or model change ship, and what did it break?

        Example: promptlab review old.eval new.eval
        """

    return group


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _leaving_a_closed_pipe():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _leaving_a_closed_pipe():
            return super().invoke(ctx)


@contextmanager
def _leaving_a_closed_pipe() -> Iterator[None]:
    """Click would exit 1, which means block."""
    try:
        yield
    except BrokenPipeError:
        sys.exit(141)


def run(arguments: list[str]) -> int:
    """Run a command in this process, and give its exit code."""
    InputError.for_command_line = True
    try:
        # Left to itself, Click would exit 1 on an interrupt, which means block.
        application(arguments[0] if arguments else None).main(arguments, "promptlab", standalone_mode=False)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    except click.Abort:
        return 130
    except click.ClickException as error:
        with suppress(BrokenPipeError):
            error.show()
        return 2
    except (InputError, OSError) as error:
        from promptlab.view.text import harmless

        with suppress(BrokenPipeError):
            print(f"promptlab: {harmless(_with_flags(error, arguments))}", file=sys.stderr)
        return 2
    finally:
        InputError.for_command_line = False
    return 0


def _with_flags(error: InputError | OSError, arguments: list[str]) -> str:
    if isinstance(error, Ambiguous):
        return error.as_commands(["promptlab", *arguments])
    if not isinstance(error, InputError):
        return str(error)
    if "--" not in error.message or arguments[0] not in COMMANDS:
        return error.message
    return with_a_way_on(error.message, arguments[0], options_by_command())


def options_by_command() -> dict[str, list[str]]:
    commands = application().commands
    return {name: [flag for option in command.params for flag in option.opts] for name, command in commands.items()}


def main() -> None:
    """Run the command line as a process of its own, tuned to start and end quickly."""
    tune_python()
    if sys.argv[1:2] != ["lab"]:  # JupyterLab runs the user's own code.
        tune_libraries()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    codes: list[int] = []
    # Registered first, so it runs last: after every other clean-up, and before the slow unloading of libraries.
    atexit.register(_leave, codes)
    try:
        codes.append(run(sys.argv[1:]))
    except Exception:  # Python would exit 1, which means block.
        codes.append(2)
        traceback.print_exc()
    sys.exit(codes[0])


def _leave(codes: list[int]) -> None:
    """End the process at once with the command's exit code, if it got as far as having one."""
    if not codes:
        return
    code = codes[0]
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        pass
    except OSError as error:
        print(f"promptlab: {error}", file=sys.stderr)
        code = 2
    os._exit(code)
