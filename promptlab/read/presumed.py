"""A verdict that nobody chose, and that may only say that a step worked. Its passes are held against the answers."""

from promptlab.read.answers import Answers
from promptlab.read.directions import WORKED, names_form, names_step
from promptlab.read.draft import Draft
from promptlab.read.grading import Grading
from promptlab.read.marks import PRESUMED
from promptlab.read.roles import words_of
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
    answers = Answers(headers["output"], headers["expected"])
    return (f"passed={answers.plain.as_verdict}",)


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
    """`format_ok` is not. A loose name, such as `success` or `retrieval_passes`, is only if it holds pass and fail."""
    words = words_of(header)
    if "answer" in words:
        return True
    if names_form(header) or names_step(header):
        return False
    is_loose = words & {*WORKED, "passes", "hit"} or words <= {"result", "outcome"}
    return not is_loose or bool(draft.peek(header).pass_words)
