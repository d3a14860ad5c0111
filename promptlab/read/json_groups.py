"""Groups of rows in a JSON document → one table. The groups are runs, the sections of one run, or cases."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from promptlab.read.directions import names_grade
from promptlab.read.json_keyed import CONTAINERS
from promptlab.read.json_labels import are_suites, grid_keys, run_names
from promptlab.read.json_objects import FIRST, Chosen, has_verdict, holds_grade, ids_of, is_case, is_objects, roles_in
from promptlab.read.json_shapes import shape_of
from promptlab.read.json_values import Record, Unreadable, dig
from promptlab.read.names import could_be_a_version, is_result, names_attempt, names_version
from promptlab.read.roles import role_of
from promptlab.schema import normal
from promptlab.wording.phrases import listing, plural

KEY = "promptlab_key"
"""Holds an object's keys until the level above shows whether they are cases or runs."""
RUN_COLUMNS = ("system", "setting", "condition", "arm")
"""The names of runs go in the first of these that the rows do not have."""
SECTION_COLUMNS = ("section", "subsection", "part")
"""As `RUN_COLUMNS`, for the parts of one run."""
Entry = tuple[str | None, Any]
"""A key, which is None in a list, and what it holds."""


@dataclass(frozen=True)
class Nested:
    rows: list[Record]
    notes: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    """The fields that lead to the rows, below the last level that was joined."""
    is_joined: bool = False
    rivals: tuple[str, ...] = ()
    """If lists beside it give the same cases other grades, the names of them all."""
    lone_verdict: str | None = None
    """A field of verdicts that only one of those lists has."""

    @property
    def is_keyed(self) -> bool:
        return KEY in self.rows[0]

    @property
    def fields(self) -> set[str]:
        return {key for row in self.rows[:FIRST] for key in row}


@dataclass(frozen=True, eq=False)
class Group:
    key: str | None
    """None in a list."""
    own: Record
    """The fields beside its rows."""
    inner: Nested


def joined(groups: Sequence[Group], others: Sequence[Entry], chosen: Chosen, are_wanted: bool) -> Nested | None:
    """One table of all the groups' rows, unless those are only details. `others` are the entries beside them.

    The rows `are_wanted` if only they have a column that the user named.
    """
    if _are_cases(groups) or _name_their_cases(groups, chosen):
        return _of_cases(groups, others, are_wanted)
    rivals = dict.fromkeys(name for group in groups for name in group.inner.rivals)
    runs = _of_runs(groups)
    return replace(runs, notes=(*runs.notes, *_left_out(groups[0], others)), rivals=tuple(rivals))


def _left_out(first: Group, others: Sequence[Entry]) -> list[str]:
    """A note on those of `others` that stand where a run would, as one that crashed does. Its name may be text."""
    holder = first.inner.path[:1]

    def is_run(key: str | None, entry: Any) -> bool:
        return key is None or (holder and holder[0] in entry) or (could_be_a_version(key) and "error" in entry)

    count = sum(1 for entry in others if is_run(*entry))
    return [f"left out {plural(count, 'run')} with no rows like the others."] if count else []


def is_of_attempts(key: str) -> bool:
    return names_attempt(key.removesuffix("s")) or key in ("sample", "samples", "completions")


def is_of_results(key: str) -> bool:
    return names_grade(key.removesuffix("s")) or key in ("result", "results")


def are_versions(found: Nested) -> bool:
    if found.is_keyed:
        return keys_are_runs(found) or _keys_gave_answers(found)
    return any(map(names_version, found.fields))


def own_fields(entry: Record | list[Any]) -> Record:
    return {key: value for key, value in entry.items() if shape_of(value) != "list"} if isinstance(entry, dict) else {}


def described(rows: list[Record], holder: Record, role: Literal["family", "protected"]) -> list[Record]:
    """`rows`, with what the object that holds them says of `role` in each that does not say."""
    shapes = ("text", "number") if role == "family" else ("verdict",)
    stated = [key for key, value in holder.items() if role_of(key) == role and shape_of(value) in shapes]
    if not stated:
        return rows
    column = next((key for row in rows for key in row if role_of(key) == role), stated[0])
    return [row if row.get(column) is not None else row | {column: holder[stated[0]]} for row in rows]


