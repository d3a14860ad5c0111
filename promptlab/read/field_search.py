"""Finding the fields that a log's expected objects have, so that each can be a check."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from promptlab.read import sql
from promptlab.read.field_checks import OTHER_FIELDS, FieldChecks, is_object, name_checks
from promptlab.read.grading import Grading
from promptlab.read.objects import as_object, dotted, paths, unfenced
from promptlab.read.part import Part
from promptlab.read.roles import role_of
from promptlab.read.selecting import any_row, select
from promptlab.read.settings import Settings


def with_field_checks(gradings: Sequence[Grading], settings: Settings) -> list[Grading]:
    """`gradings`, with a check for each expected field. A recorded check of that name stands in its place."""
    able = [one for one in gradings if one.basis and {"output", "expected"} <= set(one.part.columns)]
    parts = [one.part for one in able]
    if not parts:
        return list(gradings)
    cases_of, cases, are_alike = _expected_fields(parts)
    # Beside a grader of its own, an expected object may be a rubric that no output is meant to resemble.
    if not cases_of or not (any(one.basis == "match" for one in able) or _some_output_has_a_field(parts)):
        return list(gradings)
    of_field = name_checks(cases_of, cases)
    declined = {role_of(role) for role, header in settings.columns.items() if not header}
    wanted = sorted({of_field.get(field, OTHER_FIELDS) for field in cases_of} - declined)

    def checked(grading: Grading) -> Grading:
        to_make = tuple(name for name in wanted if name not in grading.columns)
        return replace(grading, fields=FieldChecks(of_field, to_make, are_alike))

    return [checked(one) if one.part in parts else one for one in gradings]


def _expected_fields(parts: Sequence[Part]) -> tuple[Counter[str], int, bool]:
    """How many cases expect each field, how many expect any, and whether every object has the same fields."""
    found = select(
        parts, f"SELECT list(DISTINCT expected) AS texts FROM obs WHERE {is_object('expected')} GROUP BY case_id"
    )
    layouts = Counter(frozenset(tuple(paths(as_object(text))) for text in texts) for texts in found[0].to_pylist())
    cases_of: Counter[str] = Counter()
    for own, cases in layouts.items():
        cases_of.update({dotted(path): cases for layout in own for path in layout})
    return cases_of, found.num_rows, len({frozenset(layout) for own in layouts for layout in own}) == 1


def _some_output_has_a_field(parts: Sequence[Part]) -> bool:
    shares = f"CASE WHEN {is_object('expected')} AND contains(output, '{{') THEN {_SHARES_A_KEY}(expected, output) END"
    return any_row(parts, shares)


def _shares_a_key(expected: str, output: str) -> bool:
    return not (as_object(expected) or {}).keys().isdisjoint(as_object(unfenced(output)) or {})


_SHARES_A_KEY = sql.function("promptlab_shares_a_key", _shares_a_key, texts=2, returns="BOOLEAN")
