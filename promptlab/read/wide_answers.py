"""A wide table that holds each version's answer beside the right one, as in `label`, `gpt4` and `llama`."""

from collections.abc import Collection, Mapping
from itertools import product

from promptlab.errors import Ambiguous, Choice
from promptlab.read.answers import Answers, is_respelled, often_equal
from promptlab.read.directions import names_grade, vocabulary
from promptlab.read.draft import Draft
from promptlab.read.names import could_be_a_version, names_expected, names_truth
from promptlab.read.roles import HEADERS, PLAIN, words_of
from promptlab.read.wide_peers import may_be_a_peer
from promptlab.schema import normal
from promptlab.wording.phrases import listing

_OF_A_QUESTION = vocabulary("a b c d e option choice")
"""Words of a multiple-choice question's options, each of which is now and then the right answer."""
_OF_A_CLASS = vocabulary("is has class y actual human")
"""Words of a column that may be the right answer, as `is_spam` may, if some version mostly gives it."""
_SELDOM, _OFTEN, _MOSTLY = 0.02, 0.2, 0.7
_MOST_TRIED = 60


def could_be_expected(header: str) -> bool:
    """`label` and `gold_answer` could. `gpt4_label` is a version's, and `answer_correct` is a verdict."""
    is_verdict = "correct" in words_of(header) and not (names_truth(header) and normal(header).startswith("correct_"))
    return names_expected(header) and not (is_verdict or could_be_a_version(header))


def answer_columns(draft: Draft, sides: Collection[str]) -> list[str]:
    """The columns that are each a version's answer, though their headers do not say so.

    Flags and numbers may as well be each version's grade, so there it asks.
    """
    chosen = draft.settings.columns
    are_versions = HEADERS in chosen.values()
    others = [name for name in draft.free if not (could_be_expected(name) or names_grade(name))][:_MOST_TRIED]
    named = [name for name in others if name in sides or _names_version(name)]
    if draft.grades or (len(named) < 2 and not are_versions):
        return []
    peers = [name for name in others if name in named or (may_be_a_peer(name) and not _is_option(name))]
    truth = right_answer(draft, peers if are_versions else named)
    if truth is None:
        return []

    alike = [name for name in peers if name != truth and _are_alike(draft, name, truth)]
    ever_right = [answers.output for answers in often_equal(draft, list(product(alike, [truth])), _SELDOM)]
    found = [name for name in alike if name in named or (name in ever_right and not words_of(name) & _OF_A_CLASS)]
    may_be_grades = draft.peek(truth).mostly_numbers and chosen.get("output") != HEADERS
    if len(found) < 2 or (may_be_grades and are_versions):
        return []
    if may_be_grades:
        as_answers = Choice(f"they are answers, and {truth} is the right one", {"output": HEADERS, "expected": truth})
        problem = f"{draft.label}: {listing(found)} may each hold a version's answers, or its grades."
        raise Ambiguous(problem, [as_answers, Choice("they are grades", {"version": HEADERS})])
    return found


def right_answer(draft: Draft, outputs: Collection[str]) -> str | None:
    """The column that one of `outputs` most often gives, of those that could hold the right answer."""
    if "expected" in draft.named:
        tries = [([draft.named["expected"]], _OFTEN)]
    elif draft.is_open("expected"):
        classes = [name for name in draft.free if words_of(name) & _OF_A_CLASS and not _names_version(name)]
        classes = [name for name, found in draft.sample(classes).items() if found.distinct > 1]
        tries = [(list(filter(could_be_expected, draft.free)), _OFTEN), (classes, _MOSTLY)]
    else:
        return None
    for truths, least in tries:
        pairs = [pair for pair in product(outputs, truths) if _are_alike(draft, *pair)]
        if agreeing := often_equal(draft, pairs, least):
            return agreeing[0].expected
    return None


def spelled_alike(draft: Draft, outputs: Mapping[str, str]) -> dict[str, str]:
    """Each version's output as exact match is to see it. If some differ from the right one as b and B do, it asks."""
    expected = draft.named["expected"]
    if not PLAIN.fullmatch(expected):
        respelled = [header for header in outputs.values() if is_respelled(draft, Answers(header, expected))]
        are_numbers = respelled and draft.peek(expected).mostly_numbers
        if not are_numbers and (not respelled or "expected" in draft.settled):
            return dict(outputs)
        plain = f"plain({expected})"
        if not are_numbers:
            problem = f"{draft.label}: some answers in {listing(respelled)} differ from {expected} only as b and B do."
            ways = [Choice("those pass", {"expected": plain}), Choice("those fail", {"expected": expected})]
            raise Ambiguous(problem, ways)
        draft.set_aside.add(expected)
        draft.named["expected"] = plain
    return {version: f"plain({header})" for version, header in outputs.items()}


def _names_version(header: str) -> bool:
    return could_be_a_version(header) and not _is_option(header)


def _is_option(header: str) -> bool:
    return words_of(header) <= _OF_A_QUESTION


def _are_alike(draft: Draft, *headers: str) -> bool:
    """Whether the columns all hold text, all flags, or all other numbers."""
    found = draft.sample(headers).values()
    return len({(own.mostly_numbers, own.mostly_numbers and own.numbers == own.verdicts) for own in found}) == 1
