"""A notebook's parameters: forwarding them, refusing a misspelt one, and hiding those that are text."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from promptlab.api.verb import verb
from promptlab.errors import unknown
from promptlab.read.hidden import hidden

NOTEBOOK_ONLY = "notebook-only"
"""The tag of a cell that is for the analyst. A report neither runs nor shows it."""


@verb
def options_for(function: Callable[..., object], variables: Mapping[str, Any]) -> dict[str, Any]:
    """A notebook's variables that are named like a verb's parameters, all but its first.

    It also refuses a parameter that was given to papermill and that the notebook does not declare, of which papermill
    only warns.

    Args:
        function: A verb, such as `lab.compare`.
        variables: The notebook's `globals()`.

    Example:
        >>> baseline, candidate = "v7", "v8"
        >>> lab.compare(lab.example(), **lab.options_for(lab.compare, globals())).candidate
        'v8'
    """
    check_parameters(variables.get("In", []))
    _, *names = inspect.signature(function).parameters
    return {name: variables[name] for name in names if name in variables}


def declared(cell: str) -> list[str]:
    """The names that a cell assigns, with or without an annotation."""
    return re.findall(r"^(\w+)\s*(?::[^=\n]+)?=", cell, re.MULTILINE)


def refuse_unknown(given: Iterable[str], known: Sequence[str], where: str) -> None:
    """Raise for the first of the `given` names that the notebook `where` does not declare."""
    strangers = [name for name in given if name not in known]
    if strangers:
        raise unknown("parameter", strangers[0], known, f"The cell tagged 'parameters' in {where}")


def hide_parameters(executed: Any, html: str) -> None:
    """In an executed notebook, hide a judge's pin and each version that its page hides."""
    given = executed.metadata.papermill["parameters"]
    versions = [name for name in ("baseline", "candidate", "rerun", "version") if name in given]
    texts = [name for name in versions if hidden(given[name]) in html]
    texts += ["pin"] if "pin" in given else []
    replaced: dict[str, object] = {name: hidden(given[name]) for name in texts}
    if any(hidden(name) in html for name in given.get("versions", ())):
        replaced["versions"] = [hidden(name) if hidden(name) in html else name for name in given["versions"]]
    if not replaced:
        return
    given.update(replaced)
    for cell in executed.cells:
        if "injected-parameters" in cell.metadata.get("tags", ()):
            cell.source = "# Parameters\n" + "".join(f"{name} = {value!r}\n" for name, value in given.items())


def check_parameters(history: Sequence[str]) -> None:
    """Refuse a misspelt parameter. `history` is IPython's `In`, where papermill's cell follows the defaults."""
    for defaults, injected in pairwise(history):
        if injected.startswith("# Parameters\n"):
            refuse_unknown(declared(injected), declared(defaults), "this notebook")
