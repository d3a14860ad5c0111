"""Which of the two versions a judge preferred."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from promptlab.errors import InputError
from promptlab.metrics.metric import BROKE, FIXED, Metric, Noise, by_distance
from promptlab.policy import Policy, Scope
from promptlab.read.roles import ANY_CODES
from promptlab.stats import means, rates
from promptlab.stats.intervals import Flags, Ints
from promptlab.stats.samples import Change, Estimate, Observed, Slices
from promptlab.wording.phrases import listing

if TYPE_CHECKING:
    from promptlab.metrics.sides import Side
    from promptlab.metrics.sums import Sums

EVEN = 0.5


@dataclass(frozen=True)
class Preference(Metric):
    """The candidate's win rate, a tie counting ½. It is read from the candidate's rows, and tested against ½."""

    rank = 2
    estimate_name = "win_rate"
    relative = True
    verb = "wins"

    @staticmethod
    def sums(columns: Sequence[str]) -> dict[str, str]:
        if "preference" not in columns:
            return {}
        rival = "CASE WHEN preference NOT IN (version, 'candidate', 'baseline', 'tie') THEN preference END"
        won = "preference = version OR (preference = 'candidate' AND version <> 'baseline')"
        return {
            "count:preference": "count(preference)",
            "wins:preference": f"count(*) FILTER ({won})",
            "ties:preference": "count(*) FILTER (preference = 'tie')",
            "least:preference": f"min({rival})",
            "most:preference": f"max({rival})",
        }

    @classmethod
    def found_in(cls, sums: Sums, policy: Policy) -> list[Self]:
        return [cls("preference")] if "count:preference" in sums.cases else []

    def observed(self, side: Side) -> Observed:
        wins, ties = side["wins:preference"], side["ties:preference"]
        if not wins.any():
            _refuse_codes(_rivals(side))
        return Observed(side["count:preference"] + side.counted_outages, wins + ties / 2, wins + ties / 4)

    def opposed(self, baseline: Side, candidate: Side) -> tuple[Observed, Observed]:
        rivals = _rivals(candidate)
        if len(rivals | {baseline.version} - {None}) > 1:
            versions = listing(filter(None, [baseline.version, candidate.version]))
            raise InputError(
                f"The preferences on the rows of {candidate.version!r} name {listing(sorted(rivals))}. Write "
                f"{versions} or tie in each, or choose other versions. "
                "If the column is no judge's, give --column preference=."
            )
        after = self.observed(candidate)
        # Where only the baseline's rows are judged it keeps those, so that the candidate's lack is noticed.
        had = np.where(after.count > 0, np.maximum(baseline["attempts"], 1), baseline["count:preference"])
        return Observed.repeating(EVEN, had), after

    def outcomes(self, side: Side) -> dict[str, int]:
        """How many judgements the version won, lost and tied."""
        judged, wins, ties = (int(side[f"{name}:preference"].sum()) for name in ("count", "wins", "ties"))
        return {"wins": wins, "losses": judged - wins - ties, "ties": ties}

    def estimate(self, observed: Observed, slices: Slices, scope: Scope) -> Estimate:
        change = self.change(observed, observed, slices, scope)
        perfect = self.change(observed, Observed.repeating(1, observed.count), slices, scope)
        figures = (EVEN + values for values in (change.delta, change.delta_lower, change.delta_upper))
        estimate, lower, upper = figures
        return Estimate(estimate, lower, upper, change.paired_size, best_bound=EVEN + perfect.delta_lower)

    def change(self, before: Observed, after: Observed, slices: Slices, scope: Scope) -> Change:
        """Wins less losses is a paired difference like any other, and half of it is the lead over ½."""
        lost = Observed(after.count, after.count - after.total, after.squares)
        net = rates.change(lost, after, slices, "population")
        lower, upper = np.minimum(net.delta_lower, net.delta), np.maximum(net.delta_upper, net.delta)
        return Change(net.delta / 2, lower / 2, upper / 2, net.p_value, net.paired_size, net.least_margin / 2)

    def moves(self, before: Observed, after: Observed) -> Ints:
        return by_distance(after.mean - EVEN, EVEN)

    def drop_on_rerun(self, before: Observed, after: Observed) -> float:
        """Each judgement could as well have gone the other way."""
        squares = after.squares - after.total + after.count * EVEN**2
        return means.drop_within_cases(after.mean - EVEN, squares / after.count**2)

    def noise(self, before: Observed, after: Observed, broke: Flags) -> Noise:
        """A version against itself loses half of the cases that are decided. Losing more is what the test is for."""
        decided = np.isin(self.moves(before, after), (BROKE, FIXED)).sum()
        return Noise(float(decided / 2), measured=False, beyond=False)

    @property
    def states(self) -> tuple[str, ...]:
        return "won", "even", "lost"

    def state(self, observed: Observed) -> Ints:
        return np.asarray(1 - np.sign(observed.mean - EVEN), np.int64)

    @property
    def kind(self) -> str:
        return "preference"

    @property
    def step(self) -> float:
        return EVEN

    @property
    def title(self) -> str:
        return "Win rate"

    @property
    def legend(self) -> str:
        return "a tie counts half"

    @property
    def break_rule(self) -> str:
        return "A case broke if the baseline won every attempt at it, and was fixed if the candidate did."

    def method(self, scope: Scope) -> str:
        return (
            "The mean of the cases' win rates, a tie counting half. Its lead over 50% has a Bonett–Price interval "
            "and an exact sign-flip test."
        )


def _rivals(side: Side) -> set[str]:
    return side.labels("least:preference") | side.labels("most:preference")


def _refuse_codes(rivals: set[str]) -> None:
    """Codes such as 1 and 2 would be taken for other versions' names, and every judgement for a loss."""
    if len(rivals) > 1:
        raise InputError(
            f"No preference names the version that it is of. They are {listing(map(repr, sorted(rivals)))}. "
            f"If they are codes, give --column '{ANY_CODES}' with the code for each. If they are a score, give "
            "--column score=preference. If the column is no judge's, give --column preference=."
        )
