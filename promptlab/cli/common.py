"""What commands share: taking the shared options, progress, and rendering a notebook."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

from promptlab.cli.options import SHARED, Decorator, Function
from promptlab.errors import InputError

Options = dict[str, Any]
"""The shared options that were given, under the library's names for them."""


def takes(*names: str) -> Decorator:
    """Give a command these shared options, which it receives together as `options`."""

    def decorate(command: Function) -> Function:
        @wraps(command)
        def wrapper(**arguments: Any) -> None:
            options = _as_the_library_takes({name: arguments.pop(name) for name in names})
            command(**arguments, options=options)

        taking: Function = wrapper
        for name in reversed(names):
            taking = SHARED[name](taking)
        return taking

    return decorate


def _as_the_library_takes(shared: Options) -> Options:
    """Options that were not given are left out, so that the library's own defaults apply."""
    options = {name: value for name, value in shared.items() if value is not None and value is not False}
    if "columns" in options:
        options["columns"] = _columns(options["columns"])
    if options.pop("no_text", False):
        options["text"] = False
    if "scheduler" in options:
        options["executor"] = options.pop("scheduler")
    return options


def _columns(pairs: list[str]) -> dict[str, str]:
    """Role → column. Two spellings of a role, such as `passed` and `verdict`, are one role."""
    from promptlab.read.roles import role_of

    columns: dict[str, str] = {}
    for role, name in map(_pair, pairs):
        if role_of(role) in map(role_of, columns):
            remedy = "Keep one"
            if role_of(role) in ("score", "passed"):
                remedy += ", or give each grade a name, as in score_NAME=HEADER or check_NAME=HEADER"
            raise InputError(f"--column gives the role {role_of(role)} more than once. {remedy}.")
        columns[role] = name
    return columns


def _pair(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals:
        raise InputError(f"--column takes ROLE=NAME, such as passed=is_correct, and got {text!r}.")
    return role, name


@contextmanager
def working(what: str) -> Iterator[Callable[[int, int], object]]:
    """A progress bar, on a terminal. It yields the function that moves it."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    with Progress(what, BarColumn(), TimeElapsedColumn(), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(what, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def tell(notes: list[str]) -> None:
    """Notes go beside machine-readable output, not in it."""
    from promptlab.view.text import harmless

    for note in notes:
        print(harmless(note), file=sys.stderr)


def report(notebook: Path, parameters: Mapping[str, object], out: Path | None) -> None:
    """Render a notebook, then print its first screen and where the page went."""
    from promptlab.report.render import render

    given = {name: value for name, value in parameters.items() if value is not None}
    with working("Making the report") as progress:
        made = render(notebook, given, out, progress)
    if made.passed_over:
        print(f"{made.passed_over} is another report, or it or its notebook was changed, so it stays.", file=sys.stderr)
    print(f"{made.opening}\n\nReport: {made.path}".lstrip())
