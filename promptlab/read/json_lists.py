"""JSON whose cells are in bare lists: a list for each row, for each column, or of the cases with each outcome."""

from collections.abc import Mapping
from typing import Any

from promptlab.read.directions import names_grade, names_success
from promptlab.read.json_attempts import attempt_fields, attempts_of
from promptlab.read.json_groups import RUN_COLUMNS, Nested, note_on_names, unused
from promptlab.read.json_keyed import Keyed
from promptlab.read.json_shapes import names_field, shapes_of
from promptlab.read.json_values import Record, Unreadable, as_list
from promptlab.read.names import names_case, names_system, names_whole_answer
from promptlab.read.roles import words_of
from promptlab.wording.phrases import listing

_FAILED = {"unresolved", "unsolved", "failed", "incorrect", "wrong"}
_SKIPPED = {"skip", "skipped", "unscored"}
_ABOUT_THE_RUN = {"tags", "labels", "models", "notes", "args", "metrics", "seeds", "categories", "languages"}
_MOST_RUNS = 5
"""More keys, such as `V1` to `V8`, more likely number the cases."""


def from_rows(rows: list[Any]) -> list[Record]:
    """Each list is a case's verdicts, or else its cells, which may be objects and may have a row of headers."""
    rows = list(map(as_list, rows))
    if shapes_of(cell for row in rows for cell in row) == {"verdict"}:
        return [{"passed": row} for row in rows]
    if len(rows) > 1 and all(isinstance(cell, str) for cell in rows[0]) and any(map(names_field, rows[0])):
        return from_split(rows[0], rows[1:])
    return [
        {key: value for n, cell in enumerate(row, 1) for key, value in _as_fields(cell, f"column_{n}").items()}
        for row in rows
    ]


def from_split(names: list[Any], rows: list[list[Any]]) -> list[Record]:
    """The rows of `{"columns": ["case_id", "passed"], "data": [["a", true]]}`, as pandas and MLflow write."""
    if any(len(row) != len(names) for row in rows):
        raise Unreadable("a row of its data is not as long as its list of columns. Give each column one value.")
    return [dict(zip(map(str, names), row, strict=True)) for row in rows]


def from_columns(document: Record, length: int) -> list[Record]:
    """The rows of `{"case_id": ["a", "b"], "passed": [true, false]}`."""
    columns = {key: field for key, field in document.items() if isinstance(field, list)}
    uneven = [key for key, column in columns.items() if len(column) != length]
    if uneven:
        raise Unreadable(f"its list {uneven[0]!r} is not as long as its list of cases. Give each case one value.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def per_case_columns(key: str | None, field: Record) -> list[Record]:
    """The rows of `"per_query": {"f1": [0.5, 0.7], "recall": [1, 0]}`. Empty for a field of another name or shape."""
    words = words_of(key or "")
    if "per" not in words or not names_case(key or "") or shapes_of(field.values()) != {"list"}:
        return []
    cells = (cell for column in field.values() for cell in column or ())
    if not any(map(names_grade, field)) or "object" in shapes_of(cells):
        return []
    return from_columns(field, max(len(column or ()) for column in field.values()))


def keyed_runs(found: Keyed) -> Nested | None:
    """The rows of `{"old": {"f1": [0.5, 0.7]}, "new": ...}`. None if the keys are cases, and the lists attempts."""
    keys, records = list(found.cases), [record for own in found.cases.values() for record in own]
    if len(keys) > _MOST_RUNS or 2 * sum(map(names_system, keys)) < len(keys) or len(records) != len(keys):
        return None
    fields = attempt_fields(records, any_name=True)
    if not fields or max(len(record.get(fields[0]) or ()) for record in records) < len(keys):
        return None
    column = unused(RUN_COLUMNS, Nested(records))
    rows = [
        {column: key} | {name: value for name, value in row.items() if name != "case_id"}
        for key, record in zip(keys, records, strict=True)
        for row in attempts_of(record, fields)
    ]
    return Nested(rows, (note_on_names(len(keys), column),))


def from_unnamed_cases(document: Record) -> list[Record] | Nested | None:
    """The rows of lists of the ids that passed and failed, or of equally long ones such as `preds` and `labels`."""
    lists = {key: field for key, field in document.items() if isinstance(field, list)}
    if len(lists) < 2 or "object" in shapes_of(cell for field in lists.values() for cell in field):
        return None
    passed = [
        key for key in lists if names_success(key) and (shapes_of(lists[key]) <= {"text"} or "ids" in words_of(key))
    ]
    if len(passed) == 1 and any(words_of(key) & _FAILED for key in lists):
        return _by_outcome({key: set(map(str, ids)) for key, ids in lists.items()}, passed[0])
    length = max(map(len, lists.values()))
    columns = {_singular(key): field for key, field in lists.items() if len(field) == length}
    return from_columns(columns, length) if len(columns) > 1 and any(map(_is_known, columns)) else None


def _by_outcome(lists: Mapping[str, set[str]], passed: str) -> Nested:
    """A row for each id in `lists`. Outcomes have many names, so a list is of failures unless its name says not."""

    def under(words: set[str]) -> set[str]:
        return {case for key, ids in lists.items() if words_of(key) & words for case in ids}

    others = [key for key in lists if words_of(key) <= _ABOUT_THE_RUN]
    of_cases = [key for key in lists if key not in others and "incomplete" not in words_of(key)]
    cases = {case for key in of_cases for case in lists[key]}
    skipped = under(_SKIPPED) - lists[passed] - under(_FAILED)
    rows = [{"case_id": case, "passed": None if case in skipped else case in lists[passed]} for case in sorted(cases)]
    return Nested(rows, (f"left out {listing(others)}, as no list of cases.",) if others else ())


def _as_fields(cell: object, name: str) -> Record:
    return cell if isinstance(cell, dict) else {name: cell}


def _is_known(key: str) -> bool:
    return names_field(key) or names_grade(key) or (len(key) > 1 and names_whole_answer(key))


def _singular(key: str) -> str:
    return key[:-1] if key.endswith("s") and _is_known(key[:-1]) else key
