"""Unlike lists in one JSON object that grade the same cases. To read only the longest could hide a failure."""

from collections.abc import Sequence
from dataclasses import replace

from promptlab.read.directions import known_direction, names_success
from promptlab.read.json_groups import Group, Nested, overlap
from promptlab.read.json_objects import FIRST, holds_grade
from promptlab.read.roles import role_of
from promptlab.schema import is_grade, normal
from promptlab.wording.phrases import listing


def with_rivals(longest: Group, groups: Sequence[Group], is_chosen: bool) -> Nested:
    """The rows of `longest`, with its rivals among `groups`. Those only get a note if it is known to be the results."""
    rivals = [str(other.key) for other in groups if other is not longest and _is_rival(other, longest.inner)]
    found = longest.inner
    if not rivals:
        return found
    if is_chosen or _is_called_results(longest):
        return replace(
            found, notes=(*found.notes, f"read {longest.key}, and left out the grades in {listing(rivals)}.")
        )
    return replace(found, rivals=(str(longest.key), *rivals))


def _is_rival(other: Group, found: Nested) -> bool:
    """A list of a few cases, or with no grade of its own, may only repeat the failures, unless it is the `results`."""
    is_named, grades = _is_called_results(other), _grades(other.inner)
    if not (grades if is_named else grades - found.fields):
        return False
    shared = sorted(found.fields & other.inner.fields)
    has_most, has_some = overlap([[{key: row.get(key) for key in shared} for row in found.rows], other.inner.rows])
    return has_most or (has_some and is_named)


def _is_called_results(group: Group) -> bool:
    return normal(group.key or "") == "results"


def _grades(found: Nested) -> set[str]:
    """The fields that are surely grades, as a `status` is not."""
    held = {key for row in found.rows[:FIRST] for key, value in row.items() if holds_grade(key, value)}
    return {key for key in held if is_grade(role_of(key)) or names_success(key) or known_direction(key)}
