"""A check for each field of the expected objects, as SQL."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from promptlab.read import sql
from promptlab.read.objects import EXTRA, RIGHT, as_object, dotted, outcomes, unfenced
from promptlab.schema import CHECK, normal

MOST_FIELDS = 50
OTHER_FIELDS = CHECK + "other_fields"
"""The one check of all the fields that have none of their own."""
_KEY = r"[\w$@#%()/-]{1,48}"
_NAME = re.compile(rf"{_KEY}( {_KEY}){{0,2}}")
"""Any other key is text, which the name of a check must not repeat."""


def is_object(cell: str) -> str:
    """SQL for whether a text starts as a JSON object does."""
    return f"regexp_matches({cell}, '^\\s*\\{{')"


def name_checks(cases_of: Mapping[str, int], cases: int) -> dict[str, str]:
    """Field → its own check, given how many of the `cases` expect each. The commonest fields come first."""
    named = [field for field in cases_of if normal(field) and all(map(_NAME.fullmatch, field.split(".")))]
    times = Counter(cases_of.values())
    if cases > 1 and 2 * times[1] > len(cases_of):
        # Where most keys belong to one case, they are data, as in {"Ada": "person"}.
        named = [field for field in named if cases_of[field] > 1]
    named.sort(key=lambda field: (-cases_of[field], field))
    return {field: CHECK + normal(field) for field in named[:MOST_FIELDS]}


@dataclass(frozen=True)
class FieldChecks:
    of_field: Mapping[str, str]
    """Field → its own check. Any other field counts towards `OTHER_FIELDS`."""
    columns: tuple[str, ...]
    """The checks to make."""
    are_all_expected: bool
    """Whether every expected object has every field, so that a copy of one passes all the checks."""

    def added_to(self, rows: str) -> str:
        """A SELECT of `rows` and the checks. They are blank where the attempt is unscored or the field not expected."""
        marked, checks = self._marked(rows, "passed IS NOT NULL")
        return f"SELECT * EXCLUDE (promptlab_marks), {sql.aliased(checks)} FROM ({marked})"

    def restored(self, where: str) -> str:
        """A SELECT of `obs` in which the rows that meet `where` have their checks as they were before any review."""
        marked, checks = self._marked("FROM obs", where)
        again = {
            name: f"CASE WHEN {sql.name(name)} IS NOT NULL THEN coalesce({check}, {sql.name(name)}) END"
            for name, check in checks.items()
        }
        return f"SELECT * EXCLUDE (promptlab_marks) REPLACE ({sql.aliased(again)}) FROM ({marked})"

    def _marked(self, rows: str, where: str) -> tuple[str, dict[str, str]]:
        """`rows` with one column for all the checks, so that Python is called once a row, and the SQL for each."""
        plan = sql.text(json.dumps([self.of_field, self.columns]))
        marks = f"{_MARKS}(expected, coalesce(output, ''), {plan})"
        if self.are_all_expected:
            marks = f"CASE WHEN output = expected THEN '{'1' * len(self.columns)}' ELSE {marks} END"
        marks = f"CASE WHEN {where} AND {is_object('expected')} THEN {marks} END"
        checks = {name: f"nullif(promptlab_marks[{place}], '-') = '1'" for place, name in enumerate(self.columns, 1)}
        return f"SELECT *, {marks} AS promptlab_marks FROM ({rows})", checks


@lru_cache(maxsize=256)  # A case's attempts tend to be neighbours, and to agree.
def _marks(expected: str, output: str, plan: str) -> str:
    """A letter for each check: 1 for a pass, 0 for a failure, and a dash where it has no field."""
    of_field, columns = _plan(plan)
    marks: dict[str, str] = {}
    for path, outcome in outcomes(as_object(expected) or {}, as_object(unfenced(output))):
        check = of_field.get(dotted(path), OTHER_FIELDS)
        if outcome != EXTRA and marks.get(check) != "0":
            marks[check] = "1" if outcome == RIGHT else "0"
    return "".join(marks.get(check, "-") for check in columns)


_plan = lru_cache(maxsize=8)(json.loads)
_MARKS = sql.function("promptlab_field_marks", _marks, texts=3, returns="VARCHAR")
