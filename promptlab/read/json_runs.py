"""JSON whose rows are two levels down: in a list for each run, for each section of one run, or for each case."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from promptlab.read.directions import names_grade
from promptlab.read.json_graders import listed_grades
from promptlab.read.json_keyed import CONTAINERS, is_summary
from promptlab.read.json_shapes import shape_of
from promptlab.read.json_values import Record
from promptlab.read.names import could_be_a_version, names_version
from promptlab.read.roles import role_of
from promptlab.schema import is_grade, normal
from promptlab.wording.phrases import listing

SECTION = "section"
"""The column for the name of a list whose cases no other list has."""
_BY_KEY = "version"
"""The column for the keys of a case's results."""
_MANY_TIMES = 2
"""Where only their number tells cases from runs, cases are this many times as numerous."""


@dataclass(frozen=True)
class Nested:
    rows: list[Record]
    note: str


@dataclass(frozen=True)
class _Group:
    key: str | None
    """None in a list."""
    own: Record
    """The fields beside its rows."""
    rows: list[Record]
    lists: Mapping[str, list[Record]] = field(default_factory=dict)
    """Every list of graded rows that it has, by name."""


def nested_rows(document: object) -> Nested | None:
    """The rows of the groups that are the document itself or one of its fields. None if it has no such groups."""
    fields = document.values() if isinstance(document, dict) else ()
    found = [nested for holder in (document, *fields) if (nested := _rows_of(holder))]
    return found[0] if found and (len(found) == 1 or _groups(document)) else None


def _rows_of(holder: object) -> Nested | None:
    groups = _groups(holder)
    nested = _flattened(groups)
    if nested is None or not isinstance(holder, dict):
        return nested
    read = {group.key for group in groups}
    left_out = [repr(key) for key, entry in holder.items() if key not in read and isinstance(entry, dict | list)]
    return Nested(nested.rows, f"{nested.note} Left out {listing(left_out)}.") if left_out else nested


def may_hold_rows(record: Record) -> bool:
    """Whether the first object of a list could be a group. It may have been cut off before its rows' grades."""
    has_objects = any(_is_objects(value) or _graded_rows(value, key) for key, value in record.items())
    return has_objects and not _is_attempt(record)


def _groups(holder: object) -> list[_Group]:
    """Empty unless all of a list's entries have rows, or most of an object's objects and lists."""
    if isinstance(holder, list):
        entries: list[tuple[str | None, Any]] = [(None, entry) for entry in holder]
    elif isinstance(holder, dict):
        entries = [(key, entry) for key, entry in holder.items() if shape_of(entry) in ("object", "list")]
    else:
        return []
    groups = [group for key, entry in entries if (group := _group(key, entry))]
    fields = {frozenset(group.rows[0]) for group in groups if not is_summary(group.key or "")}
    groups = [group for group in groups if not is_summary(group.key or "") or frozenset(group.rows[0]) in fields]
    enough = len(groups) == len(entries) if isinstance(holder, list) else len(groups) > max(1, len(entries) / 2)
    return groups if enough else []


def _group(key: str | None, entry: object) -> _Group | None:
    if isinstance(entry, dict) and not _is_attempt(entry):
        inner = {name: rows for name, value in entry.items() if (rows := _graded_rows(value, name))}
        if inner:
            own = {name: value for name, value in entry.items() if name not in inner}
            return _Group(key, own, max(inner.values(), key=len), inner)
    rows = _graded_rows(entry, "")
    if key is None or not rows:
        return None
    return _Group(key, {}, rows, {"": rows} if _BY_KEY in rows[0] else {})


def _graded_rows(value: Any, name: str) -> list[Record]:
    """The objects of a list, or of an object that is keyed by case or by version, if they hold grades."""
    if isinstance(value, dict) and len(value) > 1 and _is_objects(list(value.values())):
        alike = any(map(_has_grade, value.values())) and not any(map(names_grade, value))
        of_versions = names_version(name.removesuffix("s")) or 2 * sum(map(_could_name_a_run, value)) > len(value)
        return [{_BY_KEY if of_versions else "case_id": key} | row for key, row in value.items()] if alike else []
    return value if _is_objects(value) and any(map(_has_grade, value)) else []


