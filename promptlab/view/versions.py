"""Versions' names, short enough for a sentence."""

from functools import lru_cache

from promptlab.analysis.evidence import Evidence
from promptlab.analysis.scoreboard import Scoreboard
from promptlab.view.links import Link, Linked
from promptlab.wording.names import short_names

LONGEST, SHORTENED = 40, 24
"""For the two versions of a comparison."""

LONGEST_OF_MANY, SHORTENED_OF_MANY = 48, 30
"""Names are kept whole if all fit. Otherwise they may as well lose most of what they share."""


def short_versions(evidence: Evidence) -> tuple[str, str]:
    """The baseline, which is empty if there is none, and the candidate. Long names keep what tells them apart."""
    whole = list(filter(None, [evidence.baseline, evidence.candidate]))
    names = short_names(whole, SHORTENED if min(map(len, whole)) > LONGEST else LONGEST)
    return names.get(evidence.baseline or "", ""), names[evidence.candidate]


def with_short_versions(evidence: Evidence, sentence: str) -> str:
    """A sentence as a page shows it, under a heading that has the whole names."""
    whole = evidence.baseline or "", evidence.candidate
    # One name may hold the other, so the longer goes first.
    swaps = sorted(zip(whole, short_versions(evidence), strict=True), key=lambda swap: -len(swap[0]))
    parts: list[str | Link] = list(sentence.parts) if isinstance(sentence, Linked) else [sentence]
    for name, short in swaps:
        parts = [part.replace(name, short) if isinstance(part, str) else part for part in parts]
    return Linked(*parts, plain=sentence)


def version_names(board: Scoreboard) -> dict[str, str]:
    """Each version's name, short enough for a sentence and unlike the others."""
    return _shortened(tuple(board.versions))


@lru_cache(maxsize=8)
def _shortened(versions: tuple[str, ...]) -> dict[str, str]:
    fit = max(map(len, versions)) <= LONGEST_OF_MANY
    return short_names(versions, LONGEST_OF_MANY if fit else SHORTENED_OF_MANY)
