"""A classifier's score for each class, such as `scores.cat` and `scores.dog`. Those are its output, and no grades."""

from promptlab.read import sql
from promptlab.read.draft import Draft
from promptlab.read.names import names_expected, names_output
from promptlab.schema import SCORE, normal


def unname_class_scores(draft: Draft) -> None:
    """Take back the roles of scores that are named after the right answers, if the answer given has the highest."""
    roles = [role for role in draft.named if role.startswith(SCORE) and role not in draft.settled]
    if len(roles) < 2:
        return
    truths = [*draft.headers_of("expected"), *filter(names_expected, draft.free)]
    classes = _of_classes(draft, roles, {role for header in truths for role in _as_roles(draft, header)})
    outputs = [*draft.headers_of("output"), *filter(names_output, draft.free)]
    outputs = [header for header in outputs if set(truths) - {header}]
    if classes and any(_has_the_most(draft, classes, _as_roles(draft, header)) for header in outputs):
        draft.set_aside.update(draft.named.pop(role) for role in classes)
        draft.notes.append(f"{draft.label}: the scores that are named after its classes are no grades.")


def _as_roles(draft: Draft, header: str) -> list[str]:
    """For each of the first rows, the role of a score that is named after its answer."""
    answers = draft.cells.ask_first(f"SELECT coalesce(left({draft.cells[header].text}, 100), '') FROM raw")[0]
    return [SCORE + normal(answer) for answer in answers.to_pylist()]


def _of_classes(draft: Draft, roles: list[str], expected: set[str]) -> list[str]:
    """Two or more `expected` among `roles`. If their object's scores add up to 1, its others are rare classes."""
    found = [role for role in roles if role in expected]
    if len(found) < 2:
        return []
    holders = {draft.named[role].rpartition(".")[0] for role in found}
    beside = [role for role in roles if draft.named[role].rpartition(".")[0] in holders]
    totals = [sum(row.values()) for row in _first_scores(draft, beside) if row]
    return beside if _nearly_all([abs(total - 1) < 0.02 for total in totals]) else found


def _has_the_most(draft: Draft, roles: list[str], given: list[str]) -> bool:
    """Whether the role that is `given` for a row nearly always has its highest score."""
    rows = zip(_first_scores(draft, roles), given, strict=True)
    return _nearly_all([row.get(role) == max(row.values()) for row, role in rows if row])


def _first_scores(draft: Draft, roles: list[str]) -> list[dict[str, float]]:
    """For each of the first rows, those of the scores that it has."""
    cells = {role: draft.parsed(draft.named[role], "score") for role in roles}
    rows = draft.cells.ask_first(f"SELECT {sql.aliased(cells)} FROM raw").to_pylist()
    return [{role: score for role, score in row.items() if score is not None} for row in rows]


def _nearly_all(flags: list[bool]) -> bool:
    return sum(flags) > 0.9 * len(flags)
