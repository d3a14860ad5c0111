"""Transcripts → what a version did on each case, as counts."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from promptlab.holdout.admitted import Admitted
from promptlab.read.transcripts import ROLES, Turn, is_conversation, replies
from promptlab.read.turn_rows import conversations
from promptlab.stats.intervals import Flags, Floats, Ints

Counted = tuple[str, str | None]
"""What is counted (attempts, turns, calls or errors), and of which tool. None is all of them."""
ATTEMPTS: Counted = ("attempts", None)


@dataclass
class Conduct:
    """One version's counts over its attempts that have a transcript in which the model replied."""

    cases: int
    converses: bool = False
    """Whether any is more than one question and one answer."""
    unread: int = 0
    """The attempts that have turns by a role of which it is not known whether it is the model's."""
    strangers: set[str] = field(default_factory=set)
    """Those roles."""
    _counts: dict[Counted, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, case: int, turns: list[Turn]) -> None:
        own = replies(turns)
        if strangers := {turn.role for turn in turns}.difference(ROLES):
            self.strangers |= strangers
            self.unread += 1
        if not own:
            return
        self.converses = self.converses or is_conversation(turns)
        self._counts[ATTEMPTS][case] += 1
        self._counts["turns", None][case] += own
        for turn in turns:
            if turn.role == "call" or turn.error:
                what = "errors" if turn.error else "calls"
                self._counts[what, None][case] += 1
                self._counts[what, turn.tool][case] += 1

    @property
    def tools(self) -> set[str]:
        return {tool for _, tool in self._counts if tool is not None}

    @property
    def seen(self) -> Flags:
        """The cases that have such an attempt."""
        return self.total(ATTEMPTS) > 0

    def total(self, counted: Counted) -> Ints:
        counts = self._counts.get(counted, Counter())
        totals = np.zeros(self.cases, np.int64)
        totals[list(counts)] = list(counts.values())
        return totals

    def mean(self, counted: Counted) -> Floats:
        """For each case, the count per attempt; NaN unless it was `seen`."""
        attempts = self.total(ATTEMPTS)
        return np.asarray(self.total(counted) / np.where(attempts, attempts, np.nan))


def conduct_of(admitted: Admitted, ids: pd.Series) -> tuple[Conduct, Conduct]:
    """The baseline's and the candidate's, by position in `ids`. An accepted release keeps no transcripts."""
    before, after = Conduct(len(ids)), Conduct(len(ids))
    sides = {admitted.candidate: after}
    if admitted.baseline is not None and not admitted.release:
        sides[admitted.baseline] = before
    places = pd.Index(ids)
    for version, case_id, turns in conversations(admitted.log, list(sides)):
        if case_id in places:
            sides[version].add(places.get_loc(case_id), turns)
    return before, after