def _flattened(groups: list[_Group]) -> Nested | None:
    if not groups:
        return None
    if _BY_KEY in groups[0].rows[0] and len(groups) > 1 and not _each_is_a_case(groups):
        return _of_cases(groups)
    if all(map(_is_case, groups)):
        return _of_cases(groups) if any(map(names_version, groups[0].rows[0])) else None
    if len(groups) == 1:
        return Nested(groups[0].rows, "read the list in its one run as rows.") if len(groups[0].rows) > 1 else None

    (shared, repeated), longest = _overlap(groups), max(len(group.rows) for group in groups)
    # A list such as `failures` beside `results` is no run, and its rows would count twice as a section.
    if (repeated and not shared) or any(normal(group.key or "") in CONTAINERS for group in groups if not group.lists):
        return None
    if not (shared or _each_is_a_case(groups)):
        return _of_cases(groups) if all(group.key and group.lists and not group.own for group in groups) else None
    if longest < len(groups) * (1 if shared else _MANY_TIMES):
        return None
    # A row that names its own version keeps it.
    column = "version" if shared and not _name_their_versions(groups) else SECTION
    names = _names(groups)
    rows = [{column: name} | row for name, group in zip(names, groups, strict=True) for row in group.rows]
    meaning = "versions, since they have the same cases" if column == "version" else "sections"
    return Nested(rows, f"read {listing(map(repr, names), 5)} as {meaning}.")


def _of_cases(groups: list[_Group]) -> Nested:
    """Each group is a case. The names of its lists go in a column, which tells versions apart if there are several."""
    rows = [
        _key_as("case_id", group) | _simple(group.own) | ({"system": name} if len(group.lists) > 1 else {}) | row
        for group in groups
        for name, own in group.lists.items()
        for row in own
    ]
    return Nested(rows, "read the list inside each case as its rows.")


def _names(groups: list[_Group]) -> list[str]:
    """Each group's key, else the fields that tell the groups apart, else its place."""
    if groups[0].key is not None:
        return [str(group.key) for group in groups]
    own = [_with_inner_fields(group.own) for group in groups]
    like_versions = [key for key, value in own[0].items() if shape_of(value) != "list" and names_version(key)]
    texts = [key for key, value in own[0].items() if shape_of(value) == "text"]
    for keys in (*([key] for key in like_versions), like_versions, *([key] for key in texts)):
        names = ["/".join(str(fields.get(key)) for key in keys) for fields in own]
        if keys and len(set(names)) == len(groups):
            return names
    return [f"run{place}" for place in range(1, len(groups) + 1)]


def _with_inner_fields(record: Record) -> Record:
    """With each object's fields in its place, as a run's name may be inside its `config`."""
    inner = {key: value for held in record.values() if isinstance(held, dict) for key, value in held.items()}
    return {key: value for key, value in (inner | record).items() if not isinstance(value, dict)}


def _overlap(groups: list[_Group]) -> tuple[bool, bool]:
    """Whether the two longest groups have mostly the same cases, and whether any has many of the longest's.

    Inputs outweigh ids, which may start again in each section.
    """
    longest, *others = sorted((group.rows for group in groups), key=len, reverse=True)
    telling = _telling_fields(longest)
    keys = [key for key in telling if role_of(key) == "input"] or telling
    common = [max((len(_values(longest, key) & _values(rows, key)) for key in keys), default=0) for rows in others]
    return 2 * common[0] > len(longest), any(2 * n > len(rows) for n, rows in zip(common, others, strict=True))


def _each_is_a_case(groups: list[_Group]) -> bool:
    """Whether a group's rows have their own ids or inputs, and so are not the attempts at one case."""
    longest = max((group.rows for group in groups), key=len)
    return any(role_of(key) in ("case_id", "input") for key in _telling_fields(longest))


def _telling_fields(rows: list[Record]) -> list[str]:
    """The ids, inputs and texts with no role that differ on most rows."""
    fields = [
        key
        for key, value in rows[0].items()
        if role_of(key) in ("case_id", "input") or (shape_of(value) == "text" and not _is_result(key))
    ]
    return [key for key in fields if 2 * len(_values(rows, key)) > len(rows)]


def _name_their_versions(groups: list[_Group]) -> bool:
    return any(role_of(key) == "version" for key in groups[0].rows[0])


def _values(rows: Iterable[Record], key: str) -> set[str]:
    return {str(row.get(key)) for row in rows}


def _key_as(column: str, group: _Group) -> Record:
    return {} if group.key is None else {column: group.key}


def _simple(fields: Mapping[str, Any]) -> Record:
    return {key: value for key, value in fields.items() if shape_of(value) != "object" and not names_grade(key)}


def _could_name_a_run(key: str) -> bool:
    return len(key) > 1 and could_be_a_version(key)


def _is_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _is_case(group: _Group) -> bool:
    return any(role_of(key) in ("input", "expected") for key in group.own)


def _is_attempt(record: Record) -> bool:
    """Whether an object has its own verdict or output, and so its lists are details. A run's `passed` is a count."""
    return bool(listed_grades(record)) or any(
        role_of(key) == "output" or (shape_of(value) == "verdict" and _is_result(key)) for key, value in record.items()
    )


def _is_result(key: str) -> bool:
    return is_grade(role_of(key)) or names_grade(key) or role_of(key) in ("output", "reason", "error")


def _has_grade(row: Record) -> bool:
    return any(
        (is_grade(role_of(key)) or names_grade(key) or role_of(key) == "scores")
        and shape_of(value) in ("verdict", "number", "object")
        for key, value in row.items()
    )
