"""A column that says in a code which of two answers won, and is no grade of either."""

from promptlab.errors import Ambiguous, Choice, InputError
from promptlab.read.categories import EITHER, IS
from promptlab.read.draft import Draft
from promptlab.read.names import numbers_attempts
from promptlab.schema import TIE_WORDS, is_grade, normal

_ANSWERS = ("answer", "response", "output", "completion", "model")
_SIDES = ("1", "2"), ("a", "b")
_TIES = (*TIE_WORDS, "0", "3")
_MOST_CODES = 6


def ask_about_codes(draft: Draft) -> None:
    """Ask, if a row is about two answers and has no grade but a column of codes such as 1 and 2, or A and B."""
    grades = {role for role in (*draft.named, *draft.settled) if is_grade(role)}
    answers = _two_answers(draft.table.headers)
    if not answers or grades - {"score"} or "score" in draft.settled:
        return
    score = draft.named.get("score")
    sample = draft.sample([score] if score else (name for name in draft.free if not numbers_attempts(name)))
    few = [header for header, found in sample.items() if found.distinct <= _MOST_CODES and header not in answers]
    choices = [choice for header in few if (choice := _as_preference(draft, header))]
    if choices and normal(answers[0]).startswith("model") and draft.distinct(*answers) > 1:
        raise InputError(
            f"{draft.label}: {answers[0]!r} and {answers[1]!r} name other versions from row to row. Keep the rows of "
            "one pair, and write the name of the version that won, or tie, in a column called preference."
        )
    if choices:
        otherwise = [Choice(f"{score} is a grade", {"score": score})] if score else []
        raise Ambiguous(
            f"{draft.label} has both {answers[0]!r} and {answers[1]!r}, and a column may say which of the two won.",
            [*choices, *otherwise],
        )


def ask_about_weighted_preference(draft: Draft) -> None:
    """A judge may give how strongly it prefers an answer to a reference, as AlpacaEval's does from 1 to 2."""
    header = draft.named.get("preference")
    if header is None or "preference" in draft.settled:
        return
    if draft.peek(header).is_measurement and draft.peek(header).distinct > _MOST_CODES:
        as_score = Choice(f"a higher {header} is better for the version that was judged", {"score": header})
        raise Ambiguous(f"{draft.label}: {header!r} holds numbers, and not which version won.", [as_score])


def _as_preference(draft: Draft, header: str) -> Choice | None:
    cell = draft.cells[header]
    listed = f"SELECT DISTINCT {cell.category} FROM raw WHERE NOT ({cell.ungraded}) ORDER BY 1 LIMIT {_MOST_CODES + 1}"
    values = draft.cells.ask(listed)[0].to_pylist()
    ties = [value for value in values if value in _TIES]
    by_ending = {normal(value).rpartition("_")[2]: value for value in values if value not in (*ties, "-1")}
    if tuple(by_ending) not in _SIDES:
        return None
    first, second = by_ending.values()
    meaning = f"{header} is {first} where the baseline won, and {second} where the candidate did"
    return Choice(meaning, {"preference": header + IS + EITHER.join([first, second, *ties])})


def _two_answers(headers: tuple[str, ...]) -> tuple[str, str] | None:
    """Two headers such as `answer1_id` and `answer2_id`, or `model_a` and `model_b`."""
    by_name = {normal(header): header for header in headers}
    stems = [answer + joint for answer in _ANSWERS for joint in ("", "_")]
    for name, header in by_name.items():
        others = (name.replace(stem + first, stem + second) for stem in stems for first, second in _SIDES)
        other = next((other for other in others if other != name and other in by_name), None)
        if other:
            return header, by_name[other]
    return None
