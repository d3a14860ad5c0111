"""Which two columns hold an answer and the right one, such as `pred` and `gt`. They are those that most often agree."""

import re
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from promptlab.errors import Choice
from promptlab.read import sql
from promptlab.read.draft import Draft
from promptlab.read.matching import matches
from promptlab.read.names import names_expected, names_output, names_whole_answer
from promptlab.read.roles import words_of
from promptlab.schema import normal

_ROLES = ("output", "expected")
_OFTEN, _SELDOM = 0.2, 0.02
_MOST_TRIED = 8
_SHORT = 100
_SPELLING = re.compile(r"\s|^\(|[.)]0*$")


@dataclass(frozen=True)
class Answers:
    output: str
    expected: str

    @property
    def roles(self) -> dict[str, str]:
        return {"output": self.output, "expected": self.expected}

    @property
    def choice(self) -> Choice:
        meaning = f"an attempt passes when {self.output} is exactly {self.expected}"
        return Choice(meaning, {"passed": f"match({self.output},{self.expected})"})

    def match(self, draft: Draft) -> str:
        return matches(draft.parsed(self.output, "text"), draft.parsed(self.expected, "text"))


def named_answers(draft: Draft) -> Answers | None:
    return Answers(*(draft.named[role] for role in _ROLES)) if draft.named.keys() >= set(_ROLES) else None


def agreeing_answers(draft: Draft, any_name: bool) -> list[Answers]:
    """The pairs that are often equal, the most often first. With `any_name`, one of the two may be called anything."""
    outputs, wanted = (_could_be(draft, role) for role in _ROLES)
    outputs += [f"{header}.0" for header in outputs if draft.cells.holds_single_items(header)]
    found = _often_equal(draft, list(product(outputs, wanted)))
    if found or not any_name:
        return found
    sample = draft.sample([*draft.leaves, *outputs])
    short = [header for header, own in sample.items() if own.distinct > 1 and own.longest <= _SHORT][: 4 * _MOST_TRIED]
    pairs = [*product(outputs, [] if "expected" in draft.settled else short)]
    pairs += product([] if "output" in draft.settled else [name for name in short if not names_expected(name)], wanted)
    return _often_equal(draft, pairs)


def is_plainly_matched(draft: Draft, answers: Answers) -> bool:
    """Not if they may be one field of many, or if some differ only in spelling, as 18.0 and 18 or b and B do."""
    headers = answers.output, answers.expected
    if all(normal(header) == role or role in draft.settled for role, header in answers.roles.items()):
        return True
    if answers != named_answers(draft) and not all(map(names_whole_answer, headers)):
        return False
    as_numbers = " = ".join(draft.parsed(header, "number") for header in headers)
    as_words = " = ".join(f"trim({draft.cells[header].word}, '.()')" for header in headers)
    respelled = f"coalesce(({as_numbers} OR {as_words}) AND NOT ({answers.match(draft)}), false)"
    return bool(draft.cells.summarise({0: f"avg(({respelled})::INTEGER)"})[0] < _SELDOM)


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
    return [*named, *actual, *filter(is_named, [*draft.free, *nested])][:_MOST_TRIED]


def _often_equal(draft: Draft, pairs: list[tuple[str, str]]) -> list[Answers]:
    # `predicted_1` is no answer to `true_2`.
    tried = [
        Answers(output, expected)
        for output, expected in dict.fromkeys(pairs)
        if output != expected and len({*filter(str.isdecimal, words_of(output) | words_of(expected))}) < 2
    ]
    headers = list(dict.fromkeys(header for answers in tried for header in answers.roles.values()))
    if not headers:
        return []
    cells = ", ".join(
        f"nullif({sql.trimmed(draft.cells[header].text)}, '') AS t{i}" for i, header in enumerate(headers)
    )
    rows = draft.cells.ask_first(f"SELECT {cells} FROM raw")
    texts = {header: column.to_pylist() for header, column in zip(headers, rows.columns, strict=True)}

    def share(answers: Answers) -> float:
        both = zip(texts[answers.output], texts[answers.expected], strict=True)
        return fmean([_alike(given, wanted) for given, wanted in both if wanted is not None] or [0])

    shares = {answers: share(answers) for answers in tried}
    return sorted((answers for answers in tried if shares[answers] >= _OFTEN), key=lambda answers: -shares[answers])


def _alike(given: str | None, wanted: str) -> bool:
    """As exact match, but for letter case, spaces, and spellings such as 18.0 for 18."""
    return given is not None and _SPELLING.sub("", given.lower()) == _SPELLING.sub("", wanted.lower())
