"""What the fields of a JSON object show it to be: a case, an attempt at one, or neither."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeGuard

from promptlab.read.categories import split_passing
from promptlab.read.directions import PRAISE, names_grade
from promptlab.read.json_graders import listed_grades
from promptlab.read.json_shapes import shape_of, shapes_of
from promptlab.read.json_values import Record
from promptlab.read.names import names_output
from promptlab.read.roles import MATCHED, locate, names_in, role_of
from promptlab.schema import is_grade, kind_of

FIRST = 20
"""Rows that are enough to show what a list holds."""
Chosen = Mapping[str, str]
"""Role → the column that the user named for it."""


def chosen_ids(chosen: Chosen) -> list[str]:
    """The fields that the user chose as ids."""
    of_ids = [wanted for role, wanted in chosen.items() if kind_of(role_of(role)) in ("id", "label")]
    return list(dict.fromkeys(name for wanted in of_ids for name in names_in(wanted)))


def roles_in(entries: Iterable[object], chosen: Chosen) -> set[str]:
    """The roles whose chosen column is a field of any of `entries`."""
    keys = list({key for entry in entries if isinstance(entry, dict) for key in entry}) if chosen else []
    columns = {role: MATCHED.sub(r"\1", split_passing(role, wanted, keys)[0]) for role, wanted in chosen.items()}
    return {role_of(role) for role, column in columns.items() if locate(column, keys)}


def is_objects(value: object) -> TypeGuard[list[Record]]:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def is_case(record: Record) -> bool:
    return any(role_of(key) in ("input", "expected") for key in record)


def ids_of(record: Record) -> Record:
    return {key: value for key, value in record.items() if role_of(key) == "case_id"}


def is_attempt(record: Record) -> bool:
    """Whether an object has its own verdict or output, and so its lists are details. A run's `passed` is a count."""
    own = {key: value for key, value in record.items() if shape_of(value) not in ("list", "object")}
    return any(listed_grades([record])) or has_verdict(own) or any(role_of(key) == "output" for key in own)


def has_verdict(row: Record) -> bool:
    return any(
        (shape_of(value) == "verdict" and (is_grade(role_of(key)) or names_grade(key)))
        or (isinstance(value, str) and value.lower() in PRAISE)
        for key, value in row.items()
    )


def holds_grade(key: str, value: object) -> bool:
    """An object of lists, such as a task's `evaluation_criteria`, holds none."""
    if isinstance(value, dict) and shapes_of(value.values()) == {"list"}:
        return False
    is_named = is_grade(role_of(key)) or names_grade(key) or role_of(key) == "scores"
    return is_named and shape_of(value) in ("verdict", "number", "object")


def has_result(rows: Sequence[Record]) -> bool:
    """By the last rows too, since a run may start with an outage."""
    fields = {key: value for row in (*rows[-FIRST:], *rows[:FIRST]) for key, value in row.items() if value is not None}
    return has_verdict(fields) or any(holds_grade(key, value) or names_output(key) for key, value in fields.items())
