"""Sections for a notebook or a page. Each displays itself, and shows nothing if it has no data."""

from collections.abc import Callable
from typing import Any

from promptlab.view.section import Section
from promptlab.view.sections.behaviour import behaviour
from promptlab.view.sections.calibration import calibration, judge_method
from promptlab.view.sections.calibration_tables import (
    agreement,
    judges,
    more_labels,
    people,
    slices,
    threshold,
    true_rates,
)
from promptlab.view.sections.cases import cases
from promptlab.view.sections.change import card, price
from promptlab.view.sections.classes import classes
from promptlab.view.sections.correction import corrected
from promptlab.view.sections.disagreements import disagreements
from promptlab.view.sections.error_types import error_types
from promptlab.view.sections.fields import fields
from promptlab.view.sections.history import case_map, history, history_method, trends
from promptlab.view.sections.ledger import balance, entries, retirements, wear
from promptlab.view.sections.method import method
from promptlab.view.sections.outputs import outputs
from promptlab.view.sections.pins import pins
from promptlab.view.sections.planning import plan, rates
from promptlab.view.sections.ranking import factors, frontier, grades, ranking, ranking_method, standings, suite
from promptlab.view.sections.ranking_maps import all_cases, head_to_head, strengths
from promptlab.view.sections.results import checks, families, scores
from promptlab.view.sections.summary import overview, summary
from promptlab.view.sections.transitions import transitions
from promptlab.view.sections.where import where
from promptlab.view.subjects import public

__all__ = [
    "agreement",
    "all_cases",
    "balance",
    "behaviour",
    "calibration",
    "card",
    "case_map",
    "cases",
    "checks",
    "classes",
    "corrected",
    "disagreements",
    "entries",
    "error_types",
    "factors",
    "families",
    "fields",
    "frontier",
    "grades",
    "head_to_head",
    "history",
    "history_method",
    "judge_method",
    "judges",
    "method",
    "more_labels",
    "outputs",
    "overview",
    "people",
    "pins",
    "plan",
    "price",
    "ranking",
    "ranking_method",
    "rates",
    "retirements",
    "scores",
    "slices",
    "standings",
    "strengths",
    "suite",
    "summary",
    "threshold",
    "transitions",
    "trends",
    "true_rates",
    "wear",
    "where",
]

_SUBJECTS = {"balance": "split", "entries": "entries", "rates": "rates"}
"""For a section of a plain table or list, whose annotation cannot say which: its kind in `subjects.py`."""
globals().update({name: public(globals()[name], f"lab.show.{name}", _SUBJECTS.get(name)) for name in __all__})

_GLANCES: dict[str, Callable[[Any], Section]] = {
    "Calibration": calibration,
    "Comparison": overview,
    "History": history,
    "Plan": plan,
    "Ranking": ranking,
    "Status": wear,
    "Verdict": summary,
}


def __dir__() -> list[str]:
    return __all__


def glance(result: object) -> Section:
    """What a result shows of itself in Jupyter."""
    return _GLANCES[type(result).__name__](result)
