"""Can this prompt or model change ship, and what did it break? Each name is imported when first used."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from promptlab.analysis.comparison import Comparison as Comparison
    from promptlab.api import accept as accept
    from promptlab.api import compare as compare
    from promptlab.api import gate as gate
    from promptlab.api import history as history
    from promptlab.api import ledger as ledger
    from promptlab.api import load as load
    from promptlab.api import plan as plan
    from promptlab.api import rates as rates
    from promptlab.api import split as split
    from promptlab.calibrating import calibrate as calibrate
    from promptlab.errors import InputError as InputError
    from promptlab.policy import Policy as Policy
    from promptlab.release.verdict import Verdict as Verdict
    from promptlab.shipped import example as example
    from promptlab.view import plot as plot
    from promptlab.view import show as show
    from promptlab.view.widget import explore as explore

_HOMES = {
    "Comparison": "analysis.comparison",
    "InputError": "errors",
    "Policy": "policy",
    "Verdict": "release.verdict",
    "accept": "api",
    "calibrate": "calibrating",
    "compare": "api",
    "example": "shipped",
    "explore": "view.widget",
    "gate": "api",
    "history": "api",
    "ledger": "api",
    "load": "api",
    "plan": "api",
    "plot": "view.plot",
    "rates": "api",
    "show": "view.show",
    "split": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'promptlab' has no attribute {name!r}")
    module = import_module(f"promptlab.{_HOMES[name]}")
    return module if _HOMES[name] == f"view.{name}" else getattr(module, name)


def __dir__() -> list[str]:
    return list(_HOMES)
