"""Two columns that hold an answer and the right one under other names, such as `pred` and `gt`."""

from collections.abc import Collection, Iterator
from itertools import product

from promptlab.errors import Ambiguous, Choice
from promptlab.read.directions import GRADING, known_direction, names_grade, names_result, names_size
from promptlab.read.draft import Draft
from promptlab.read.matching import matches
from promptlab.read.roles import words_of
from promptlab.schema import CHECK, normal
from promptlab.wording.phrases import listing

NO_VERDICTS = Choice("no attempt passes or fails", {"passed": ""})
_OFTEN = 0.2
_ANSWERED = {"answer", "output", "response", "predicted", "prediction", "pred", "generated", "actual", "got"}
_WANTED = {"expected", "gold", "golden", "true", "truth", "gt", "reference", "correct", "target", "label", "answer"}
_PLAIN = _ANSWERED | _WANTED | {"model", "llm", "final", "ground", "0"}
"""With any other word, as in `pred_date`, a pair may be one of several things that were graded."""
_OF_THE_FORM = {"json", "parsed", "parsable", "format"}
"""Words of a flag that says whether an answer could be read, and not whether it is right."""


def answer_columns(draft: Draft) -> dict[str, str]:
    """Role → header, for a pair that is often equal and is all that could grade the rows. With a rival, it asks."""
    results = [header for header in draft.free if names_result(header) and known_direction(header)]
    if any(found.all_verdicts for found in draft.whole(results).values()):
        return {}
    pairs = [pair for pair in _pairs(draft) if _share(draft, _match(draft, *pair)) >= _OFTEN]
    if not pairs:
        return {}
    output, expected = pairs[0]
    both = {"output": output, "expected": expected}
    unnamed = {role: header for role, header in both.items() if draft.named.get(role) != header}
    flags = _by_flags(draft, pairs[0])
    if len(pairs) == 1 and not flags and _is_the_only_reading(draft, output, expected):
        return unnamed
    problem = f"{draft.label} has no verdicts, and {output!r} often equals {expected!r}."
    raise Ambiguous(problem, [*flags, by_exact_match(unnamed), NO_VERDICTS])


def as_verdict(header: str) -> Choice:
    return Choice(f"{header} is the verdict", {"passed": header})


def by_exact_match(answers: dict[str, str]) -> Choice:
    which = "".join(f"{header} is the {role.replace('ed', 'ed answer')}, and " for role, header in answers.items())
    return Choice(f"{which}exact match decides", answers or {"passed": ""})


def _is_the_only_reading(draft: Draft, output: str, expected: str) -> bool:
    """Not if another column may be a grade, or if some answers differ only in spelling, as 18.0 and 18 or b and B."""
    if not words_of(output) | words_of(expected) <= _PLAIN or draft.named.get("output", output) != output:
        return False
    others = [header for header in (*draft.free, *draft.nested_grades) if header not in (output, expected)]
    if any(found.all_numbers and names_grade(header) for header, found in draft.sample(others).items()):
        return False
    as_numbers = " = ".join(draft.parsed(header, "number") for header in (output, expected))
    as_words = " = ".join(f"trim({draft.cells[header].word}, '.()')" for header in (output, expected))
    respelled = " <> ".join(draft.cells[header].word for header in (output, expected))
    return not draft.any_row(
        f"({as_numbers} AND {respelled}) OR ({as_words} AND NOT ({_match(draft, output, expected)}))"
    )


def _match(draft: Draft, output: str, expected: str) -> str:
    return matches(draft.parsed(output, "text"), draft.parsed(expected, "text"))


def _share(draft: Draft, condition: str) -> float:
    return float(draft.cells.summarise({0: f"avg(({condition})::INTEGER)"})[0] or 0)


def texts_to_show(draft: Draft) -> dict[str, str]:
    """Role → header, for an output and an expected answer that decide nothing, where one header's words say so."""
    free = [header for header in draft.free if not names_size(header) and not words_of(header) & GRADING]
    texts: dict[str, str] = {}
    for role, alike in zip(("output", "expected"), _by_words(free), strict=True):
        sample = draft.sample(name for name in alike if draft.is_open(role) and name not in texts.values())
        fitting = [name for name, found in sample.items() if found.filled and not found.all_verdicts]
        fitting = [name for name in fitting if words_of(name) <= _PLAIN or not sample[name].all_numbers]
        # A bare `answer` could be either, so it takes only the role that nothing else claims.
        fitting = [name for name in fitting if normal(name) != "answer"] or fitting
        if len(fitting) == 1:
            texts[role] = fitting[0]
    return texts


def _by_words(free: list[str]) -> tuple[list[str], list[str]]:
    """The headers that could be an output, and those that could be an expected answer."""
    # In `true_answer` and `model_answer`, "answer" is on both sides, and the other word tells which is which.
    outputs = [name for name in free if words_of(name) & _ANSWERED and not words_of(name) & _only(_WANTED) - {"label"}]
    return outputs, [name for name in free if words_of(name) & _WANTED and not words_of(name) & _only(_ANSWERED)]


def _pairs(draft: Draft) -> Iterator[tuple[str, str]]:
    """The columns that could be an output and its expected answer, by their names."""
    free = [header for header in draft.free if not known_direction(header) and not words_of(header) & GRADING]
    outputs, wanted = _by_words(free)
    sides = [
        [draft.named[role]] if role in draft.named else alike if draft.is_open(role) else []
        for role, alike in (("output", outputs), ("expected", wanted))
    ]
    for output, expected in product(*sides):
        # `predicted_1` is no answer to `true_2`.
        if output != expected and len({*filter(str.isdecimal, words_of(output) | words_of(expected))}) < 2:
            yield output, expected
            if draft.cells.holds_single_items(output):
                yield f"{output}.0", expected

    # Beside a prediction, `actual` is the truth.
    actual = draft.named.get("output", "")
    if normal(actual) == "actual" and "output" not in draft.settled and draft.is_open("expected"):
        yield from ((header, actual) for header in free if words_of(header) & {"predicted", "pred"})


def _only(words: set[str]) -> set[str]:
    return words - {"answer"}


def _by_flags(draft: Draft, answers: Collection[str]) -> list[Choice]:
    """The reading in which the columns of true and false are the grades. One pair of answers may be one of many."""
    others = [header for header in draft.free if header not in answers and not words_of(header) & _WANTED]
    flags = [header for header, found in draft.sample(others).items() if found.all_verdicts]
    flags = [header for header in flags if known_direction(header) != "lower"]
    if len(flags) < 2:
        return [as_verdict(header) for header in flags if not words_of(header) & _OF_THE_FORM]
    return [Choice(f"{listing(flags)} are checks", {CHECK + normal(header): header for header in flags})]
