"""Unlike lists in one JSON object that grade the same cases. To read only the longest could hide a failure."""

from collections.abc import Sequence

from promptlab.read.directions import known_direction, names_success
from promptlab.read.json_groups import Group, overlap
from promptlab.read.json_objects import FIRST, Chosen, holds_grade, roles_in
from promptlab.read.roles import role_of
from promptlab.schema import is_grade, normal

_DATASETS = ("dataset", "test_set", "testset", "goldens", "ground_truth", "questions", "inputs")


def without_datasets(groups: Sequence[Group | None], chosen: Chosen) -> list[Group | None]:
    """None in place of a dataset whose cases another list grades. Its `rating` is then part of the case."""
    others = [group for group in groups if group and not _is_dataset(group)]
    return [None if group and _is_dataset(group) and rivals_of(group, others, chosen) else group for group in groups]


def rivals_of(group: Group, groups: Sequence[Group], chosen: Chosen) -> list[Group]:
    """Those of `groups` that give its cases a grade that it lacks. There are none once the user has named its grade."""
    rows, fields = group.inner.rows, group.inner.fields
    if any(map(is_grade, roles_in(rows, chosen))):
        return []

    def has_its_cases(other: Group) -> bool:
        """A few of them may only be its failures again, unless a name says which list has the results."""
        has_most, has_some = overlap([rows, other.inner.rows])
        return has_most or (has_some and (_is_dataset(group) or normal(other.key or "") == "results"))

    return [other for other in groups if _grades(other) - fields and has_its_cases(other)]


def _is_dataset(group: Group) -> bool:
    return normal(group.key or "") in _DATASETS


def _grades(group: Group) -> set[str]:
    """The fields that are surely grades, as a `status` is not."""
    held = {key for row in group.inner.rows[:FIRST] for key, value in row.items() if holds_grade(key, value)}
    return {key for key in held if is_grade(role_of(key)) or names_success(key) or known_direction(key)}
