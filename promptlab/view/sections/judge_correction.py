"""A comparison's rates and changes, corrected for a calibrated judge."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from promptlab.analysis.comparison import Comparison
from promptlab.errors import plural
from promptlab.figures import percent, points, points_span
from promptlab.release.calibration import Correction, correction
from promptlab.view.blocks import Cell, Grid, Section
from promptlab.view.order import EVERYTHING
from promptlab.view.sections.results import rate_cell

_FIGURES = [f"{name}{bound}" for name in ("rate", "delta") for bound in ("", "_lower", "_upper")]


def rate(row: Mapping[str, Any], name: str) -> Cell:
    return rate_cell(row[name], row[f"{name}_lower"], row[f"{name}_upper"])


def shift(row: Mapping[str, Any], name: str) -> Cell:
    interval = points_span(row[f"{name}_lower"], row[f"{name}_upper"])
    return Cell(points(row[name]), aside="" if math.isnan(row[name]) else interval)


def _rows(diff: Comparison, made: Correction) -> list[dict[str, Any]]:
    """The whole set, then the families: first those that do not meet their threshold."""
    limits, rows = diff.policy.thresholds, []
    for raw in [diff.overall.to_dict() | {"family": None}, *diff.families.to_dict("records")]:
        family = raw["family"]
        own = {name: made.rows.get(family, {}).get(name, math.nan) for name in _FIGURES}
        limit = limits.overall if family is None else limits.family.get(family)
        row = {"family": family, "cases": raw["cases"], "raw_rate": raw["candidate_rate"], "raw_delta": raw["delta"]}
        met = None if limit is None else own["rate_lower"] >= limit
        rows.append(row | own | {"p_value": raw["p_value"], "threshold": limit, "met": met})
    return rows[:1] + sorted(rows[1:], key=lambda row: row["met"] is not False)


def corrected(diff: Comparison) -> Section:
    """Raw and corrected figures against the thresholds, if the policy names a calibration."""
    if not (made := correction(diff)):
        return Section()

    def threshold(row: Mapping[str, Any]) -> Cell | str:
        if pd.isna(row["threshold"]):
            return ""
        if math.isnan(row["rate"]):
            return Cell(f"unknown {100 * row['threshold']:g}%", "warn")
        return Cell(
            f"{'met' if row['met'] else 'not met'} {100 * row['threshold']:g}%", "good" if row["met"] else "bad"
        )

    table, judge, paired = pd.DataFrame(_rows(diff, made)), made.saved.counts, diff.counts["paired"]
    grid = Grid.of(
        table,
        {
            "Family": lambda row: EVERYTHING if pd.isna(row["family"]) else row["family"],
            ">As judged": lambda row: percent(row["raw_rate"]),
            ">Corrected": lambda row: rate(row, "rate"),
            ">Threshold": threshold if table["threshold"].notna().any() else None,
            ">Change as judged": (lambda row: points(row["raw_delta"])) if paired else None,
            ">Corrected change": (lambda row: shift(row, "delta")) if paired else None,
        },
    )
    measured = (
        f"By {diff.policy.calibration}, "
        f"the judge catches {judge.failures_caught:,} of {plural(judge.failures, 'failure')} "
        f"and accepts {judge.passes_accepted:,} of {plural(judge.passes, 'pass', 'passes')}. "
    )
    words = (
        f"Nothing is corrected. {made.problem}"
        if made.problem
        else (
            "The corrected intervals carry that uncertainty, "
            "and a threshold is met when the lower end reaches it."
            + " Each family is corrected by its own labels." * bool(made.saved.families)
            + " A dash is a rate that the labels cannot correct." * bool(table["rate"].isna().any())
        )
    )
    return Section("Corrected for the judge", [measured + words, grid])


def corrected_json(diff: Comparison) -> dict[str, object] | None:
    if not (made := correction(diff)):
        return None
    overall, *families = _rows(diff, made)
    about = {"calibration": diff.policy.calibration, "problem": made.problem, **asdict(made.saved.counts)}
    return about | {"overall": overall, "families": families}