def _are_cases(groups: Sequence[Group]) -> bool:
    """Whether each group is a case, by having an input or by there being more groups than any has rows."""
    first = groups[0]
    if is_case(first.own):
        return True
    if any(len(group.inner.rows) >= len(groups) for group in groups):
        return False
    holds_cases = any(role_of(key) in ("case_id", "input") for key in _telling_fields(first.inner.rows))
    return bool(ids_of(first.own)) or not (holds_cases or any(map(names_version, first.own)))


def _name_their_cases(groups: Sequence[Group], chosen: Chosen) -> bool:
    """Whether each group names a case and its rows name none, however many those are. A few groups may be suites."""
    own, rows = groups[0].own, groups[0].inner.rows
    if "case_id" in roles_in([own], chosen) - roles_in(rows, chosen):
        return not _telling_fields(rows)
    has_id = any(normal(key) == "idx" or (role_of(key) == "case_id" and normal(key) != "id") for key in own)
    may_be_a_run = any(names_version(key) or names_grade(key) for key in own) or _telling_fields(rows)
    return has_id and len(groups) > FIRST and not may_be_a_run


def _of_runs(groups: Sequence[Group]) -> Nested:
    """Each group is a run or a section of one, and a column says which each row came from."""
    first = groups[0]
    by_size = sorted((group.inner.rows for group in groups), key=len, reverse=True)
    has_cases = bool(_telling_fields(by_size[0]))
    if not first.inner.is_keyed and not has_cases and first.key is not None and not first.own:
        return _under_their_keys(groups)

    is_shared, is_repeated = overlap(by_size)
    is_numbered = any(names_attempt(key) and type(value) is int for key, value in first.own.items())
    if is_shared and first.key is None and is_numbered:
        return _with_labels(groups, _version_and_attempt)
    labels = [group.own for group in groups]
    if first.key is None and (keys := grid_keys(labels)):
        return _with_labels(groups, lambda own: {key: own.get(key) for key in keys})
    names = run_names(labels) if first.key is None else [str(group.key) for group in groups]
    # A list such as `failures` beside `results` is no run, and its rows would count twice as a section.
    if (is_repeated and not is_shared) or any(normal(name) in CONTAINERS for name in names):
        raise Unreadable(f"it has several lists that could be its rows ({listing(names)}). Keep one.")
    are_sections = not is_shared if has_cases else are_suites(labels)
    column = unused(SECTION_COLUMNS if are_sections else RUN_COLUMNS, first.inner)
    # A run's family is that of its model.
    of_each = [described(one.inner.rows, one.own, "family") if are_sections else one.inner.rows for one in groups]
    rows = [{column: name} | row for name, own in zip(names, of_each, strict=True) for row in own]
    return Nested(
        with_keys_as("case_id", rows), (note_on_names(len(names), column), *_notes_of(groups)), is_joined=True
    )


def note_on_names(count: int, column: str) -> str:
    """It cites none of them, since a key may be a case's text."""
    return f"put the names of its {plural(count, 'group')} of rows in the column {column}."


def _under_their_keys(groups: Sequence[Group]) -> Nested:
    return Nested([{KEY: group.key} | row for group in groups for row in group.inner.rows], is_joined=True)


def _with_labels(groups: Sequence[Group], chosen: Callable[[Record], Record]) -> Nested:
    """The rows of all the groups, each with the `chosen` fields of its group, as a table would have them."""
    rows = [chosen(group.own) | row for group in groups for row in with_keys_as("case_id", group.inner.rows)]
    return Nested(rows, _notes_of(groups), is_joined=True)


def _notes_of(groups: Sequence[Group]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(note for group in groups for note in group.inner.notes))


def _version_and_attempt(own: Record) -> Record:
    """What a numbered run over the same cases as the others says of itself."""
    return {key: value for key, value in own.items() if names_version(key) or names_attempt(key)}


