"""What a comparison's page reads of a log's text. For a large log, two sections share one pass."""

from weakref import WeakKeyDictionary

import numpy as np

from promptlab.analysis.comparison import Comparison, evidence_of
from promptlab.analysis.frozen import shared
from promptlab.analysis.outputs import LEAST_AGREEMENT, are_outputs_judged, compare_outputs, is_free_text
from promptlab.read.log import Log
from promptlab.view.case_texts import MOST_ATTEMPTS, attempts_at, first_cases
from promptlab.view.explorer import listed

DRAWN = 1_000
"""The cases that are drawn at random, to see whether the outputs are worth a pass of their own."""


class Excerpt:
    """The cases that a page lists, and the rows that it needs."""

    def __init__(self, diff: Comparison) -> None:
        evidence = evidence_of(diff)
        self._whole, self._versions = evidence.log, (evidence.baseline, evidence.candidate)
        self.order = listed(evidence)
        self._wanted = first_cases(evidence.ids.iloc[self.order], attempts_at(evidence, self.order), MOST_ATTEMPTS)
        self._drawn: list[str] = []
        columns = evidence.log.columns
        if len(evidence.ids) >= 10 * DRAWN and "output" in columns and "messages" not in columns:
            drawn = np.random.default_rng(0).choice(len(evidence.ids), DRAWN, replace=False)
            if attempts_at(evidence, drawn).sum() <= 2 * MOST_ATTEMPTS:
                self._drawn = evidence.ids.iloc[drawn].tolist()

    @shared
    def log(self) -> Log:
        """A log that has at least the cases whose text could fit in the page."""
        return self._whole.held({*self._wanted, *self._drawn}) if self._drawn else self._whole

    @shared
    def is_plainly_free_text(self) -> bool:
        """Whether the drawn cases agree so seldom that all of the cases cannot reach `LEAST_AGREEMENT`."""
        baseline, candidate = self._versions
        if not self._drawn or baseline is None:
            return False
        found = compare_outputs(self.log.held(self._drawn), baseline, candidate)
        return bool(found and len(found.cases) >= DRAWN / 2 and is_free_text(found, LEAST_AGREEMENT / 10))


_EXCERPTS: WeakKeyDictionary[Comparison, Excerpt] = WeakKeyDictionary()


def excerpt_of(diff: Comparison) -> Excerpt:
    if diff not in _EXCERPTS:
        _EXCERPTS[diff] = Excerpt(diff)
    return _EXCERPTS[diff]


def are_outputs_worth_a_pass(diff: Comparison) -> bool:
    """Outputs that are judged are seldom free text, so a draw would only add a pass."""
    return are_outputs_judged(evidence_of(diff)) or not excerpt_of(diff).is_plainly_free_text
