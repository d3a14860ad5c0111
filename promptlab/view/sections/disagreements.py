"""The outputs on which a judge and the labels disagree."""

from collections.abc import Callable

import pandas as pd

from promptlab.judges.agreement import VERSION_LIKE
from promptlab.judges.calibration import Calibration
from promptlab.view.blocks import Block, Columns, Folded, Grid, Row
from promptlab.view.section import Section
from promptlab.view.sections.calibration_kinds import view_of
from promptlab.wording.phrases import shorten, when

MOST_DISAGREEMENTS = 100
UNFOLDED = 5
"""The disagreements of each kind that show without a click."""
MOST_CHARACTERS = 500


def disagreements(result: Calibration, most: int = MOST_DISAGREEMENTS) -> Section:
    """The outputs that the judge got wrong, with their text: up to `most` of each kind."""
    table = result.disagreements
    if table.empty:
        return Section()

    kinds, how_wrong = view_of(result).mistakes(table)
    columns: Columns = {
        "Case": _words(table, "case_id"),
        **{name.capitalize(): _words(table, name) for name in (*VERSION_LIKE, "family", *result.by)},
        **how_wrong,
        ">Score": _words(table, "judge_score"),
        "Input": _words(table, "input"),
        "Expected": _words(table, "expected"),
        "Output": _words(table, "output"),
        "Judge's reason": _words(table, "reason"),
    }
    blocks: list[Block] = [when(result.dev, "From the dev labels, so that the held-out ones stay unseen.")]
    for kind, rows in kinds.items():
        first = Grid.of(rows[:UNFOLDED], columns)
        rest = Grid.of(rows[UNFOLDED:], columns, most - UNFOLDED)
        if first.rows:
            blocks += [f"{kind}: {len(rows):,}{when(rest.rows, f', of which the first {UNFOLDED}')}.", first]
        if rest.rows:
            blocks.append(Folded(f"The next {len(rest.rows):,}", [rest]))
    return Section("Disagreements", blocks)


def _words(table: pd.DataFrame, name: str) -> Callable[[Row], str] | None:
    """A column's cells as text. None if it is blank, or is a version or family that every row shares."""
    fewest_values = 2 if name in (*VERSION_LIKE, "family") else 1
    if name not in table or table[name].nunique() < fewest_values:
        return None
    return lambda row: "" if pd.isna(row[name]) else shorten(str(row[name]), MOST_CHARACTERS)
