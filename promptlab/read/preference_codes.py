"""A `score` that is a code for which of two answers won, and no grade of either."""

from promptlab.errors import Ambiguous, Choice
from promptlab.read.categories import EITHER, IS
from promptlab.read.draft import Draft
from promptlab.schema import normal

_CODES = "(-1, 0, 1, 2, 3)"
_ANSWERS = ("answer", "response", "output", "completion", "model")


def ask_about_codes(draft: Draft) -> None:
    """Ask, if a row is about two answers and its one score is only ever a small code such as 1 or 2."""
    header = draft.named.get("score")
    if not header or "score" in draft.settled or "preference" in draft.named:
        return
    sides = _two_answers(draft.table.headers)
    if not sides:
        return
    code = draft.parsed(header, "score")
    if draft.any_row(f"{code} NOT IN {_CODES}") or not draft.any_row(f"{code} = 2"):
        return
    ties = [str(tie) for tie in (0, 3) if draft.any_row(f"{code} = {tie}")]
    codes = {"preference": header + IS + EITHER.join(["1", "2", *ties])}
    meaning = f"{header} is 1 where the baseline, {sides[0]}, won and 2 where the candidate did"
    raise Ambiguous(
        f"{draft.label} has both {sides[0]!r} and {sides[1]!r}, so {header!r} may say which of two answers won.",
        [Choice(meaning, codes), Choice(f"{header} is a grade", {"score": header})],
    )


def _two_answers(headers: tuple[str, ...]) -> tuple[str, str] | None:
    """Two headers such as `answer1_id` and `answer2_id`, or `model_a` and `model_b`."""
    by_name = {normal(header): header for header in headers}
    for name, header in by_name.items():
        for answer in _ANSWERS:
            for first, second in ("1", "2"), ("_1", "_2"), ("_a", "_b"):
                other = name.replace(answer + first, answer + second)
                if other != name and other in by_name:
                    return header, by_name[other]
    return None
