"""Which column holds the verdict. A loose name takes that role only if its values fit and nothing competes."""

from collections.abc import Iterator, Sequence

from promptlab.errors import Ambiguous, Choice
from promptlab.read.categories import as_verdict, has_partial_credit, ways_to_pass
from promptlab.read.directions import known_direction, names_grade, names_success
from promptlab.read.draft import Draft
from promptlab.read.roles import could_each_be, hinted
from promptlab.schema import CHECK, is_grade, normal, score_column

_OF_THE_CALL = ("success", "ok", "result", "outcome")
"""Names that may only say that the call worked."""
_IN_ITS_PLACE = {"result": "output", "outcome": "output", "verdict": "output", "correct": "expected"}
"""Names that may be those of an answer, and which of the two."""
_MOST_SPELLINGS = 6
_OTHER_SIDE = {"output": "expected", "expected": "output"}


def verdict_column(draft: Draft, claimants: Sequence[str]) -> str | None:
    """The one of `claimants` that is the verdict, else the only other column that could be one, else None."""
    partial = [header for header in claimants if has_partial_credit(draft, header)]
    choices = ways_to_pass(draft, partial) if partial == list(claimants) else []
    if choices:
        raise Ambiguous(f"{draft.label}: {partial[0]!r} has a category between pass and fail.", choices)
    if [normal(header) for header in claimants] == ["passed"]:
        _ask_about_counts(draft, claimants[0])
        return claimants[0]
    shares = [header for header in claimants if _is_share(draft, header)]
    if shares and draft.is_open("score"):
        draft.named["score"] = shares[0]
    claimants = [header for header in claimants if header not in draft.named.values()]
    fitting = [header for header in claimants if _fits(draft, header)]
    if not fitting and not _has_verdicts(draft):
        fitting = [header for header, found in draft.sample(hinted("passed", draft.free)).items() if found.all_verdicts]
    if not fitting:
        return _unfitting(draft, claimants[0]) if claimants and not any(map(is_grade, draft.named)) else None

    header, *others = fitting
    found = draft.sample([header])[header]
    if found.distinct > _MOST_SPELLINGS and not found.all_verdicts and _has_other_grade(draft):
        problem = f"{draft.label}: {header!r} holds many words besides pass and fail."
        raise Ambiguous(problem, [Choice("the other columns hold the grades", {"passed": ""})])
    choices = [] if found.all_verdicts or others else ways_to_pass(draft, [header])
    if choices:
        raise Ambiguous(f"{draft.label}: {header!r} has other values than pass and fail.", choices)
    if any(_disagree(draft, header, other) for other in others):
        raise Ambiguous(could_each_be(draft.label, fitting, "passed"), [as_verdict(name) for name in fitting])
    rivals = list(_rivals(draft, header, is_hint=header not in claimants))
    if rivals:
        problem = f"{draft.label}: {header!r} could be the verdict, and the other columns allow another reading."
        raise Ambiguous(problem, [*rivals, as_verdict(header)])
    draft.set_aside.update(others)
    return header


def _ask_about_counts(draft: Draft, header: str) -> None:
    """A `passed` that holds other numbers than 0 and 1 may count an attempt's tests, beside the real verdict."""
    found = draft.sample([header])[header]
    if found.all_numbers and not found.all_verdicts:
        others = [name for name, own in draft.sample(draft.free).items() if 2 * own.pass_words > own.filled]
        if others:
            raise Ambiguous(f"{draft.label}: {header!r} holds counts, and not verdicts.", list(map(as_verdict, others)))


def _has_verdicts(draft: Draft) -> bool:
    """Whether checks, or a score of 0 or 1, already say which attempts pass."""
    score = draft.named.get("score")
    has_checks = any(role.startswith(CHECK) for role in draft.named)
    return has_checks or bool(score and draft.sample([score])[score].all_verdicts)


def _is_share(draft: Draft, header: str) -> bool:
    """Whether a column such as `correct` gives partial credit, from 0 to 1."""
    found = draft.sample([header])[header]
    return names_success(header) and found.all_numbers and found.fractions > 0 and (found.least, found.most) == (0, 1)


