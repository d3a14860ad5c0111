"""A JSON file → its rows, read by Python: slower than DuckDB, but exact about numbers and about a fault's place."""

from collections.abc import Iterator, Sequence

from promptlab.errors import InputError
from promptlab.read.files import File
from promptlab.read.json_attempts import attempt_fields, attempts_of
from promptlab.read.json_breakdowns import without_breakdowns
from promptlab.read.json_graders import listed_grades
from promptlab.read.json_groups import Nested
from promptlab.read.json_keyed import CONTAINERS, Keyed, find_cases, is_summary
from promptlab.read.json_lists import from_columns, from_rows, from_split, from_unnamed_cases, keyed_runs
from promptlab.read.json_objects import Chosen, chosen_ids, has_result, has_verdict, is_objects
from promptlab.read.json_row_level import has_own_result
from promptlab.read.json_runs import TRAFFIC, is_one_row, named_runs, nested_rows
from promptlab.read.json_shapes import shape_of, usual_shape
from promptlab.read.json_values import Record, Unreadable, as_list, document, lines, place
from promptlab.read.roles import hinted, role_of
from promptlab.read.table import Table, from_records
from promptlab.schema import is_grade, normal
from promptlab.wording.phrases import listing

_FEW_FIELDS = 8
"""A document may have this many fields beside its rows before they look like cases themselves."""
_WENT_WRONG = {"disagreements", "mismatches", "misclassified", "misclassifications", "mistakes", "failures"}
Placed = list[tuple[int | str, Record]]
"""Records, each after its line, its position or its key."""


def read_records(file: File, chosen: Chosen) -> Table:
    """The rows of any JSON file, in memory."""
    file = file.decoded()
    if _has_lines(file, b"[]"):
        return _numbered(file, Nested(from_rows([row for _, row in lines(file, as_written=True)])), {})
    if _has_lines(file, b"{}"):
        placed = list(line_records(file))
        by_case = {key: held for _, record in placed if is_one_entry(record) for key, held in record.items()}
        if len(by_case) == len(placed) > 1:
            rows: Placed = [(line, {"case_id": key} | record[key]) for line, record in placed for key in record]
            return _table(file, rows, "line", ["read the key of each line as its case."])
        with place(file, "top level"):
            nested = nested_rows([record for _, record in placed], chosen)
        if nested and nested.is_joined:
            return _numbered(file, nested, {})
        return _table(file, list(placed), "line")

    with place(file, "top level"):
        value = document(file, as_written=True)
        found = _find_rows(value, chosen) if isinstance(value, dict) else _listed(value, chosen)
        if isinstance(value, dict) and not isinstance(found, Keyed):
            _refuse_selection(value, found.rows if isinstance(found, Nested) else found)
    fields = value.items() if isinstance(value, dict) else ()
    version = {key: text for key, text in fields if normal(key) == "version" and isinstance(text, str)}
    if isinstance(found, Keyed):
        if runs := keyed_runs(found):
            return _numbered(file, runs, version)
        by_key: Placed = [(repr(key), version | row) for key, rows in found.cases.items() for row in rows]
        return _table(file, by_key, "key", [found.note()])
    return _numbered(file, found if isinstance(found, Nested) else Nested(found), version)


def is_one_entry(record: Record) -> bool:
    """Whether a record is one object under one key, which may name its case."""
    return [shape_of(value) for value in record.values()] == ["object"]


def line_records(file: File) -> Iterator[tuple[int, Record]]:
    """The number and the object of each line that holds a value."""
    for where, value in lines(file, as_written=True):
        if not isinstance(value, dict):
            raise InputError(f"{file.path}, {where}: it is not an object. Remove that line.")
        if any(field is not None for field in value.values()):
            yield int(where.removeprefix("line ")), value


def list_records(file: File) -> list[Record]:
    """The objects of a file that is one list."""
    with place(file, "top level"):
        return _objects(document(file, as_written=True))


def _numbered(file: File, found: Nested, shared: Record) -> Table:
    """Rows that are known by their place, each with the `shared` fields."""
    return _table(file, [(number, shared | row) for number, row in enumerate(found.rows, 1)], "record", found.notes)


def _table(file: File, rows: Placed, unit: str, notes: Sequence[str] = ()) -> Table:
    """A row for each attempt."""
    middle = [record for _, record in rows[1:-1]]
    odd = [where for where, record in rows[:1] + rows[-1:] if _is_no_row(record, middle)]
    notes = [*notes, *(f"left out {unit} {where}, which has other fields than the rows." for where in odd)]
    rows = [(where, record) for where, record in rows if where not in odd]
    listed = listed_grades([record for _, record in rows])
    rows = [(where, record | grades) for (where, record), grades in zip(rows, listed, strict=True)]
    fields = attempt_fields([record for _, record in rows], any_name=unit == "key")
    if fields:
        rows = [(where, attempt) for where, record in rows for attempt in attempts_of(record, fields)]
        notes = [*notes, f"read the lists in {listing(fields)} as attempts."]
    return from_records(
        str(file.path),
        file.name,
        [record for _, record in rows],
        lines=[where for where, _ in rows],
        unit=unit,
        ids_are_keys=any("case_id" in record for _, record in rows) and not _spells_case_id(file),
        notes=tuple(f"{file.path}: {note}" for note in notes),
    )


def _spells_case_id(file: File) -> bool:
    """The head nearly always shows it, which spares reading the file again."""
    return b'"case_id"' in file.head or b'"case_id"' in file.plain.read_bytes()


