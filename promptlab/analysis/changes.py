"""Two versions' counts → what became of each case, and of each slice of cases."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from promptlab.policy import Scope
from promptlab.stats import flips, paired
from promptlab.stats.exact import holm, significant
from promptlab.stats.flips import CONFIRMING, PASS, STATES, UNSTABLE, Flags
from promptlab.stats.intervals import Ints

CHANGES = ("broke", "fixed", "unstable", "unchanged", "unscored", "added", "absent")
"""`unscored`: the baseline has the case and the candidate has no verdict for it. `added`: the candidate
has it and the baseline has no verdict. `absent`: it is protected and neither has it."""
BROKE, FIXED = 0, 1


@dataclass(frozen=True)
class Noise:
    """How many cases would break with nothing changed."""

    floor: float | None
    """None when there are too few attempts to estimate it, and no rerun."""
    measured: bool
    beyond: bool
    """Whether more broke than that explains."""


@dataclass(frozen=True)
class Pair:
    """Each case's passes (x) and scored attempts (k) on the baseline (a) and the candidate (b)."""

    xa: Ints
    ka: Ints
    xb: Ints
    kb: Ints
    groups: Ints | None = None

    @classmethod
    def of(cls, a: pd.DataFrame, b: pd.DataFrame, groups: Ints | None = None, check: str | None = None) -> "Pair":
        names = [f"{name}:{check}" if check else name for name in ("passes", "scored")]
        xa, ka, xb, kb = (side[name].to_numpy() for side in (a, b) for name in names)
        return cls(xa, ka, xb, kb, groups)

    def alone(self) -> "Pair":
        """The candidate with no baseline."""
        return Pair(0 * self.xa, 0 * self.ka, self.xb, self.kb, self.groups)

    @cached_property
    def both(self) -> Flags:
        return (self.ka > 0) & (self.kb > 0)

    def where(self, chosen: Flags) -> tuple[Ints, Ints, Ints, Ints]:
        return self.xa[chosen], self.ka[chosen], self.xb[chosen], self.kb[chosen]

    @cached_property
    def states(self) -> tuple[Ints, Ints]:
        """Indices into `STATES`; -1 for a case with no verdict."""
        before, after = (np.where(k > 0, flips.state(x, k), -1) for x, k in ((self.xa, self.ka), (self.xb, self.kb)))
        return before, after

    @cached_property
    def change(self) -> Ints:
        """Indices into `CHANGES` for paired cases; -1 for the rest."""
        xa, ka, xb, kb = self.where(self.both)
        before, after = (state[self.both] for state in self.states)
        change = np.full(len(self.xa), -1)
        tests = [flips.broke(xa, ka, xb, kb), flips.broke(xb, kb, xa, ka), (before != after) | (before == UNSTABLE)]
        change[self.both] = np.select(tests, range(3), 3)
        return change

    @cached_property
    def confirmed(self) -> Flags:
        return np.asarray(np.minimum(self.ka, self.kb) >= CONFIRMING)

    def cases(self, attempts_a: Ints, attempts_b: Ints) -> dict[str, object]:
        """The columns of the case table."""
        columns: dict[str, object] = {}
        sides = ("baseline", "candidate"), (self.xa, self.xb), (self.ka, self.kb), (attempts_a, attempts_b)
        rates = []
        for name, x, k, attempts, state in zip(*sides, self.states, strict=True):
            rates.append(x / np.where(k > 0, k, np.nan))
            columns |= {f"{name}_passes": x, f"{name}_scored": k, f"{name}_attempts": attempts}
            columns |= {f"{name}_rate": rates[-1], f"{name}_state": pd.Categorical.from_codes(state, STATES)}
        unpaired = [self.both, (attempts_a > 0) & (self.kb == 0), attempts_b > 0]
        change = np.select(unpaired, [self.change, CHANGES.index("unscored"), CHANGES.index("added")], -1) % len(
            CHANGES
        )
        degraded = np.zeros(len(change), bool)
        degraded[self.both] = flips.dropped(*self.where(self.both))
        before, after = self.states
        return {"change": pd.Categorical.from_codes(change, CHANGES), "delta": rates[1] - rates[0]} | columns | {
            "unconfirmed": np.isin(change, (BROKE, FIXED)) & ~self.confirmed,
            "degraded": degraded & (change != BROKE),
            "needs_repeats": (before == PASS) & (after == UNSTABLE) & (change != BROKE) & ~degraded,
        }  # fmt: skip

    def transitions(self) -> pd.DataFrame:
        before, after = (state[self.both] for state in self.states)
        cells = np.bincount(3 * before + after, minlength=9).reshape(3, 3)
        return pd.DataFrame(cells, pd.Index(STATES, name="baseline"), pd.Index(STATES, name="candidate"))

    def noise(self, rerun: "Pair | None") -> Noise:
        broke = self.change == BROKE
        if rerun:
            floor = int((rerun.change == BROKE).sum())
            return Noise(floor, True, int(broke.sum()) > floor)
        if not self.confirmed.any():
            return Noise(None, False, bool(broke.any()))
        expected, tail = flips.noise_floor(*self.where(self.confirmed), int(broke[self.confirmed].sum()))
        return Noise(expected, False, bool(significant(tail) or broke[~self.confirmed].any()))

    def table(self, labels: pd.Series, scope: Scope) -> pd.DataFrame:
        """A row for each label. Rates are over all of a version's scored cases, the change over paired ones.

        `p_adjusted` is Holm's, across the rows. `direction` is "worse", "better" or "".
        """
        codes, names = labels.factorize(sort=True)

        def slices(chosen: Flags) -> paired.Slices:
            return paired.Slices(codes[chosen], len(names), None if self.groups is None else self.groups[chosen])

        def tally(chosen: Flags) -> Ints:
            return np.bincount(codes[chosen], minlength=len(names))

        row: dict[str, object] = {labels.name: names, "cases": tally(self.kb > 0), "paired": tally(self.both)}
        scopes: dict[str, object] = {}
        for side, x, k in ("baseline", self.xa, self.ka), ("candidate", self.xb, self.kb):
            rate = paired.rate(x[k > 0], k[k > 0], slices(k > 0))
            row[f"{side}_rate"] = rate.pop("rate")
            row |= {f"{side}_{bound}": rate[f"{scope}_{bound}"] for bound in ("lower", "upper")}
            scopes |= {f"{side}_{name}": values for name, values in rate.items()}
        change = paired.change(*self.where(self.both), slices(self.both), scope)
        adjusted = holm(change["p_value"])
        shown = significant(adjusted)
        tests = [shown & (change["delta_upper"] < 0), shown & (change["delta_lower"] > 0)]
        scopes["paired_size"] = change.pop("paired_size")
        row |= change | {"p_adjusted": adjusted, "direction": np.select(tests, ["worse", "better"], "")}
        row |= {"fixed": tally(self.change == FIXED), "broke": tally(self.change == BROKE)}
        row |= {"baseline_stable": tally(self.both & (self.states[0] == PASS)), "confirmed": tally(self.confirmed)}
        return pd.DataFrame(row | {"baseline_cases": tally(self.ka > 0)} | scopes)