def _of_cases(groups: Sequence[Group], others: Sequence[Entry], are_wanted: bool) -> Nested | None:
    """Each group is a case, and its rows are versions or attempts. None if they are only its details."""
    first = groups[0].inner
    sample = [row for group in groups[:FIRST] for row in group.inner.rows]
    of_versions = are_versions(first)
    if first.is_keyed and not (of_versions or first.is_joined):
        return None
    if first.path or groups[0].key is None:
        name = first.path[-1] if first.path else ""
        is_named = is_of_attempts(name) or is_of_results(name) or not groups[0].own
        owns = (field for group in groups for field in group.own.items())
        has_grade = any(holds_grade(key, value) for key, value in owns if shape_of(value) != "object")
        if not (of_versions or are_wanted) and (has_grade or not (is_named or any(map(has_verdict, sample)))):
            return None
    elif not first.is_keyed and not of_versions:
        return _under_their_keys(groups)

    rows = []
    for group in groups if of_versions or first.is_keyed else [*groups, *_ungraded_cases(others, first.path)]:
        own = {key: value for key, value in group.own.items() if key not in group.inner.path and not names_grade(key)}
        has_id = any(role_of(key) == "case_id" for key in own)
        own |= {} if has_id or group.key is None else {"case_id": group.key}
        for repeat, row in enumerate(with_keys_as(unused(RUN_COLUMNS, first), group.inner.rows)):
            # Beside its case's id, a row's own only numbers the attempts.
            fields = {key: value for key, value in row.items() if not (ids_of(own) and role_of(key) == "case_id")}
            rows.append(own | ({} if of_versions else {"repeat": repeat}) | fields)
    return Nested(rows, ("read the list inside each case as its rows.",), is_joined=True)


def _ungraded_cases(entries: Sequence[Entry], path: Sequence[str]) -> Iterator[Group]:
    """The cases among `entries` that have no graded attempts, as after an outage. They must still be counted."""
    for key, entry in entries:
        own = own_fields(entry)
        if path and (ids_of(own) or is_case(own) or path[0] in entry):
            attempts = dig(entry, *path)
            yield Group(key, own, Nested(attempts if is_objects(attempts) else [own if has_verdict(own) else {}]))


def keys_are_runs(found: Nested) -> bool:
    """By their names or, for lists, by being few, long and equally so."""
    keys = list(dict.fromkeys(row[KEY] for row in found.rows))
    if found.path and names_version(found.path[-1].removesuffix("s")):
        return True
    is_named = 2 * sum(len(key) > 1 and could_be_a_version(key) for key in keys) > len(keys)
    return is_named or len(found.rows) > 3 * len(keys) ** 2


def _keys_gave_answers(found: Nested) -> bool:
    """Whether each key has an output and a verdict, which a grader would not, and is no mere number of an attempt."""
    stems = {str(row[KEY]).rstrip("0123456789") for row in found.rows}
    return len(stems) > 1 and "output" in map(role_of, found.fields) and any(map(has_verdict, found.rows))


def with_keys_as(column: str, rows: Iterable[Record]) -> list[Record]:
    return [{column if key == KEY else key: value for key, value in row.items()} for row in rows]


def unused(columns: Sequence[str], found: Nested) -> str:
    return next((column for column in columns if column not in found.fields), f"{KEY}_{columns[0]}")


def overlap(by_size: Sequence[list[Record]]) -> tuple[bool, bool]:
    """Whether the two longest groups have mostly the same cases, and whether any has many of the longest's.

    Inputs outweigh ids, which may start again in each section.
    """
    longest, *others = by_size
    telling = _telling_fields(longest)
    keys = [key for key in telling if role_of(key) == "input"] or telling
    if not keys:
        return False, False
    cases = {key: values_of(longest, key) for key in keys}

    def shared_and_all(rows: list[Record]) -> tuple[int, int]:
        return max((len(cases[key] & values_of(rows, key)), len(values_of(rows, key))) for key in keys)

    counts = list(map(shared_and_all, others))
    is_shared = counts[0][0] > max(map(len, cases.values())) / 2
    return is_shared, any(shared > size / 2 for shared, size in counts)


def _telling_fields(rows: list[Record]) -> list[str]:
    """The ids, inputs and other texts that differ on most rows of one run. A case's attempts have none."""
    runs = [key for key in rows[0] if key in RUN_COLUMNS]
    rows = [row for row in rows if all(row.get(key) == rows[0][key] for key in runs)]
    fields = [
        key
        for key, value in rows[0].items()
        if role_of(key) in ("case_id", "input") or (shape_of(value) == "text" and not is_result(key))
    ]
    return [
        key for key in fields if key == KEY or (2 * len(values_of(rows, key)) > len(rows) and not names_version(key))
    ]


def values_of(rows: Iterable[Record], key: str) -> set[str]:
    return {str(row.get(key)) for row in rows}