def _is_no_row(record: Record, others: Sequence[Record]) -> bool:
    """Whether a first or last record is a run's settings or totals: it has no id, and mostly fields of its own."""
    fields = {key for other in others for key in other}
    names_case = any(role_of(key) in ("case_id", "input") for key in record.keys() & fields)
    return len(others) > 1 and not names_case and 2 * len(record.keys() & fields) < len(record)


def _has_lines(file: File, brackets: bytes) -> bool:
    """Whether a file is JSON Lines, each in these brackets. One value on one line is a document."""
    with file.plain.open("rb") as stream:
        filled_lines = (line.strip() for line in stream if not line.isspace())
        first = next(filled_lines, b"")
        return first[:1] + first[-1:] == brackets and any(filled_lines)


def _find_rows(value: Record, chosen: Chosen) -> list[Record] | Keyed | Nested:
    """The rows of a document that is one object: a list in it, its columns, its keys, or the object itself."""
    ids = chosen_ids(chosen)

    def is_case_id(key: str) -> bool:
        return role_of(key) == "case_id" or key in ids

    names, cells = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(cells, list) and all(isinstance(row, list) for row in cells):
        return from_split(names, cells)
    own_ids = {key: field for key, field in value.items() if is_case_id(key)}
    for column in own_ids.values():
        if isinstance(column, list) and column and shape_of(column[0]) != "object":
            return from_columns(value, len(column))
    if shape_of(value.get("case_id")) not in (None, "object", "list"):
        return [value]

    lists = {key: rows for key, rows in value.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)}
    with_ids = {key: rows for key, rows in lists.items() if any(map(is_case_id, rows[0]))}
    if _is_flat_row(value, own_ids, with_ids) or is_one_row(value, chosen):
        return [value]
    found = (
        nested_rows(value, chosen) or named_runs(value) or from_unnamed_cases(value) or _keyed(value, lists, with_ids)
    )
    if isinstance(found, Keyed):
        _refuse_empty_run(value, found)
    if found:
        return found
    graded = {key: rows for key, rows in lists.items() if is_objects(rows) and any(map(has_own_result, rows))}
    graded_cases = {key: rows for key, rows in graded.items() if key in with_ids}
    results = {key: rows for key, rows in graded.items() if normal(key) == "results"}
    likeliest = graded_cases or results or with_ids or lists
    if len(likeliest) > 1:
        raise Unreadable(f"it has several lists that could be its rows ({listing(likeliest)}). Keep one.")
    return _objects(*likeliest.values()) if lists else [value]


def _refuse_selection(document: Record, rows: Sequence[Record]) -> None:
    """A report may list only the cases that went wrong, and any rate on those would be 0%."""
    lists = {key: held for key, held in document.items() if held == [] or is_objects(held)}
    if len(lists) == 1:
        [(key, held)] = lists.items()
        are_the_rows = len(held) == len(rows) and not any(key in row for row in rows)
        if are_the_rows and normal(key) in _WENT_WRONG:
            raise Unreadable(
                f"its only rows are in {key!r}, which leaves out the other cases. Log every case or, if that list "
                "has them all, call it results."
            )


def _refuse_empty_run(document: Record, found: Keyed) -> None:
    """Beside an empty list of results, an object with no grades holds the run's figures, whose keys are no cases."""
    empty = [key for key, field in document.items() if normal(key) in ("results", "cases") and field == []]
    if empty and (empty[0] in found.cases or not any(map(has_result, found.cases.values()))):
        raise Unreadable(f"its list of {empty[0]} is empty. Run the eval again.")


def _keyed(document: Record, lists: Record, with_ids: Record) -> Keyed | None:
    """Its cases by their keys, unless its `lists` of objects are likelier to be the rows."""
    rest = without_breakdowns(document)
    if any(isinstance(field, dict) and not is_summary(key) for key, field in rest.items()):
        return find_cases(rest) if with_ids.keys() <= set(TRAFFIC) else None
    is_one_list = len(lists) == 1 and len(rest) <= len(*lists.values()) + _FEW_FIELDS
    return None if with_ids or is_one_list else find_cases(rest)


def _is_flat_row(value: Record, own_ids: Record, with_ids: Record) -> bool:
    """Whether an object with an id is a case, as in a folder with a file for each, and not a run with its totals."""
    has_id = any(shape_of(field) not in ("object", "list") for field in own_ids.values())
    has_result = any(is_grade(role_of(key)) or role_of(key) in ("output", "scores") for key in value)
    # A task that passed or failed is one case, and its `tests` are details.
    is_task = hinted("case_id", own_ids) and has_verdict(value)
    lists = [key for key in value if shape_of(value[key]) == "list" and not (is_task and normal(key) == "tests")]
    has_rows = any(key in with_ids or normal(key) in CONTAINERS for key in lists)
    return has_id and has_result and not has_rows


def _listed(value: object, chosen: Chosen) -> list[Record] | Nested:
    """The rows of a list of objects, of lists, or of bare verdicts or scores."""
    shape = usual_shape(value) if isinstance(value, list) else None
    if shape in ("verdict", "number"):
        return [{"score" if shape == "number" else "passed": grade} for grade in as_list(value)]
    return from_rows(as_list(value)) if shape == "list" else nested_rows(value, chosen) or _objects(value)


def _objects(value: object) -> list[Record]:
    if not isinstance(value, list) or not all(isinstance(row, dict) for row in value):
        raise Unreadable("it is a list of something other than objects. Write one object per row.")
    return value
