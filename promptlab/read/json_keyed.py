"""JSON that is keyed by case → its cases.

Cases may be the document's own keys: `{"c1": {"passed": true}, "c2": ...}`. Or they may be the keys of one or
more of its fields, beside a summary: `{"results": {"c1": true, "c2": ...}, "mean": 0.5}`.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from promptlab.read.directions import names_grade, vocabulary
from promptlab.read.json_objects import has_verdict, is_objects
from promptlab.read.json_shapes import has_role, names_field, shape_of, usual_shape
from promptlab.read.json_values import Record, Unreadable, as_list
from promptlab.read.roles import role_of
from promptlab.schema import normal
from promptlab.wording.phrases import listing, plural

_SUMMARIES = vocabulary(
    "summary overall aggregate aggregates total totals stats statistics metrics mean average avg count n "
    "config settings params meta metadata info usage version model name run run_id date timestamp"
)
"""Keys that speak of a whole run."""
CONTAINERS = ("results", "cases", "tests", "samples", "items", "data", "verdicts", "outcomes", "scores", "grades")
"""Keys that hold cases, and say nothing of what their values mean."""
_MANY_TIMES = 3
"""Where names do not tell cases from fields or attempts, cases are the ones that are this many times as numerous."""
_AS_ROWS = "Write a list of objects, each with a case_id."


@dataclass(frozen=True)
class Keyed:
    cases: dict[str, list[Record]]
    """Each case's key, and its record or the records of its attempts."""
    fields: tuple[str, ...]
    """The fields whose keys the cases are; none if they are the document's own."""
    left_out: tuple[str, ...]

    def note(self) -> str:
        keys = f"the keys of {listing(self.fields)}" if self.fields else "its keys"
        left_out = [key for key in self.left_out if normal(key) != "version"]
        rest = f", and left out {listing(left_out)}" if left_out else ""
        return f"read {keys} as cases{rest}."


def find_cases(document: Record) -> Keyed | None:
    """None if `document` is not keyed by case. It is `Unreadable` if it could be so in two ways."""
    entries = _without_summaries(document)
    objects = {key: value for key, value in entries.items() if isinstance(value, dict) and value}
    if objects and not _are_cases(objects, has_more=len(document) > len(objects)):
        return _from_fields(document, objects)

    if objects:
        entries = {key: value for key, value in entries.items() if shape_of(value) in ("object", None)}
    elif not _holds_grades(entries):
        return None
    elif usual_shape(entries.values()) == "verdict":
        entries = {key: value for key, value in entries.items() if not _lists_other_things(value)}
    cases = _records(entries, column=None)
    return Keyed(_with_ids(cases), (), tuple(key for key in document if key not in cases))


def _lists_other_things(value: object) -> bool:
    """Whether it is a list of objects with no verdict, such as a run's warnings."""
    return is_objects(value) and not any(map(has_verdict, value))


def _are_cases(objects: dict[str, Record], has_more: bool) -> bool:
    """Whether `objects` are cases that each have fields, and not fields that are each keyed by case."""
    if sum(map(_is_record, objects.values())) > len(objects) / 2:
        return True
    if any(names_field(key) or normal(key) in CONTAINERS for key in objects):
        return False
    inner_keys = list(dict.fromkeys(key for value in objects.values() for key in value))
    if len(objects) >= _MANY_TIMES * len(inner_keys):
        return True
    if has_more or len(objects) == 1 or len(inner_keys) >= _MANY_TIMES * len(objects):
        return False
    raise Unreadable(f"its cases could be {_quoted(objects, 3)}, or {_quoted(inner_keys, 3)}. {_AS_ROWS}")


def _from_fields(document: Record, objects: dict[str, Record]) -> Keyed | None:
    """The cases of the field that has the most grades, joined with every other field that has the same cases."""
    fields = {name: _without_summaries(value) for name, value in objects.items()}
    graded = [name for name, entries in fields.items() if _holds_grades(entries)]
    if not graded:
        return None
    # Bare numbers beside anything richer are that run's totals.
    likeliest = [name for name in graded if usual_shape(fields[name].values()) != "number"] or graded
    main = max(likeliest, key=lambda name: len(fields[name]))
    joined = [name for name, entries in fields.items() if entries.keys() & fields[main].keys()]
    with_records = [name for name in joined if usual_shape(_elements(fields[name])) == "object"]
    rivals = [name for name in likeliest if name not in joined] or with_records[1:]
    if rivals:
        names = dict.fromkeys([main, *with_records, *rivals])
        raise Unreadable(f"it has several objects that could be its cases ({_quoted(names)}). Keep one.")

    cases: dict[str, list[Record]] = {}
    for name in sorted(joined, key=lambda name: name not in with_records):
        column = _column_for(name, fields[name]) if name == main else name
        for key, records in _records(fields[name], column).items():
            # Only the first field can give a case several records. The others add a column to each.
            cases[key] = [records[0] | earlier for earlier in cases[key]] if key in cases else records
    left_out = [name for name in document if name not in joined]
    left_out += [f"{name}.{key}" for name in joined for key in objects[name] if key not in fields[name]]
    return Keyed(_with_ids(cases), tuple(joined), tuple(left_out))


