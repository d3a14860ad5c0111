"""Which two columns hold an answer and the right one, such as `pred` and `gt`. They are those that most often agree."""

import re
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from promptlab.errors import Choice
from promptlab.read.cells import SAMPLE
from promptlab.read.draft import Draft
from promptlab.read.matching import is_among, matches
from promptlab.read.names import names_expected, names_output, names_whole_answer
from promptlab.read.roles import words_of
from promptlab.schema import normal

_ROLES = ("output", "expected")
OFTEN, SELDOM = 0.2, 0.02
"""Shares of the rows on which an output is the expected answer."""
_MOST_TRIED = 8
_SHORT = 100
_RIGHT = "accepted|acceptable|correct|expected|gold|golden|ground_truth|gt|reference|target|true|valid"
_ACCEPTED = re.compile(f"(({_RIGHT})_)?answers?|({_RIGHT})s?|(answer_)?aliases")


@dataclass(frozen=True)
class Answers:
    output: str
    expected: str

    @property
    def roles(self) -> dict[str, str]:
        return {"output": self.output, "expected": self.expected}

    @property
    def plain(self) -> "Answers":
        return Answers(f"plain({self.output})", f"plain({self.expected})")

    @property
    def as_verdict(self) -> str:
        """What to choose as `passed` for an attempt to pass when the two match."""
        return f"match({self.output},{self.expected})"

    def choices(self, draft: Draft) -> list[Choice]:
        """Exact match and, first, the match that forgives spelling if that would matter."""
        ways = {"ignoring letter case and the marks around it": self.plain} if is_respelled(draft, self) else {}
        ways["exactly"] = self
        return [
            Choice(
                f"an attempt passes when {self.output} is the right answer in {self.expected}, {how}",
                {"passed": own.as_verdict},
            )
            for how, own in ways.items()
        ]

    def match(self, draft: Draft) -> str:
        return matches(draft.parsed(self.output, "text"), draft.parsed(self.expected, "text"))


def named_answers(draft: Draft) -> Answers | None:
    return Answers(*(draft.named[role] for role in _ROLES)) if draft.named.keys() >= set(_ROLES) else None


def agreeing_answers(draft: Draft, any_name: bool) -> list[Answers]:
    """The pairs that are often equal, the most often first. With `any_name`, one of the two may be called anything."""
    outputs, wanted = (_could_be(draft, role) for role in _ROLES)
    for headers in (outputs, wanted) if outputs and wanted else ():
        headers += [f"{header}.0" for header in headers if draft.cells.holds_single_items(header)]
    found = often_equal(draft, list(product(outputs, wanted)))
    if found or not any_name:
        return found
    outputs, wanted = (list(filter(names_whole_answer, headers)) for headers in (outputs, wanted))
    sample = draft.sample([*draft.leaves, *outputs])
    short = [header for header, own in sample.items() if own.distinct > 1 and own.longest <= _SHORT][: 4 * _MOST_TRIED]
    pairs = [*product(outputs, [] if "expected" in draft.settled else [name for name in short if not _is_made(name)])]
    pairs += product([] if "output" in draft.settled else [name for name in short if not names_expected(name)], wanted)
    return often_equal(draft, pairs)


def _is_made(header: str) -> bool:
    """`parsed_value` is taken from an output, and so would always bear it out. `actual` may be the truth."""
    return names_output(header) and not names_expected(header) and "actual" not in words_of(header)


def among_accepted(draft: Draft) -> list[Choice]:
    """The readings in which an output passes by being one of a list of answers, if it often is."""
    others = [name for name in draft.free if draft.is_open("expected") and _names_accepted(name)]
    lists = [name for name in (*draft.headers_of("expected"), *others) if _holds_lists(draft, name)]
    choices = []
    for output, accepted in product(_could_be(draft, "output"), lists):
        if output == accepted:
            continue
        found = is_among(draft.cells[output].text, draft.cells[accepted].text)
        if (draft.aggregate(f"avg(({found})::INTEGER)", SAMPLE) or 0) >= SELDOM:
            meaning = f"an attempt passes when {output} is one of the list in {accepted}"
            choices.append(Choice(meaning, {"passed": f"among({output},{accepted})"}))
    return choices


def _names_accepted(header: str) -> bool:
    """`answers` and `gold_answers` do. `answer_choices` and `incorrect_answers` do not."""
    return bool(_ACCEPTED.fullmatch(normal(header)))


def _holds_lists(draft: Draft, header: str) -> bool:
    """Lists of one item are matched as that item."""
    cell = draft.cells[header].text
    are_lists = draft.aggregate(f"bool_and(prefix({cell}, '[') AND suffix(rtrim({cell}), ']'))", SAMPLE)
    return bool(are_lists) and not draft.cells.holds_single_items(header)


