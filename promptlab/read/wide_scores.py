"""A table with a score for each version on one row, such as `old_f1`, `new_f1`, `old_answer` and `new_answer`."""

from collections import defaultdict
from collections.abc import Sequence

from promptlab.read.directions import known_direction, names_size, names_virtue
from promptlab.read.draft import Draft
from promptlab.read.roles import HEADERS, find, role_of
from promptlab.read.wide import could_be_a_version, is_of_one_version
from promptlab.schema import CHECK, MEASURES, SCORE, is_grade, kind_of, normal, score_column

Versions = dict[str, dict[str, str]]
"""Version → role → header."""
_LONGEST_NAME = 4
"""Words in a version's name."""


def scored_versions(draft: Draft) -> Versions:
    """The versions whose names start or end the headers. Empty unless at least two of them have the same score."""
    asked = draft.settings.columns.get("version") == HEADERS
    if not asked and is_of_one_version(draft):
        return {}
    named_scores = [header for role, header in draft.named.items() if role.startswith(SCORE)]
    headers = [
        header
        for header in (*draft.free, *named_scores, *draft.nested)
        if header not in draft.settings.columns.values()
    ]
    for words in range(1, _LONGEST_NAME + 1):
        for cut in words, -words:
            versions = _graded(draft, _by_name(headers, cut), asked)
            if _share_a_score(versions) and _take_every_grade(versions, draft):
                return versions
    if not asked:
        return {}
    numbers = {header: found for header, found in draft.sample(headers).items() if found.mostly_numbers}
    if sum(found.all_verdicts for found in numbers.values()) > 1:
        return {}
    return {header: {"score": header} for header in numbers}


def named_versions(draft: Draft) -> tuple[Versions, frozenset[str]]:
    """The columns that differ only in having the baseline's name or the candidate's, and the undirected scores.

    Empty unless they hold all the row's grades.
    """
    sides = [side for side in draft.settings.sides if side and side != draft.table.name]
    if len(sides) < 2 or "version" in draft.named or draft.settings.several_files:
        return {}, frozenset()
    graded = [header for role, header in draft.named.items() if is_grade(role) and role not in draft.settled]
    holders = {path.rpartition(".")[0] for path in draft.nested}
    headers = [header for header in (*draft.free, *graded, *draft.nested) if header not in holders]
    old, new = ({without(side, header): header for header in headers} for side in sides)
    versions: Versions = {side: {} for side in sides}
    undirected = set()
    for name in (name for name in old if name is not None and name in new):
        pair = old[name], new[name]
        role = _role_by_values(draft, name, pair)
        if role and (role not in draft.named or is_grade(role)) and role not in draft.settled:
            for side, header in zip(sides, pair, strict=True):
                versions[side][role] = header
            if role.startswith(SCORE) and _role(name) != role and role not in draft.settings.columns:
                undirected.add(role)
    # A header that is a version's name and no more is for the plain wide layout.
    is_plain = "" in old and draft.sample([old[""]])[old[""]].mostly_numbers
    if is_plain or not any(map(is_grade, versions[sides[0]])) or not _take_every_grade(versions, draft):
        return {}, frozenset()
    return versions, frozenset(undirected)


def without(version: str, header: str) -> str | None:
    """The rest of a header that has the words of a version's name."""
    start, found, end = f"_{normal(header)}_".partition(f"_{normal(version)}_")
    return f"{start}_{end}".strip("_") if found else None


def _role_by_values(draft: Draft, name: str, headers: Sequence[str]) -> str | None:
    """The role of each version's column `name`. Of a number or a flag with no known name, either way may be better."""
    found = draft.sample(headers).values()
    role = _role(name) if name else "output"
    if not any(own.mostly_numbers for own in found):
        return role if role == "output" or not kind_of(role or "") else None
    if role and kind_of(role):
        return role
    are_flags = all(own.all_verdicts or not own.filled for own in found)
    if are_flags and (names_virtue(name) or all(own.pass_words == own.filled for own in found)):
        return CHECK + name.removeprefix(CHECK)
    return role if names_size(name) and not are_flags else score_column(name)


def _by_name(headers: list[str], cut: int) -> Versions:
    """Headers by their first `cut` words, or their last if it is negative, and by the role that the rest names."""
    spellings = defaultdict(list)
    for header in headers:
        spellings[normal(header)].append(header)
    versions: Versions = defaultdict(dict)
    for header in headers:
        words = normal(header).split("_")
        start, end = "_".join(words[:cut]), "_".join(words[cut:])
        version, rest = (start, end) if cut > 0 else (end, start)
        role = _role(rest)
        if role and not find(rest, spellings[rest]) and not known_direction(version):
            versions[version][role] = header
    return versions


def _role(name: str) -> str | None:
    """A name that has no role stays as it is, so that each version keeps its own values under it."""
    role = "output" if name in ("answer", "pred") else role_of(name)
    if role in ("output", "passed", "score", *MEASURES):
        return role
    if known_direction(name) or name.endswith("_score"):
        return score_column(name)
    return None if kind_of(name) else name


def _graded(draft: Draft, versions: Versions, asked: bool) -> Versions:
    """Those that have a grade, and are named like versions or have their own output. Values must fit their roles."""
    likely = {name: own for name, own in versions.items() if asked or "output" in own or could_be_a_version(name)}
    sample = draft.sample(header for own in likely.values() for header in own.values())

    def fits(role: str, header: str) -> bool:
        return kind_of(role) in (None, "text") or (
            sample[header].all_verdicts if role == "passed" else sample[header].mostly_numbers
        )

    fitting = {
        name: {role: header for role, header in own.items() if fits(role, header)} for name, own in likely.items()
    }
    return {name: own for name, own in fitting.items() if any(map(is_grade, own))}


def _share_a_score(versions: Versions) -> bool:
    scores = [{role for role in own if kind_of(role) == "score"} for own in versions.values()]
    return len(scores) > 1 and bool(set.intersection(*scores))


def _take_every_grade(versions: Versions, draft: Draft) -> bool:
    """A grade of the whole row shows that the row is of one version."""
    taken = {header for own in versions.values() for header in own.values()}
    return all(header in taken for role, header in draft.named.items() if is_grade(role))
