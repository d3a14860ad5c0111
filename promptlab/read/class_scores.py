"""A classifier's score for each class, such as `scores.cat` and `scores.dog`. Those are its output, and no grades."""

from promptlab.read.draft import Draft
from promptlab.read.names import names_expected, names_output
from promptlab.schema import SCORE, normal


def unname_class_scores(draft: Draft) -> None:
    """Take back the roles of the scores that are named after the values of a column of answers."""
    scores = {role.removeprefix(SCORE) for role in draft.named if role.startswith(SCORE) and role not in draft.settled}
    if len(scores) < 2:
        return
    loosely_named = [header for header in draft.free if names_expected(header) or names_output(header)]
    for header in (*draft.headers_of("expected", "output"), *loosely_named):
        cells = draft.cells.ask_first(f"SELECT left({draft.cells[header].text}, 100) FROM raw")[0].drop_null()
        answers = list(map(normal, cells.to_pylist()))
        if 2 * sum(answer in scores for answer in answers) > len(answers):
            draft.set_aside.update(draft.named.pop(SCORE + name) for name in _of_classes(draft, scores, set(answers)))
            draft.notes.append(f"{draft.label}: the scores named after the values of {header!r} are no grades.")
            return


def _of_classes(draft: Draft, scores: set[str], answers: set[str]) -> set[str]:
    """The scores of the `answers`, and the others in the same object, whose classes may only be rare."""
    holders = {name: draft.named[SCORE + name].rpartition(".")[0] for name in scores}
    of_answers = {holders[name] for name in scores & answers} - {""}
    return {name for name in scores if name in answers or holders[name] in of_answers}