def as_matched(draft: Draft, answers: Answers) -> Answers | None:
    """What to match unasked. Nothing if the answers may be one field of many, or if some differ only as b and B do."""
    headers = answers.output, answers.expected
    if all(normal(header) == role or role in draft.settled for role, header in answers.roles.items()):
        return answers
    if answers != named_answers(draft) and not all(
        names_whole_answer(name.removesuffix(".0").rpartition(".")[2]) for name in headers
    ):
        return None
    if _is_listed_in_vain(draft, answers):
        return None
    if not is_respelled(draft, answers):
        return answers
    return answers.plain if all(found.mostly_numbers for found in draft.sample(headers).values()) else None


def _is_listed_in_vain(draft: Draft, answers: Answers) -> bool:
    """Whether every output is a list, while many expected answers are not and so could never be matched."""
    given, wanted = (f"prefix({draft.cells[header].text}, '[')" for header in (answers.output, answers.expected))
    return bool(draft.aggregate(f"bool_and({given}) AND avg((NOT {wanted})::INTEGER) >= {OFTEN}", SAMPLE))


def is_respelled(draft: Draft, answers: Answers) -> bool:
    differs = f"coalesce(({answers.plain.match(draft)}) AND NOT ({answers.match(draft)}), false)"
    return bool(draft.cells.summarise({0: f"avg(({differs})::INTEGER)"})[0] >= SELDOM)


def texts_to_show(draft: Draft) -> dict[str, str]:
    """Role → header, for an output and an expected answer that decide nothing, where one header's words say so."""
    texts: dict[str, str] = {}
    for role, is_named in zip(_ROLES, (names_output, names_expected), strict=True):
        sample = draft.sample(name for name in draft.free if is_named(name) and draft.is_open(role))
        fitting = [name for name, found in sample.items() if found.filled and not found.all_verdicts]
        fitting = [name for name in fitting if names_whole_answer(name) or not sample[name].all_numbers]
        fitting = [name for name in fitting if name not in texts.values()]
        # A bare `answer` could be either, so it takes only the role that nothing else claims.
        fitting = [name for name in fitting if normal(name) != "answer"] or fitting
        if len(fitting) == 1:
            texts[role] = fitting[0]
    return texts


def _could_be(draft: Draft, role: str) -> list[str]:
    named = [draft.named[role]] if role in draft.named else []
    if role in draft.settled:
        return named
    is_named = names_output if role == "output" else names_expected
    # Beside a prediction, `actual` is the truth.
    actual = [name for name in draft.named.values() if role == "expected" and normal(name) == "actual"]
    nested = [path for path in draft.leaves if path not in draft.free and names_whole_answer(path.rpartition(".")[2])]
    found = [*named, *actual, *filter(is_named, [*draft.free, *nested])]
    if role == "expected" and not found:
        twins = {normal(name).replace("predicted", "actual") for name in draft.free if "predicted" in words_of(name)}
        found = [name for name in draft.free if normal(name) in twins]
    return found[:_MOST_TRIED]


def often_equal(draft: Draft, pairs: list[tuple[str, str]], least: float = OFTEN) -> list[Answers]:
    """Those of `pairs`, each an output and an expected answer, that often agree, the most often first."""
    # `predicted_1` is no answer to `true_2`.
    tried = [
        Answers(output, expected)
        for output, expected in dict.fromkeys(pairs)
        if output != expected and len({*filter(str.isdecimal, words_of(output) | words_of(expected))}) < 2
    ]
    headers = list(dict.fromkeys(header for answers in tried for header in answers.roles.values()))
    if not headers:
        return []
    cells = ", ".join(f"nullif({draft.cells[f'plain({name})'].text}, '') AS t{i}" for i, name in enumerate(headers))
    rows = draft.cells.ask_first(f"SELECT {cells} FROM raw")
    texts = {header: column.to_pylist() for header, column in zip(headers, rows.columns, strict=True)}

    def share(answers: Answers) -> float:
        both = zip(texts[answers.output], texts[answers.expected], strict=True)
        return fmean([given == wanted for given, wanted in both if wanted is not None] or [0])

    def is_swapped(answers: Answers) -> bool:
        """Where either may be the output, it is likelier to be the one with more blanks."""
        has_more_blanks = texts[answers.expected].count(None) > texts[answers.output].count(None)
        return has_more_blanks and Answers(answers.expected, answers.output) in tried

    shares = {answers: share(answers) for answers in tried}
    often = [answers for answers in tried if shares[answers] >= least]
    return sorted(often, key=lambda answers: (is_swapped(answers), -shares[answers]))
