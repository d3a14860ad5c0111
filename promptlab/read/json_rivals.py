"""Unlike lists in one JSON object that each grade cases. To read only the longest could hide a failure."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from promptlab.read.directions import known_direction, names_success
from promptlab.read.json_groups import Group, Nested, overlap, values_of
from promptlab.read.json_objects import FIRST, holds_grade
from promptlab.read.json_row_level import has_own_result
from promptlab.read.json_values import Record
from promptlab.read.roles import role_of, words_of
from promptlab.schema import TRUE_WORDS, is_grade, normal

_HOLDER = "grades"
"""Every field of an object of this name is watched, if the keys that lead to it are plain."""
_FEWEST_CASES = 5
_OF_A_SUMMARY = {"n", "count", "total", "threshold"}
_OF_A_PROMPT = {"examples", "shot", "shots", "demos", "demonstrations"}
_PLAIN_NAME = re.compile("[a-z][a-z0-9_]*")


def with_rivals(longest: Group, groups: Sequence[Group], is_chosen: bool) -> Nested:
    """The rows of `longest`, with its rivals among `groups`.

    If it surely has the verdicts, each row gains the rivals' grades of its case, so that their fall is seen.
    """
    found = longest.inner
    rivals = [other for other in groups if other is not longest and _is_rival(other, found)]
    if not rivals:
        return found
    # Beside a grade that is only inferred, theirs would be inferred too, and could take its place.
    is_sure = _is_called_results(longest) and any(is_grade(role_of(key)) for key in found.fields)
    is_sure = is_sure and not any(_has_other_verdicts(rival.inner, found) for rival in rivals)
    has_room = not any(_HOLDER in row for row in found.rows)
    for rival in rivals:
        case_id = _id_to_join_by(rival, found) if has_room and _PLAIN_NAME.fullmatch(normal(str(rival.key))) else None
        if case_id and (is_chosen or is_sure):
            rows, done = _with_grades_of(rival, found.rows, case_id), "added"
        elif is_chosen:
            rows, done = found.rows, "left out"
        else:
            lists = (longest, *rivals)
            times = Counter(key for group in lists for key in _grades(group.inner) if role_of(key) == "passed")
            lone = min((key for key in times if times[key] == 1), default=None)
            return replace(found, rivals=tuple(str(group.key) for group in lists), lone_verdict=lone)
        note = f"read {longest.key}, and {done} the grades in {rival.key}."
        found = replace(found, rows=rows, notes=(*found.notes, note))
    return found


def _id_to_join_by(rival: Group, found: Nested) -> str | None:
    """A field of both lists that names a case, and has another value on each of the rival's rows."""
    rows = rival.inner.rows
    shared = [key for key in sorted(found.fields & rival.inner.fields) if role_of(key) in ("case_id", "input")]
    unique = [key for key in shared if len(values_of(rows, key)) == len(rows)]
    return next((key for key in unique if 2 * len(values_of(rows, key) & values_of(found.rows, key)) > len(rows)), None)


def _with_grades_of(rival: Group, rows: list[Record], case_id: str) -> list[Record]:
    """`rows`, each with the rival's grades of its case, in fields such as `grades.retrieval.recall`."""
    name, grades = normal(str(rival.key)), sorted(_grades(rival.inner))
    # A key of several words may be text, and stays one that is not watched.
    fields = {key if " " in key else normal(key): key for key in grades}
    of_case = {str(row.get(case_id)): {own: row.get(key) for own, key in fields.items()} for row in rival.inner.rows}
    return [row | {_HOLDER: row.get(_HOLDER, {}) | {name: of_case.get(str(row.get(case_id)))}} for row in rows]


def _is_rival(other: Group, found: Nested) -> bool:
    """A list of a few cases, or with no grade of its own, may only repeat the failures, unless it is the `results`."""
    if _has_other_verdicts(other.inner, found):
        return True
    is_named, grades = _is_called_results(other), _grades(other.inner)
    if not (grades if is_named else grades - found.fields):
        return False
    shared = sorted(found.fields & other.inner.fields)
    has_most, has_some = overlap([[{key: row.get(key) for key in shared} for row in found.rows], other.inner.rows])
    if has_most or _has_a_row_for_most(other, found):
        return True
    return is_named if has_some else _grades_other_cases(other, found)


def _has_a_row_for_most(other: Group, found: Nested) -> bool:
    """Whether a list has a row for most of the cases, however many rows of each, such as rounds, `found` has."""
    case_id = _id_to_join_by(other, found)
    return case_id is not None and 2 * len(other.inner.rows) > len(values_of(found.rows, case_id))


def _has_other_verdicts(other: Nested, found: Nested) -> bool:
    """Whether two lists of one length both have verdicts, and pass different numbers of rows."""
    if len(other.rows) != len(found.rows):
        return False
    counts = [_passes(each) for each in (other, found)]
    return all(counts) and counts[0].isdisjoint(counts[1])


def _passes(found: Nested) -> set[int]:
    """How many rows each of its fields of verdicts passes."""
    keys = [key for key in _grades(found) if role_of(key) == "passed"]
    return {sum(str(row.get(key)).lower() in TRUE_WORDS for row in found.rows) for key in keys}


def _grades_other_cases(group: Group, found: Nested) -> bool:
    """Whether a list names and grades cases that `found` lacks.

    One with counts is a summary. A very short one must have inputs, and not be a prompt's examples.
    """
    other = group.inner
    has_tests = "input" in map(role_of, other.fields) and not words_of(group.key or "") & _OF_A_PROMPT
    is_short = len(other.rows) < _FEWEST_CASES and not has_tests
    if other.is_keyed or is_short or other.fields & _OF_A_SUMMARY:
        return False
    theirs = _names_of_cases(other)
    return bool(theirs) and theirs.isdisjoint(_names_of_cases(found)) and any(map(has_own_result, other.rows[:FIRST]))


def _names_of_cases(found: Nested) -> set[str]:
    """Its rows' ids and inputs, under whatever keys."""
    keys = [key for key in found.fields if role_of(key) in ("case_id", "input")]
    return set().union(*(values_of(found.rows, key) for key in keys))


def _is_called_results(group: Group) -> bool:
    return normal(group.key or "") == "results"


def _grades(found: Nested) -> set[str]:
    """The fields that are surely grades, as a `status` is not."""
    held = {key for row in found.rows[:FIRST] for key, value in row.items() if holds_grade(key, value)}
    return {key for key in held if is_grade(role_of(key)) or names_success(key) or known_direction(key)}
