"""Numbers of cases that are made of shares of attempts, and the sentences on which cases they cover."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pandas as pd

from promptlab.analysis.answers import Answers
from promptlab.analysis.evidence import Evidence
from promptlab.stats.intervals import Ints
from promptlab.view.blocks import Cell, Tone
from promptlab.view.links import Linked
from promptlab.view.picks import counted, flags_at, link
from promptlab.wording.numbers import amount
from promptlab.wording.phrases import plural, when

CHANGE = "change"
"""Stands where a side does, for the candidate less the baseline."""
NO_CASES = Cell("0", "muted")


@dataclass(frozen=True)
class Tally:
    """A sum of cases' shares, and the positions of the cases that add to it."""

    value: float
    cases: Ints
    signed: bool

    @classmethod
    def of(cls, rows: pd.DataFrame, side: str) -> Self:
        """Of some rows of answers. The cases of a `CHANGE` are those whose share differs between the sides."""
        # A page has thousands of tallies of a few rows each, on which NumPy is far quicker than pandas.
        sides = rows["side"].to_numpy()
        weights = np.where(sides == "candidate", 1, -1) if side == CHANGE else sides == side
        shares = weights * rows["share"].to_numpy()
        cases, case_of_row = np.unique(rows["case"].to_numpy(), return_inverse=True)
        by_case = np.bincount(case_of_row, shares).round(9)
        return cls(round(float(shares.sum()), 9), cases[by_case != 0], side == CHANGE)

    @property
    def text(self) -> str:
        return amount(round(self.value, 3) or self.value, self.signed)

    @property
    def is_a_count(self) -> bool:
        """If not, the number of cases must be shown beside it."""
        return abs(self.value) == len(self.cases)

    def cell(self, evidence: Evidence, label: str, tone: Tone = "") -> Cell:
        """The figure, leading to its cases."""
        if not len(self.cases):
            return NO_CASES
        if self.is_a_count:
            return Cell(self._link(evidence, self.text, label), tone)
        return Cell(self.text, tone, self._link(evidence, f"in {plural(len(self.cases), 'case')}", label))

    def _link(self, evidence: Evidence, text: str, label: str) -> str:
        return link(evidence, text, label, lambda: flags_at(evidence, self.cases))


def rise_tone(change: float, good: bool) -> Tone:
    """`good` says that more is better."""
    return "" if pd.isna(change) or not change else "good" if (change > 0) == good else "bad"


def in_each(evidence: Evidence, answers: Answers, rows: pd.DataFrame, label: str) -> str:
    """How many cases of each side have one of `rows`. A side that has none is not mentioned."""
    parts: list[str] = []
    for side in answers.sides:
        members = flags_at(evidence, Tally.of(rows, side).cases)
        if members.any():
            count = counted(evidence, f"{side.capitalize()}: {label}", members, noun="case")
            parts += [" and ", count, when(len(answers.sides) > 1, f" in the {side}")]
    return Linked(*parts[1:])


def grouped(rows: pd.DataFrame, *keys: str) -> Callable[..., pd.DataFrame]:
    """A quick way to the rows that have some values of `keys`, with the columns that a `Tally` needs."""
    places = rows.groupby(list(keys)).indices
    narrow = rows[["side", "case", "share"]].astype({"side": object}).reset_index(drop=True)
    return cache(lambda *values: narrow.take(places.get(values if len(values) > 1 else values[0], [])))


def coverage(evidence: Evidence, answers: Answers, subject: str) -> str:
    """Which cases and attempts the figures are of."""
    paired = len(answers.sides) > 1
    parts = [
        "These figures are of the ",
        counted(evidence, f"Compared by {subject}", answers.compared, noun="case"),
        f" that {'both versions' if paired else 'the candidate'} answered.",
        when(evidence.baseline and not paired, " The baseline has no outputs to compare with."),
    ]
    if answers.left_out.any():
        count = counted(evidence, f"Not compared by {subject}", answers.left_out, noun="case")
        parts += [" They leave out ", count, f" that {when(paired, 'one version lacks or that ')}went unscored."]
    if answers.unscored.any():
        count = counted(evidence, "With unscored attempts", answers.unscored, noun="case")
        parts += [" They leave out the unscored attempts of ", count, "."]
    repeats = " With repeats, a case counts once and is shared out among its attempts' answers."
    return Linked(*parts, when((answers.rows["share"] < 1).any(), repeats))
