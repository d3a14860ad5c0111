"""A wide table that holds each version's answer beside the right one, as in `label`, `gpt4` and `llama`."""

from collections.abc import Collection, Iterable, Mapping
from itertools import product

from promptlab.errors import Ambiguous, Choice
from promptlab.read.answers import Answers, is_respelled, often_equal
from promptlab.read.cells import SAMPLE
from promptlab.read.directions import vocabulary
from promptlab.read.draft import Draft
from promptlab.read.names import could_be_a_version, is_result, names_expected, names_truth, names_whole_answer
from promptlab.read.roles import HEADERS, PLAIN, could_each_be, words_of
from promptlab.read.wide_peers import may_be_a_peer
from promptlab.schema import normal
from promptlab.wording.phrases import listing

_OF_A_QUESTION = vocabulary("a b c d e option choice")
"""Words of a multiple-choice question's options, each of which is now and then the right answer."""
_OF_A_CLASS = vocabulary("is has class y actual human")
"""Words of a column that may be the right answer, as `is_spam` may, if some version mostly gives it."""
_SELDOM, _OFTEN, _MOSTLY = 0.02, 0.2, 0.7
_CORRELATED = 0.4
_MOST_TRIED = 60


def names_right_answer(header: str) -> bool:
    """`label` and `gold_answer` do. `gpt4_label` may be a version's, and `answer_correct` is a verdict."""
    is_verdict = "correct" in words_of(header) and not normal(header).startswith("correct_")
    is_plain = names_truth(header) or (names_expected(header) and names_whole_answer(header))
    return is_plain and not (is_verdict or could_be_a_version(header))


def answer_columns(draft: Draft, sides: Collection[str]) -> list[str]:
    """The columns that are each a version's answer, though their headers do not say so.

    Flags and numbers may as well be each version's grade, so there it asks.
    """
    chosen = draft.settings.columns
    are_versions = HEADERS in chosen.values()
    others = [name for name in draft.free if not (names_right_answer(name) or is_result(name))][:_MOST_TRIED]
    named = [name for name in others if name in sides or _names_version(name)]
    if draft.grades or (len(named) < 2 and not are_versions):
        return []
    peers = [name for name in others if name in named or (may_be_a_peer(name) and not _is_option(name))]
    truth = right_answer(draft, peers if are_versions else named)
    if truth is None:
        return []

    alike = [name for name in peers if name != truth and _are_alike(draft, name, truth)]
    ever_right = [answers.output for answers in often_equal(draft, list(product(alike, [truth])), _SELDOM)]
    ever_right = [name for name in ever_right if name in named or not words_of(name) & _OF_A_CLASS]
    # Even one that is never right is known by its name, unless that makes it another's remark, as in `gpt4_notes`.
    by_name = [name for name in named if not any(_is_remark(draft, name, own) for own in ever_right)]
    found = [name for name in alike if name in (*ever_right, *by_name)]
    may_be_grades = draft.peek(truth).mostly_numbers and chosen.get("output") != HEADERS
    if len(found) < 2 or (may_be_grades and are_versions):
        return []
    if may_be_grades:
        as_answers = Choice(f"they are answers, and {truth} is the right one", {"output": HEADERS, "expected": truth})
        problem = f"{draft.label}: {listing(found)} may each hold a version's answers, or its grades."
        raise Ambiguous(problem, [as_answers, Choice("they are grades", {"version": HEADERS})])
    return found


def right_answer(draft: Draft, outputs: Collection[str]) -> str | None:
    """The column that could hold the right answer, and that one of `outputs` often gives. Of several, it asks."""
    if "expected" in draft.named:
        truths = _often_given(draft, product(outputs, [draft.named["expected"]]), _OFTEN)
    elif draft.is_open("expected"):
        classes = [name for name in draft.free if words_of(name) & _OF_A_CLASS and not _names_version(name)]
        related = [pair for pair in product(outputs, classes) if _may_be_related(draft, *pair)]
        truths = _often_given(draft, product(outputs, filter(names_right_answer, draft.free)), _OFTEN)
        truths = truths or _often_given(draft, related, _MOSTLY)
    else:
        return None
    if len(truths) > 1:
        choices = [Choice(f"{name} is the right answer", {"expected": name}) for name in truths]
        raise Ambiguous(could_each_be(draft.label, truths, "expected"), choices)
    return next(iter(truths), None)


def name_for_matching(draft: Draft, outputs: Mapping[str, str], expected: str) -> dict[str, str]:
    """Give `expected` its role, and return each version's output as exact match is to see it.

    Numbers are compared by value. If some texts differ from the right one only as b and B do, it asks.
    """
    draft.named["expected"] = expected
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


def _often_given(draft: Draft, pairs: Iterable[tuple[str, str]], least: float) -> list[str]:
    """Of `pairs` of an output and a possible right answer, the right answers that `least` of some output agree with."""
    alike = [pair for pair in pairs if _are_alike(draft, *pair)]
    return list(dict.fromkeys(answers.expected for answers in often_equal(draft, alike, least)))


def _may_be_related(draft: Draft, *headers: str) -> bool:
    """Two flags that are mostly true often agree by chance."""
    if not all(found.all_verdicts for found in draft.sample(headers).values()):
        return True
    flags = ", ".join(f"{draft.parsed(header, 'verdict')}::INTEGER" for header in headers)
    return bool((draft.aggregate(f"corr({flags})", SAMPLE) or 0) >= _CORRELATED)


def _is_remark(draft: Draft, header: str, output: str) -> bool:
    """Whether a column is of the same version as `output`, and has far longer texts."""
    is_of_it = any(map(could_be_a_version, words_of(header) & words_of(output)))
    return is_of_it and draft.peek(header).longest > 2 * draft.peek(output).longest


def _names_version(header: str) -> bool:
    return could_be_a_version(header) and not _is_option(header)


def _is_option(header: str) -> bool:
    return words_of(header) <= _OF_A_QUESTION


def _are_alike(draft: Draft, *headers: str) -> bool:
    """Whether the columns all hold text, all flags, or all other numbers."""
    found = draft.sample(headers).values()
    return len({(own.mostly_numbers, own.mostly_numbers and own.numbers == own.verdicts) for own in found}) == 1
