"""A verdict that nobody chose, and that may only say that a step worked. Its passes are held against the answers."""

from promptlab.read.directions import names_form, names_rightness, names_step
from promptlab.read.draft import Draft
from promptlab.read.grading import Grading
from promptlab.read.marks import PRESUMED
from promptlab.read.roles import by_match, words_of
from promptlab.schema import CHECK


def presumed(grading: Grading) -> tuple[str, ...]:
    """The columns of such a verdict, as `--column` would ask for them."""
    draft, deciding = grading.part.draft, _deciding(grading)
    if grading.part.first.native or deciding.keys() & draft.settled:
        return ()
    is_sure = any(_is_about_the_answer(draft, header) for header in deciding.values())
    return () if is_sure and PRESUMED not in draft.table.headers else tuple(map("=".join, deciding.items()))


def by_answers(grading: Grading) -> tuple[str, ...]:
    """The match that could take the place of such a verdict, as `--column` would ask for it."""
    headers = {**grading.part.roles.named, **grading.part.roles.shown}
    if not (presumed(grading) and headers.keys() >= {"output", "expected"}):
        return ()
    return (by_match(headers["output"], headers["expected"]),)


def _deciding(grading: Grading) -> dict[str, str]:
    """Role → header. A column named as a check counts only if all are about form or steps, as `check_format` is."""
    roles = grading.part.roles
    if grading.basis == "passed":
        return {role: header for role, header in roles.named.items() if role == "passed"}
    named = {role: header for role, header in roles.named.items() if role.startswith(CHECK)}
    if grading.basis != "checks" or not all(names_form(role) or names_step(role) for role in named):
        return {}
    return named or {role: header for role, header in roles.inferred.items() if role.startswith(CHECK)}


def _is_about_the_answer(draft: Draft, header: str) -> bool:
    """By its name or, where that says nothing, by its words pass and fail."""
    if names_form(header) or names_step(header):
        return "answer" in words_of(header)
    return names_rightness(header) or bool(draft.peek(header).pass_words)
