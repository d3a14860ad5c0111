"""Versions in a wide table that are not named like one, as `rag` may be beside `v1` and `v2`."""

from collections.abc import Mapping, Sequence

from promptlab.errors import advice
from promptlab.read.directions import known_direction, names_grade, names_size, vocabulary
from promptlab.read.draft import Contents, Draft
from promptlab.read.roles import HEADERS, words_of
from promptlab.schema import grade_name, is_grade, kind_of
from promptlab.wording.phrases import listing

Columns = Mapping[str, str]
"""One version's, as role → header."""
_NO_VERSIONS = vocabulary(
    "diff difference delta change gain improvement gap margin ratio mean avg average median total sum overall "
    "min max best worst std threshold target oracle confidence difficulty weight"
)
"""Words of a column that is worked out from the versions' own, or that they share."""
_SCORES_FOR_EACH_MISFIT = 5


def peers_of(draft: Draft, columns: Mapping[str, Columns], versions: Sequence[str]) -> list[str]:
    """The names in `columns` that have a version's roles, or at least its verdict, with values of the same kind."""

    def fits(role: str, own: Contents, theirs: Contents) -> bool:
        # One fraction among flags would make a number of every version's verdict.
        return own.all_verdicts == theirs.all_verdicts and (not is_grade(role) or own.is_on_scale_of(theirs))

    def is_like(own: Columns, theirs: Columns) -> bool:
        has_enough = own.keys() == theirs.keys() or ("passed" in own and own.keys() < theirs.keys())
        if not has_enough:
            return False
        values = {role: (draft.peek(own[role]), draft.peek(theirs[role])) for role in own}
        misfits = [role for role, both in values.items() if not fits(role, *both)]
        are_few = _SCORES_FOR_EACH_MISFIT * len(misfits) <= len(own)
        return are_few and all(_may_lie_far_apart(role, *values[role]) for role in misfits)

    names = filter(may_be_a_peer, columns)
    return [name for name in names if any(is_like(columns[name], columns[version]) for version in versions)]


def _may_lie_far_apart(role: str, *columns: Contents) -> bool:
    """A perplexity or a log-likelihood has no ends, so one version's may be many times another's on the same scale."""
    is_negative = all(found.most <= 0 for found in columns)
    is_large = all(found.most > 1 for found in columns) and known_direction(grade_name(role)) != "higher"
    return kind_of(role) == "score" and (is_negative or is_large)


def note_possible_peers(draft: Draft, versions: Mapping[str, Columns]) -> None:
    """Where each version is one column of scores, another column like them may be one too."""
    if not all([kind_of(role) for role in own] == ["score"] for own in versions.values()):
        return
    scores = draft.sample(header for own in versions.values() for header in own.values())
    free = draft.sample(name for name in draft.free if scores and name not in scores and may_be_a_peer(name))
    alike = [name for name, own in free.items() if own.is_measurement and any(map(own.is_on_scale_of, scores.values()))]
    if alike:
        how = advice(f"If each is a version too, give --column version={HEADERS}.")
        draft.notes.append(f"{draft.label}: left out {listing(alike)}. {how}")


def may_be_a_peer(name: str) -> bool:
    return not (names_grade(name) or names_size(name) or words_of(name) & _NO_VERSIONS)