def _column_for(name: str, entries: Record) -> str | None:
    """None if the field's name says nothing of its values, or only that they are scores."""
    if normal(name) not in CONTAINERS:
        return name
    return "score" if names_grade(name.rstrip("s")) and usual_shape(entries.values()) == "number" else None


def _records(entries: Record, column: str | None) -> dict[str, list[Record]]:
    """Each entry as records. A bare value goes in `column`, or else in the one that suits its shape."""
    if column is None:
        _check_attempts(entries)
    totals = [key for key in entries if is_summary(key)]
    if totals and usual_shape(entries.values()) == "number":
        raise Unreadable(f"{totals[0]!r} could be a case or a total. Remove it, or write a list of rows.")
    column = column or _column_by_shape(_elements(entries))

    def records(value: Any) -> list[Record]:
        if usual_shape(as_list(value)) == "object":
            return [element if isinstance(element, dict) else {column: element} for element in as_list(value)]
        return [{} if value is None or value == [] else {column: value}]

    return {key: records(value) for key, value in entries.items()}


def _column_by_shape(values: list[Any]) -> str:
    if usual_shape(values) != "number":
        return "passed"
    # Whole numbers with no name may as well be answers, or counts of tries.
    are_counts = all(type(value) is int for value in values if value is not None) and not set(values) <= {0, 1, None}
    return "value" if are_counts else "score"


def _with_ids(cases: dict[str, list[Record]]) -> dict[str, list[Record]]:
    """Each key as its records' `case_id`. Keys that are only row numbers, as pandas writes, yield to any other id."""
    are_row_numbers = all(key.isdecimal() for key in cases)
    has_ids = any(role_of(field) == "case_id" for records in cases.values() for field in records[0])
    if are_row_numbers and has_ids:
        return cases
    return {key: [{"case_id": key} | record for record in records] for key, records in cases.items()}


def _check_attempts(entries: Record) -> None:
    """Refuse lists that may as well be the cases of versions or suites as the attempts at cases."""
    lists = {key: value for key, value in entries.items() if isinstance(value, list)}
    too_long = max(map(len, lists.values()), default=0) > _MANY_TIMES * len(entries)
    if too_long or _share_names(lists.values()):
        raise Unreadable(
            f"{plural(len(lists), 'list')} in it ({_quoted(lists, 3)}) could be a case's attempts or a run's cases. "
            + _AS_ROWS
        )


def _quoted(keys: Collection[str], limit: int = 8) -> str:
    """A key may be a case's text, and `--no-text` hides what an error has in quotes."""
    return listing(map(repr, keys), limit)


def _share_names(lists: Collection[list[Any]]) -> bool:
    """Whether some text tells apart the objects of one list, and names the same ones in the next."""
    rows = [[row for row in elements if isinstance(row, dict)] for elements in lists]
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    for key, value in rows[0][0].items():
        if shape_of(value) == "text" and (not has_role(key) or role_of(key) == "input"):
            first, second = ({str(row.get(key)) for row in one} for one in rows[:2])
            if len(first) == len(rows[0]) and len(first & second) > 1:
                return True
    return False


def _without_summaries(entries: Record) -> Record:
    """Without what has a summary's name, unless it is just like the others: a case can be called "summary"."""
    usual = {_outline(value) for key, value in entries.items() if not is_summary(key)}
    return {key: value for key, value in entries.items() if not is_summary(key) or _outline(value) in usual}


def _outline(value: object) -> object:
    return frozenset(value) if isinstance(value, dict) else shape_of(value)


def is_summary(key: str) -> bool:
    return normal(key) in _SUMMARIES


def _is_record(value: Record) -> bool:
    """Whether an object's keys are fields, and so not cases."""
    return any(map(has_role, value)) or _mostly_fields(value)


def _mostly_fields(keys: Collection[str]) -> bool:
    return sum(names_field(key) or is_summary(key) for key in keys) >= len(keys) / 2


def _holds_grades(entries: Record) -> bool:
    """Whether `entries` could be cases, each with a record, a verdict, a number or a list of them."""
    return not _mostly_fields(entries) and usual_shape(_elements(entries)) in ("object", "verdict", "number")


def _elements(entries: Record) -> list[Any]:
    """The values, with the elements of each list in its place."""
    return [element for value in entries.values() for element in as_list(value)]
