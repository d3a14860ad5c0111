"""The rows of a JSON document, however deep they lie. Each level above them is of runs, of sections or of cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from promptlab.read.directions import names_grade
from promptlab.read.json_keyed import CONTAINERS, is_summary
from promptlab.read.json_objects import (
    FIRST,
    has_result,
    has_verdict,
    holds_grade,
    ids_of,
    is_attempt,
    is_case,
    is_objects,
)
from promptlab.read.json_shapes import shape_of, usual_shape
from promptlab.read.json_values import Record, Unreadable
from promptlab.read.names import could_be_a_version, is_result, names_attempt, names_version
from promptlab.read.roles import role_of
from promptlab.schema import normal
from promptlab.wording.phrases import listing

_KEY = "promptlab_key"
"""Holds an object's keys until the level above shows whether they are cases or runs."""
_RUN_COLUMNS = ("system", "setting", "condition", "arm")
_SECTION_COLUMNS = ("section", "subsection", "part")
"""For the names of a level's groups, the first of these that the rows do not have."""
_DEEPEST = 6


@dataclass(frozen=True)
class Nested:
    rows: list[Record]
    notes: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    """The fields that lead to the rows, below the last level that was joined."""
    is_joined: bool = False

    @property
    def is_keyed(self) -> bool:
        return _KEY in self.rows[0]

    @property
    def fields(self) -> set[str]:
        return {key for row in self.rows[:FIRST] for key in row}


@dataclass(frozen=True)
class _Group:
    key: str | None
    """None in a list."""
    own: Record
    """The fields beside its rows."""
    inner: Nested


def nested_rows(document: object) -> Nested | None:
    """None if no objects hold results, or if the document or one of its fields is simply keyed by case."""
    found = _below(document, _DEEPEST)
    if found is None or not found.is_keyed:
        return found
    if _keys_are_runs(found):
        return replace(found, rows=_with_keys_as(_unused(_RUN_COLUMNS, found), found.rows))
    return replace(found, rows=_with_keys_as("case_id", found.rows)) if len(found.path) > 1 else None


def may_hold_rows(record: Record) -> bool:
    """Whether a file's first object could be a group. It may have been cut off before its rows' grades."""
    return not is_attempt(record) and any(is_objects(value) or _below(value, 2) for value in record.values())


def _below(node: Any, depth: int) -> Nested | None:
    """The rows that `node` is, or that its entries hold."""
    if not depth or not isinstance(node, dict | list):
        return None
    entries = [(key, entry) for key, entry in _entries(node) if isinstance(entry, dict | list) and entry]
    records = [(key, entry) for key, entry in entries if isinstance(entry, dict)]
    groups = [group for key, entry in entries if (group := _group(key, entry, depth))]
    # A run's breakdowns can have more rows than the field that is called its cases.
    named = [group for group in groups if normal(group.key or "") == "cases"]
    largest = max(named or groups, key=lambda group: len(group.inner.rows), default=None)
    alike = [group for group in groups if largest and _are_alike(group.inner.fields, largest.inner.fields)]
    joined = _joined(alike) if len(alike) > max(1, len(entries) / 2) or _are_lists(alike) else None
    if joined:
        return joined

    if isinstance(node, list):
        if largest and len(node) == 1 and len(largest.inner.rows) > 1 and not is_case(largest.own):
            return replace(largest.inner, is_joined=True)
        return Nested(node) if is_objects(node) and has_result(node) else None
    own = [{_KEY: key} | entry for key, entry in records if not names_grade(key or "")]
    if len(own) > max(1, len(entries) / 2) and has_result(own) and _are_alike(own[0].keys() - {_KEY}, set(own[-1])):
        return Nested(own)
    if largest is None or len(alike) > 1:
        return None
    return replace(largest.inner, path=(str(largest.key), *largest.inner.path))


def _entries(node: Record | list[Any]) -> list[tuple[str | None, Any]]:
    """Without what speaks of a whole run, unless it has a list of rows like any other."""
    if isinstance(node, list):
        return [(None, entry) for entry in node]
    return [(key, entry) for key, entry in node.items() if not is_summary(key) or is_objects(entry)]


