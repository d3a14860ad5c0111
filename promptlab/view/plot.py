"""Charts. Each is an Altair chart but `summary`, a matplotlib figure for slides.

A chart's module is imported when it is first asked for, so that text output never loads a plotting library.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from promptlab.view.charts.calibration import bias as bias
    from promptlab.view.charts.calibration import confusion as confusion
    from promptlab.view.charts.calibration import ratings as ratings
    from promptlab.view.charts.calibration import roc as roc
    from promptlab.view.charts.classes import classes as classes
    from promptlab.view.charts.comparison import intervals as intervals
    from promptlab.view.charts.comparison import outputs as outputs
    from promptlab.view.charts.comparison import transitions as transitions
    from promptlab.view.charts.history import balance as balance
    from promptlab.view.charts.history import case_map as case_map
    from promptlab.view.charts.history import trends as trends
    from promptlab.view.charts.ranking import frontier as frontier
    from promptlab.view.charts.ranking import head_to_head as head_to_head
    from promptlab.view.charts.ranking import ranks as ranks
    from promptlab.view.charts.ranking import strengths as strengths
    from promptlab.view.charts.slide import summary as summary

_HOMES = {
    "balance": "history",
    "bias": "calibration",
    "case_map": "history",
    "classes": "classes",
    "confusion": "calibration",
    "frontier": "ranking",
    "head_to_head": "ranking",
    "intervals": "comparison",
    "outputs": "comparison",
    "ranks": "ranking",
    "ratings": "calibration",
    "roc": "calibration",
    "strengths": "ranking",
    "summary": "slide",
    "transitions": "comparison",
    "trends": "history",
}
_SUBJECTS = {"balance": "balance"}
"""For a chart of a plain table, whose annotation cannot say which: its kind in `subjects.py`."""


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"promptlab.plot has no chart {name!r}; it has {', '.join(_HOMES)}")
    from promptlab.view.subjects import public

    chart = getattr(import_module(f"promptlab.view.charts.{_HOMES[name]}"), name)
    globals()[name] = public(chart, f"lab.plot.{name}", _SUBJECTS.get(name))
    return globals()[name]


def __dir__() -> list[str]:
    return list(_HOMES)
