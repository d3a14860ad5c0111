"""A wide table that holds each version's answer beside the right one, as in `label`, `gpt4` and `llama`."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import permutations, product

from promptlab.errors import Ambiguous, Choice
from promptlab.read.answers import OFTEN, SELDOM, Answers, is_respelled, often_equal
from promptlab.read.cells import SAMPLE
from promptlab.read.directions import vocabulary
from promptlab.read.draft import Draft
from promptlab.read.names import (
    ATTEMPTS,
    could_be_a_version,
    is_result,
    names_expected,
    names_truth,
    names_whole_answer,
)
from promptlab.read.roles import HEADERS, PLAIN, could_each_be, words_of
from promptlab.read.wide_peers import may_be_a_peer
from promptlab.schema import normal
from promptlab.wording.phrases import listing

_OPTION = re.compile(r"[a-e]|(op|opt|option|choice)_?([a-j]|\d+)")
"""A multiple-choice question's options, each of which is now and then the right answer."""
_OF_A_CLASS = vocabulary("is has class y actual human")
"""Words of a column that may be the right answer, as `is_spam` may, if some version mostly gives it."""
_MOSTLY = 0.7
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
    peers = [name for name in others if name in named or _may_name_version(name)]
    truth = right_answer(draft, peers if are_versions else named)
    if truth is None:
        return []

    found = _answering(draft, [name for name in peers if name != truth], named, truth)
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
        truths = _often_given(draft, product(outputs, [draft.named["expected"]]), OFTEN)
    elif draft.is_open("expected"):
        classes = [name for name in draft.free if words_of(name) & _OF_A_CLASS and not _names_version(name)]
        related = (pair for pair in product(outputs, classes) if _may_be_related(draft, *pair))
        truths = _often_given(draft, product(outputs, filter(names_right_answer, draft.free)), OFTEN)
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


def _answering(draft: Draft, headers: Sequence[str], named: Collection[str], truth: str) -> list[str]:
    """Those of `headers` that give answers to what `truth` answers. Some are `named` like versions."""
    pairs = [(name, truth) for name in headers if name in named or _are_alike(draft, name, truth)]
    ever_right = {answers.output for answers in often_equal(draft, pairs, SELDOM)}
    copies = {answers.output for answers in often_equal(draft, pairs, 1)}
    versions = {word for name in ever_right for word in words_of(name) if could_be_a_version(word)}

    def answers(name: str) -> bool:
        if name not in named:
            return name in ever_right - copies and not words_of(name) & _OF_A_CLASS
        # One that is never right may be a weak version, or another's remark, as `gpt4_notes` is.
        return name in ever_right or (_are_alike(draft, name, truth) and not words_of(name) & versions)

    found = list(filter(answers, headers))
    return _without_measures(found) if draft.peek(truth).mostly_numbers else found


def _without_measures(headers: Sequence[str]) -> list[str]:
    """Beside `old` and `new`, `old_safe` and `new_safe` are a measure, though a flag often equals any other."""
    added = {
        longer: frozenset(words_of(longer) - words_of(shorter))
        for shorter, longer in permutations(headers, 2)
        if words_of(shorter) < words_of(longer)
    }
    times = Counter(added.values())
    return [name for name in headers if name not in added or times[added[name]] == 1]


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


def _names_version(header: str) -> bool:
    return could_be_a_version(header) and not _OPTION.fullmatch(normal(header))


def _may_name_version(header: str) -> bool:
    is_about_case = _OPTION.fullmatch(normal(header)) or words_of(header) & {"fold", "split", "n", "num", "count"}
    return may_be_a_peer(header) and not (is_about_case or words_of(re.sub(r"\d", "", header)) & ATTEMPTS)


def _are_alike(draft: Draft, *headers: str) -> bool:
    """Whether the columns all hold text, all flags, or all other numbers."""
    found = draft.sample(headers).values()
    return len({(own.mostly_numbers, own.mostly_numbers and own.numbers == own.verdicts) for own in found}) == 1