def _fits(draft: Draft, header: str) -> bool:
    """Most of its cells are verdicts, or some plainly are. The rest are then faults to report."""
    found = draft.sample([header])[header]
    return 2 * found.verdicts > found.filled or found.pass_words > 0 or not found.filled


def _unfitting(draft: Draft, header: str) -> str | None:
    """Ask what a loose name holds, if not verdicts. Where nothing else would work, its cells are reported as faults."""
    if any(found.all_verdicts and names_success(name) for name, found in draft.sample(draft.free).items()):
        return None
    if not draft.sample([header])[header].mostly_numbers and _has_other_grade(draft):
        if _IN_ITS_PLACE.get(normal(header)) == "output" and draft.is_open("output") and _is_free_text(draft, header):
            draft.named["output"] = header
        return None
    choices = []
    role = _as_answer(draft, header)
    if role:
        choices.append(_matched(role, header))
    if draft.sample([header])[header].all_numbers:
        choices.append(Choice(f"{header} is a score", {"score": header}))
    choices += ways_to_pass(draft, [header])
    if choices:
        raise Ambiguous(f"{draft.label}: {header!r} does not hold verdicts.", choices)
    return header


def _has_other_grade(draft: Draft) -> bool:
    named_so = [*filter(names_grade, draft.free), *draft.nested_grades]
    return any(found.all_numbers for found in draft.sample(named_so).values())


def _is_free_text(draft: Draft, header: str) -> bool:
    found = draft.sample([header])[header]
    return 2 * found.distinct > found.filled


def _rivals(draft: Draft, header: str, is_hint: bool) -> Iterator[Choice]:
    """The other readings of a table whose `header` does hold verdicts."""
    role = _as_answer(draft, header)
    if role and _same_vocabulary(draft, header, draft.named[_OTHER_SIDE[role]]):
        yield _matched(role, header)
    if not is_hint and normal(header) not in _OF_THE_CALL:
        return
    verdict = draft.parsed(header, "verdict")
    for other, found in draft.sample(draft.free).items():
        unjudged = found.all_numbers and not found.all_verdicts and names_grade(other) and not known_direction(other)
        if unjudged and draft.is_open(score_column(other)) and not draft.any_row(f"NOT {verdict}"):
            yield Choice(f"{other} is the grade", {score_column(other): other})
        is_grade_too = found.pass_words == found.filled or (names_grade(other) and not is_hint)
        if other == header or known_direction(other) == "lower" or not (found.all_verdicts and is_grade_too):
            continue
        # A column that passes everything says only that the call worked. One that fails some is a verdict itself.
        if _disagree(draft, header, other) and (found.pass_words or not draft.any_row(f"NOT {verdict}")):
            yield as_verdict(other)
    score = draft.named.get("score")
    passes_a_zero = score and draft.any_row(f"{verdict} AND {draft.parsed(score, 'score')} = 0")
    if score and passes_a_zero and (draft.whole([score])[score].all_verdicts or not draft.any_row(f"NOT {verdict}")):
        yield Choice(f"{score} is the grade", {"passed": ""})


def _as_answer(draft: Draft, header: str) -> str | None:
    """The answer that `header` could be: the one that the table lacks, if it has the other."""
    role = _IN_ITS_PLACE.get(normal(header))
    return role if role and draft.is_open(role) and _OTHER_SIDE[role] in draft.named else None


def _same_vocabulary(draft: Draft, header: str, answer: str) -> bool:
    """Whether the answers are themselves words such as yes and no, and the same ones as `header` uses."""
    if not draft.whole([answer])[answer].all_verdicts:
        return False
    return draft.any_row(f"{draft.cells[header].word} IN (SELECT {draft.cells[answer].word} FROM raw)")


def _disagree(draft: Draft, one: str, other: str) -> bool:
    return draft.any_row(f"{draft.parsed(one, 'verdict')} IS DISTINCT FROM {draft.parsed(other, 'verdict')}")


def _matched(role: str, header: str) -> Choice:
    return Choice(f"{header} is the {role.replace('ed', 'ed answer')}, and exact match decides", {role: header})
