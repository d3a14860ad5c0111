"""Sections for a notebook or a page. Each displays itself, and shows nothing if the log has no data for it."""

from collections.abc import Callable
from typing import Any

from promptlab.view.blocks import Section
from promptlab.view.sections.cases import cases
from promptlab.view.sections.change import card, outputs, pins, price
from promptlab.view.sections.history import case_map, history, trends
from promptlab.view.sections.judge import calibration, corrected
from promptlab.view.sections.ledger import balance, entries, wear
from promptlab.view.sections.method import method
from promptlab.view.sections.opening import overview, summary
from promptlab.view.sections.planning import plan, rates
from promptlab.view.sections.results import checks, error_types, families, transitions
from promptlab.view.sections.where import where

__all__ = [
    "balance", "calibration", "card", "case_map", "cases", "checks", "corrected", "entries", "error_types",
    "families", "history", "method", "outputs", "overview", "pins", "plan", "price", "rates", "summary",
    "transitions", "trends", "wear", "where",
]  # fmt: skip

_GLANCES: dict[str, Callable[[Any], Section]] = {
    "Calibration": calibration,
    "Comparison": overview,
    "History": history,
    "Plan": plan,
    "Status": wear,
    "Verdict": summary,
}


def glance(result: object) -> Section:
    """What a result shows of itself in Jupyter."""
    return _GLANCES[type(result).__name__](result)
