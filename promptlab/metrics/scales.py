"""A score's scale: its ends, its steps, and the levels that its heatmap has."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from promptlab.errors import InputError
from promptlab.schema import grade_name
from promptlab.stats.intervals import Floats, Ints
from promptlab.wording.numbers import amount

if TYPE_CHECKING:
    from promptlab.metrics.sums import Sums

USUAL = ((0, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100))
SHORT_RUBRICS = ((0, 2), (0, 3))
"""Scales for whole points that reach both ends. On 0 to 5, a fall from 2 to 0 would be no break."""
MOST_STEPS = 20
"""A scale with more is as good as continuous."""
MOST_LEVELS, BANDS = 11, 5
MOSTLY = 0.8
"""If this share of a score's values lie from 0 to 1, the others do not widen its scale, which would hide its breaks."""
LARGEST = 1e100
"""Past this a score is a stand-in for infinity, and its square would overflow."""


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float
    """0 where the values are on no steps."""
    overshoot: float = 0
    """How far a few values go past `high`, as a word error rate can go past 1."""

    def __str__(self) -> str:
        return f"{'mostly ' if self.overshoot else ''}{amount(self.low)} to {amount(self.high)}"

    @property
    def ends(self) -> tuple[float, float]:
        """What holds every value, the overshoot too."""
        return self.low, self.high + self.overshoot

    @property
    def levels(self) -> tuple[str, ...]:
        """Lowest first: its steps or whole points where those are few, else five bands."""
        if self._pitch:
            return tuple(map(amount, np.arange(self.low, self.high + self._pitch / 2, self._pitch).round(9)))
        edges = np.linspace(self.low, self.high, BANDS + 1).round(12)
        joint = " to " if self.low < 0 else "–"
        names = tuple(f"{amount(start)}{joint}{amount(end)}" for start, end in pairwise(edges))
        exact = tuple(f"{start:.10g}{joint}{end:.10g}" for start, end in pairwise(edges))
        if self.overshoot:
            return (*names[:-1], f"{amount(edges[-2])}+")
        return names if len(set(names)) == BANDS else exact

    def level(self, values: Floats) -> Ints:
        """The index into `levels` of the nearest step, or of the band that holds each value."""
        if self._pitch:
            return np.floor((values - self.low) / self._pitch + 0.5).astype(np.int64)
        bands = np.floor((values - self.low) / (self.high - self.low) * BANDS + 1e-9)
        return np.asarray(np.clip(bands, 0, BANDS - 1), np.int64)

    @property
    def _pitch(self) -> float:
        """The distance between two levels, or 0 for bands."""
        width = self.high - self.low
        few_steps = self.step and round(width / self.step) < MOST_LEVELS
        few_points = self.low % 1 == 0 and width in range(2, MOST_LEVELS)
        # Means of several raters fall between a rubric's points, and are shown at the nearest.
        between_points = few_points and self.step < 1
        if few_steps and not between_points:
            return self.step
        return 1 if few_points else 0


def extremes(column: str, sums: Sums) -> Floats:
    """Each case's least and greatest value of a score."""
    cases = sums.cases
    # A release that was accepted in format 1 kept only each case's mean.
    means = cases[f"total:{column}"] / cases[f"count:{column}"]
    ends = [cases[name].fillna(means) if name in cases else means for name in (f"least:{column}", f"most:{column}")]
    return np.concatenate([end.dropna().to_numpy(float) for end in ends])


def scale_of(column: str, sums: Sums, declared: tuple[float, float] | None) -> Scale:
    """As `declared`, else a short rubric's or the smallest usual scale that holds the values, else their own range."""
    values = extremes(column, sums)
    least, most = (values.min(), values.max()) if len(values) else declared or USUAL[0]

    if max(-least, most) > LARGEST:
        raise InputError(
            f"The score {grade_name(column)} has a value past {LARGEST:g}. Leave a failed attempt's blank."
        )

    def holds(scale: tuple[float, float]) -> bool:
        # A cosine similarity of 1.0000001 is still on its scale.
        slack = 1e-6 * (scale[1] - scale[0])
        return bool(scale[0] - slack <= least and most <= scale[1] + slack)

    if declared and not holds(declared):
        raise InputError(
            f"The score {grade_name(column)} runs from {least:g} to {most:g}, outside its range of {declared[0]:g} to "
            f"{declared[1]:g}. Correct the log, or set range under [scores.{grade_name(column)}] in the policy."
        )
    is_rubric = (least, most) in SHORT_RUBRICS and not np.any(values % 1)
    own_range = least, most if most > least else least + 1
    low, high = declared or (own_range if is_rubric else next(filter(holds, USUAL), own_range))
    step = _step(values, low, high)
    if not (declared or step) and least >= 0 and high > 1 and np.mean(values <= 1) >= MOSTLY:
        return Scale(0, 1, 0, overshoot=float(most) - 1)
    return Scale(float(low), float(high), step)


def _step(values: Floats, low: float, high: float) -> float:
    """The largest step that puts all the `values` on the scale's grid, or 0."""
    # The first few show most continuous scores for what they are, and spare sorting them all.
    for some in values[:1000], values:
        values = np.unique(some)
        if len(values) > 4 * MOST_STEPS:
            return 0
    width = high - low
    shares = (values - low) / width
    # A rubric in whole points keeps them, even if no attempt got some of them.
    whole_points = [round(width)] if width in range(2, MOST_LEVELS) else []
    for steps in (*whole_points, *range(1, MOST_STEPS + 1)):
        nearest = np.rint(shares * steps) / steps
        # A third may be written as 0.333, but an end of the scale is written exactly.
        slack = np.where(np.isin(nearest, (0, 1)), 1e-6, 1e-3)
        if np.all(np.abs(shares - nearest) <= slack):
            return float(width / steps)
    return 0