def _group(key: str | None, entry: Record | list[Any], depth: int) -> _Group | None:
    if isinstance(entry, list):
        inner = _below(entry, depth - 1)
    elif normal(key or "") in CONTAINERS and usual_shape(entry.values()) == "verdict":
        inner = Nested([{_KEY: case, "passed": verdict} for case, verdict in entry.items()])
    else:
        inner = None if is_attempt(entry) else _below(entry, depth - 1)
    own = {name: value for name, value in entry.items() if shape_of(value) != "list"} if isinstance(entry, dict) else {}
    return _Group(key, own, inner) if inner else None


def _joined(groups: Sequence[_Group]) -> Nested | None:
    """One table of all the groups' rows, with a column that says which group each came from."""
    first = groups[0]
    by_size = sorted((group.inner.rows for group in groups), key=len, reverse=True)
    if is_case(first.own) or (len(groups) > len(by_size[0]) and not _is_run(first)):
        return _of_cases(groups)
    keyed = first.inner.is_keyed
    if not keyed and not _has_cases(by_size[0]) and first.key is not None and not first.own:
        return Nested([{_KEY: group.key} | row for group in groups for row in group.inner.rows], is_joined=True)

    is_shared, is_repeated = _overlap(by_size)
    if (
        is_shared
        and first.key is None
        and any(names_attempt(key) and type(own) is int for key, own in first.own.items())
    ):
        return _of_attempts(groups)
    names = _names(groups)
    # A list such as `failures` beside `results` is no run, and its rows would count twice as a section.
    if (is_repeated and not is_shared) or any(normal(name) in CONTAINERS for name in names):
        raise Unreadable(f"it has several lists that could be its rows ({listing(names)}). Keep one.")
    are_runs = is_shared or not _has_cases(by_size[0])
    column = _unused(_RUN_COLUMNS if are_runs else _SECTION_COLUMNS, first.inner)
    rows = [{column: name} | row for name, group in zip(names, groups, strict=True) for row in group.inner.rows]
    note = f"put the names {listing(map(repr, names), 5)} in the column {column}."
    return Nested(_with_keys_as("case_id", rows) if keyed else rows, (note, *first.inner.notes), is_joined=True)


def _of_attempts(groups: Sequence[_Group]) -> Nested:
    """Each group is a numbered run over the same cases, which may say its version."""
    rows = [
        {key: value for key, value in group.own.items() if names_version(key) or names_attempt(key)} | row
        for group in groups
        for row in _with_keys_as("case_id", group.inner.rows)
    ]
    return Nested(rows, is_joined=True)


def _of_cases(groups: Sequence[_Group]) -> Nested | None:
    """Each group is a case, and its rows are versions or attempts. None if they are only its details."""
    first = groups[0].inner
    sample = [row for group in groups[:FIRST] for row in group.inner.rows]
    if first.is_keyed:
        of_versions = _keys_are_runs(first) or _keys_gave_answers(first)
    else:
        of_versions = any(map(names_version, first.fields))
    if first.is_keyed and not (of_versions or first.is_joined):
        return None
    if first.path or groups[0].key is None:
        name = first.path[-1].removesuffix("s") if first.path else ""
        is_named = names_attempt(name) or names_grade(name) or name in ("sample", "result") or not groups[0].own
        has_grade = any(holds_grade(key, value) for key, value in groups[0].own.items() if shape_of(value) != "object")
        if not of_versions and (has_grade or not (is_named or any(map(has_verdict, sample)))):
            return None
    elif not first.is_keyed and not of_versions:
        return Nested([{_KEY: group.key} | row for group in groups for row in group.inner.rows], is_joined=True)

    rows = []
    for group in groups:
        own = {key: value for key, value in group.own.items() if key not in group.inner.path and not names_grade(key)}
        has_id = any(role_of(key) == "case_id" for key in own)
        own |= {} if has_id or group.key is None else {"case_id": group.key}
        for repeat, row in enumerate(_with_keys_as(_unused(_RUN_COLUMNS, first), group.inner.rows)):
            # Beside its case's id, a row's own only numbers the attempts.
            fields = {key: value for key, value in row.items() if not (ids_of(own) and role_of(key) == "case_id")}
            rows.append(own | ({} if of_versions else {"repeat": repeat}) | fields)
    return Nested(rows, ("read the list inside each case as its rows.",), is_joined=True)


