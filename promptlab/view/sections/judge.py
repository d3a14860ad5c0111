"""A judge's calibration, and the rates that it corrects."""

from promptlab.analysis.comparison import Comparison
from promptlab.view.blocks import Section


def calibration(result: object) -> Section:
    return Section()


def corrected(diff: Comparison) -> Section:
    return Section()


def corrected_json(diff: Comparison) -> dict[str, object] | None:
    return None
