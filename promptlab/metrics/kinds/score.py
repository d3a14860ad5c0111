"""A number on a scale, such as a rubric's 1 to 5 or a similarity from 0 to 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from promptlab.metrics.kinds.pass_rate import PassRate
from promptlab.metrics.metric import Metric, Noise, by_distance
from promptlab.metrics.scales import Scale, scale_of
from promptlab.policy import Policy, Scope
from promptlab.read import sql
from promptlab.schema import CHECK, ScoreSpec, kind_of
from promptlab.stats import means
from promptlab.stats.exact import significant
from promptlab.stats.flips import CONFIRMING
from promptlab.stats.intervals import Flags, Ints
from promptlab.stats.samples import Change, Estimate, Observed, Slices
from promptlab.wording import numbers

if TYPE_CHECKING:
    from promptlab.metrics.sides import Side
    from promptlab.metrics.sums import Sums

ROUNDING = 1e-6
"""Cases whose means differ by less than this share of the largest are equal, as 32-bit arithmetic may leave them."""


@dataclass(frozen=True)
class Score(Metric):
    """The mean of the cases' mean scores. Its intervals are for cases like these, whatever the scope."""

    direction: Literal["higher", "lower"] | None
    on: Scale

    rank = 1

    @staticmethod
    def sums(columns: Sequence[str]) -> dict[str, str]:
        found = {}
        for column in columns:
            if kind_of(column) == "score":
                score = sql.name(column)
                found[f"count:{column}"] = f"count({score})"
                found[f"total:{column}"] = f"sum({score})"
                found[f"squares:{column}"] = f"sum({score} * {score})"
                found[f"least:{column}"] = f"min({score})"
                found[f"most:{column}"] = f"max({score})"
        return found

    @classmethod
    def found_in(cls, sums: Sums, policy: Policy) -> list[Self]:
        found = []
        for column in sums.named("total:"):
            if kind_of(column) == "score":
                as_read = sums.account.scores.get(column, ScoreSpec(better="higher"))
                spec = policy.score_specs.get(column, ScoreSpec()).over(as_read)
                found.append(cls(column, spec.better, scale_of(column, sums, spec.range)))
        return found

    def observed(self, side: Side) -> Observed:
        recorded = Observed(*(side[f"{name}:{self.column}"] for name in ("count", "total", "squares")))
        if not recorded.count.any() and self.scale == (0, 1) and self.better == "higher":
            # A grader that gave this version only 0 and 1 may have been recorded as a check.
            recorded = PassRate(CHECK + self.name).observed(side)
        return recorded + Observed.repeating(self.ends[0], side.counted_outages)

    def opposed(self, baseline: Side, candidate: Side) -> tuple[Observed, Observed]:
        before, after = super().opposed(baseline, candidate)
        largest = np.nanmax(np.abs(before.mean), initial=0)
        rounded = np.abs(after.mean - before.mean) <= ROUNDING * largest
        ratio = after.count / np.maximum(before.count, 1)
        shift = np.where(rounded, before.total * ratio - after.total, 0)
        squares = after.squares + shift * (2 * after.total + shift) / np.maximum(after.count, 1)
        return before, Observed(after.count, np.where(rounded, before.total * ratio, after.total), squares)

    def estimate(self, observed: Observed, slices: Slices, scope: Scope) -> Estimate:
        return means.bounded_mean(observed.mean, slices, *self.ends)

    def change(self, before: Observed, after: Observed, slices: Slices, scope: Scope) -> Change:
        # On a rubric, a sample may well lack the rare case that falls by several steps.
        least_reach = max(self.width / 2, self.step) if self.step else 0
        return means.bounded_change(before, after, slices, self.reach, least_reach)

    def moves(self, before: Observed, after: Observed) -> Ints:
        return by_distance(self.sign * (after.mean - before.mean), self.width / 2)

    def could_break(self, before: Observed) -> Flags:
        return np.asarray(np.abs(before.mean - self.ends[0]) >= self.width / 2)

    def noise(self, before: Observed, after: Observed, broke: Flags) -> Noise:
        confirmed = np.minimum(before.count, after.count) >= CONFIRMING
        if not confirmed.any():
            return super().noise(before, after, broke)
        variances = means.rerun_variance(before[confirmed], after[confirmed])
        expected, tail = means.noise_floor(variances, self.width / 2, breaks=int(broke[confirmed].sum()))
        return Noise(expected, measured=False, beyond=bool(significant(tail) or broke[~confirmed].any()))

    @property
    def states(self) -> tuple[str, ...]:
        return self.on.levels[:: -self.sign]

    def state(self, observed: Observed) -> Ints:
        level = self.on.level(observed.mean)
        return level if self.better == "lower" else len(self.states) - 1 - level

    @property
    def kind(self) -> str:
        return "score"

    @property
    def better(self) -> Literal["higher", "lower"] | None:
        return self.direction

    @property
    def scale(self) -> tuple[float, float]:
        return self.on.ends

    @property
    def width(self) -> float:
        return self.on.high - self.on.low

    @property
    def step(self) -> float:
        return self.on.step

    @property
    def title(self) -> str:
        return "Score" if self.column == "score" else self.name

    @property
    def legend(self) -> str:
        direction = f"{self.better} is better" if self.better else "direction unknown"
        return f"{self.on}, {direction}"

    @property
    def unit(self) -> str:
        return ""

    @property
    def break_rule(self) -> str:
        return (
            "A case broke if its mean got worse by at least half the scale, and was fixed if it got that much better."
        )

    def method(self, scope: Scope) -> str:
        return (
            "The mean of the cases' means, with Student's interval after adding half an observation at each end of "
            "the scale. The paired change adds one gain and one loss, and has a sign-flip test."
        )

    def transition(self, before: int, after: int) -> str:
        return super().transition(before, after) if self.better or before == after else "moved"

    def show(self, value: float, digits: int = 0) -> str:
        return numbers.decimal(value, self.decimals + digits)

    def show_span(self, lower: float, upper: float) -> str:
        joint = " to " if lower < 0 else "–"
        return numbers.UNKNOWN if np.isnan(lower) else f"{self.show(lower)}{joint}{self.show(upper)}"

    def show_change(self, delta: float) -> str:
        return numbers.decimal(delta, self.decimals, signed=True)

    def show_limit(self, limit: float) -> str:
        return f"{limit:g}"

    def show_drop(self, drop: float) -> str:
        return f"{drop:g}"

    @cached_property
    def decimals(self) -> int:
        """Enough to show a thousandth of a 0–1 scale, as a percentage with one decimal does."""
        return max(0, 3 - math.ceil(math.log10(self.width)))
