"""What changed: by state, by family, by check and by kind of failure."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from promptlab.analysis.comparison import Comparison
from promptlab.analysis.reduction import UNTYPED
from promptlab.errors import plural
from promptlab.figures import amount, p_value, percent, points, points_span, span
from promptlab.release.rules.regressions import against_noise
from promptlab.view import plot
from promptlab.view.blocks import Cell, Facts, Figure, Folded, Grid, Section, Tone
from promptlab.view.order import STATE_NAMES, worst_families

Row = Mapping[str, Any]


def transitions(diff: Comparison) -> Section:
    """Where each paired case went."""
    counts, cases = diff.counts, diff.cases
    if not counts["paired"]:
        return Section()
    repeated = bool(cases[["baseline_scored", "candidate_scored"]].max(axis=None) > 1)
    unconfirmed, repeats, degraded = (int(cases[name].sum()) for name in ("unconfirmed", "needs_repeats", "degraded"))
    off_corner = counts["broke"] + counts["fixed"] - diff.transitions.iloc[0, 2] - diff.transitions.iloc[2, 0]
    attempts = diff.paired_attempts
    facts = {
        "Noise": f"{against_noise(diff)}." if counts["broke"] else "No case broke.",
        "Large moves": off_corner
        and f"{plural(off_corner, 'flip')} outside the corners: the rate moved by half or more, beyond chance.",
        "Unconfirmed": unconfirmed and f"{plural(unconfirmed, 'flip')} on fewer than three attempts a side.",
        "Degraded": degraded and f"{plural(degraded, 'case')} fell by more than chance explains, without breaking.",
        "Needs more repeats": repeats and f"{plural(repeats, 'case')} left stable pass without breaking.",
        "Same seeds": attempts
        and "Attempt for attempt, {improved:,} improved and {regressed:,} regressed.".format(**attempts),
    }
    matrix = [[STATE_NAMES[state], *(f"{n:,}" for n in row)] for state, row in diff.transitions.iterrows()]
    return Section(
        "Transitions",
        [
            Figure(lambda: plot.transitions(diff), "Cases by their state before and after.", small=True),
            f"Each of the {plural(counts['paired'], 'paired case')}, by its state "
            f"in {diff.baseline} and in {diff.candidate}. "
            + "A stable pass passes at least 90% of its attempts, and a stable fail at most 10%."
            * repeated,
            Facts((label, str(fact)) for label, fact in facts.items() if fact),
            Folded("As a table", [Grid(["Baseline ↓  Candidate →", *(f">{n}" for n in STATE_NAMES.values())], matrix)]),
        ],
    )


def change_cell(row: Row) -> Cell:
    direction: str = row.get("direction", "")
    tones: dict[str, Tone] = {"worse": "bad", "better": "good"}
    text = f"{direction} {points(row['delta'])}".strip()
    return Cell(
        text,
        tones.get(direction, ""),
        points_span(row["delta_lower"], row["delta_upper"]) if row["delta"] == row["delta"] else "",
    )


def rate_cell(rate: float, lower: float, upper: float) -> Cell:
    return Cell(percent(rate), aside=span(lower, upper) if rate == rate else "")


def count_cell(count: int, tone: Tone) -> Cell:
    return Cell(f"{count:,}", tone if count else "muted")


def slice_grid(diff: Comparison, table: pd.DataFrame, column: str, limits: Mapping[str, float] | None = None) -> Grid:
    """Rows shaped like `Comparison.families`, named in `column`, against the thresholds in `limits`."""

    def threshold(row: Row) -> Cell | str:
        if not limits or (limit := limits.get(row[column])) is None:
            return ""
        met = row["candidate_lower"] >= limit
        return Cell(f"{'met' if met else 'not met'} {100 * limit:g}%", "good" if met else "bad")

    paired: dict[str, Callable[[Row], str | Cell]] = {
        ">Change, points": change_cell,
        ">p": lambda row: p_value(row["p_adjusted"]),
        ">Fixed": lambda row: count_cell(row["fixed"], "good"),
        ">Broke": lambda row: count_cell(row["broke"], "bad"),
    }
    return Grid.of(
        table,
        {
            column.title(): lambda row: str(row[column]),
            ">Cases": lambda row: f"{row['cases']:,}",
            ">Baseline": None if diff.baseline is None else lambda row: percent(row["baseline_rate"]),
            ">Candidate": lambda row: rate_cell(row["candidate_rate"], row["candidate_lower"], row["candidate_upper"]),
            **(paired if diff.counts["paired"] else {}),
            ">Threshold": threshold if limits else None,
        },
    )


def families(diff: Comparison) -> Section:
    """Each family's rate and change, against its threshold."""
    table, limits = worst_families(diff)
    if not diff.overall["cases"] or (len(table) == 1 and not limits):
        return Section()
    several = len(table) > 2 and diff.counts["paired"]
    consistency = ", ".join(f"{percent(value)} in {version}" for version, value in diff.consistency.items())
    return Section(
        "Families" if len(table) > 1 else "Pass rate",
        [
            Figure(lambda: plot.intervals(diff), "Pass rates by family, with their 95% intervals."),
            slice_grid(diff, table, "family", limits),
            Folded("How to read this", [
                "Beside each figure is its 95% interval. A threshold is met when the interval's lower end reaches it."
                + " A family is worse or better only if its interval excludes 0 and its p-value, "
                "adjusted for the number of families, is at most 0.05." * bool(several)
            ]),
            consistency and f"Related cases count as one. Two cases of a group get the same verdict {consistency}.",
        ],
    )  # fmt: skip


def checks(diff: Comparison) -> Section:
    """Each grader by itself."""
    limits = diff.policy.thresholds.check
    if len(diff.checks) < 2 and not limits:
        return Section()
    return Section("Checks", [slice_grid(diff, diff.checks, "check", limits)])


def error_types(diff: Comparison) -> Section:
    """Failures by type before and after, and which type each case moved to."""
    if diff.totals.failures.empty or (table := diff.error_types)["error_type"].eq(UNTYPED).all():
        return Section()
    both, moves = diff.baseline is not None, diff.error_moves.fillna("no failure")
    columns: dict[str, Callable[[Row], str | Cell] | None] = {
        "Error type": lambda row: Cell(row["error_type"], aside="silent" * row["silent"]),
        ">Baseline": (lambda row: amount(round(row["baseline"], 1))) if both else None,
        ">Candidate": lambda row: amount(round(row["candidate"], 1)),
        ">Change": (lambda row: Cell(amount(round(row["delta"], 1), True), _tone(row["delta"]))) if both else None,
        ">Cost of one": (lambda row: amount(row["cost"])) if table["cost"].notna().any() else None,
    }
    fractional = (table[["baseline", "candidate"]] % 1).any(axis=None)
    moved = Grid.of(
        moves, {"From": lambda r: r["baseline"], "To": lambda r: r["candidate"], ">Cases": lambda r: f"{r['cases']:,}"}
    )
    return Section(
        "Error types",
        [
            "Failing cases of each type."
            + " A case counts by the share of its attempts that failed that way." * bool(fractional),
            Grid.of(table, columns),
            Folded("Where cases moved", [moved]) if len(moves) else None,
        ],
    )


def _tone(rise: float) -> Tone:
    return "bad" if rise > 0 else "good" if rise < 0 else "muted"