def _keys_are_runs(found: Nested) -> bool:
    """By their names or, for lists, by being few, long and equally so."""
    keys = list(dict.fromkeys(row[_KEY] for row in found.rows))
    if found.path and names_version(found.path[-1].removesuffix("s")):
        return True
    is_named = 2 * sum(len(key) > 1 and could_be_a_version(key) for key in keys) > len(keys)
    return is_named or len(found.rows) > 3 * len(keys) ** 2


def _keys_gave_answers(found: Nested) -> bool:
    """Whether each key has an output and a verdict, which a grader would not, and is no mere number of an attempt."""
    stems = {str(row[_KEY]).rstrip("0123456789") for row in found.rows}
    return len(stems) > 1 and "output" in map(role_of, found.fields) and any(map(has_verdict, found.rows))


def _with_keys_as(column: str, rows: Iterable[Record]) -> list[Record]:
    return [{column if key == _KEY else key: value for key, value in row.items()} for row in rows]


def _unused(columns: Sequence[str], found: Nested) -> str:
    return next((column for column in columns if column not in found.fields), f"{_KEY}_{columns[0]}")


def _names(groups: Sequence[_Group]) -> list[str]:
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


def _overlap(by_size: Sequence[list[Record]]) -> tuple[bool, bool]:
    """Whether the two longest groups have mostly the same cases, and whether any has many of the longest's.

    Inputs outweigh ids, which may start again in each section.
    """
    longest, *others = by_size
    telling = _telling_fields(longest)
    keys = [key for key in telling if role_of(key) == "input"] or telling
    shares = [
        max(
            ((len(_values(longest, key) & _values(rows, key)), len(_values(rows, key))) for key in keys), default=(0, 1)
        )
        for rows in others
    ]
    most = max((len(_values(longest, key)) for key in keys), default=0)
    return 2 * shares[0][0] > most, any(2 * common > size for common, size in shares)


def _has_cases(rows: list[Record]) -> bool:
    """Whether rows have their own ids or inputs, and so are not the attempts at one case."""
    return bool(_telling_fields(rows))


def _telling_fields(rows: list[Record]) -> list[str]:
    """The ids, inputs and other texts that differ on most rows of one run."""
    runs = [key for key in rows[0] if key in _RUN_COLUMNS]
    rows = [row for row in rows if all(row.get(key) == rows[0][key] for key in runs)]
    fields = [
        key
        for key, value in rows[0].items()
        if role_of(key) in ("case_id", "input") or (shape_of(value) == "text" and not is_result(key))
    ]
    return [
        key for key in fields if key == _KEY or (2 * len(_values(rows, key)) > len(rows) and not names_version(key))
    ]


def _values(rows: Iterable[Record], key: str) -> set[str]:
    return {str(row.get(key)) for row in rows}


def _are_alike(one: set[str], other: set[str]) -> bool:
    return 2 * len(one & other) >= len(one | other)


def _are_lists(groups: Sequence[_Group]) -> bool:
    """Whether there are several lists of like rows, none of which can be left out unasked."""
    return len(groups) > 1 and not any(group.inner.is_keyed for group in groups)


def _is_run(group: _Group) -> bool:
    """Whether a group with fewer rows than there are groups still holds cases, and is none itself."""
    has_cases = any(role_of(key) in ("case_id", "input") for key in _telling_fields(group.inner.rows))
    return not ids_of(group.own) and (has_cases or any(map(names_version, group.own)))
