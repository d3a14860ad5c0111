"""A wide table whose grades are words, as in `old_grade` and `new_grade` of good, partial and bad."""

from collections.abc import Collection, Sequence

from promptlab.errors import Ambiguous, Choice
from promptlab.read.categories import by_category, has_partial_credit, split_passing, ways_to_pass
from promptlab.read.draft import Draft
from promptlab.read.names import could_be_a_version
from promptlab.read.roles import mentions, words_of
from promptlab.read.wide_layout import Wide, measures_of
from promptlab.schema import is_grade, kind_of
from promptlab.wording.phrases import listing

_VERDICTS = ("grade", "verdict", "judgement", "judgment")
"""Measures that, in words, are worth a question even beside a score."""


def ask_which_pass(draft: Draft, wide: Wide, sides: Sequence[str]) -> None:
    """Ask about the first measure whose columns hold a judge's categories. One answer settles every version."""
    for measure, headers in _in_words(draft, wide, sides).items():
        ways: dict[str, Choice] = {}
        is_shared = measure and len(headers) > 1 and all(mentions(header, measure) for header in headers)
        for way in ways_to_pass(draft, headers) if is_shared else ():
            _, passing = split_passing("passed", way.columns["passed"], draft.table.headers)
            if passing:
                ways[str(passing).lower()] = by_category(measure, passing.values, passing.all_but)
        if ways:
            nothing = Choice("no attempt passes or fails", {"passed": ""})
            raise Ambiguous(f"{draft.label}: {listing(headers)} hold categories.", [*ways.values(), nothing])


def _in_words(draft: Draft, wide: Wide, sides: Sequence[str]) -> dict[str, Collection[str]]:
    """Measure → headers, for what may be the versions' grades though it is not all numbers or verdicts."""
    if wide.versions:
        graded = [header for own in wide.versions.values() for role, header in own.items() if is_grade(role)]
        worded = {header for header in graded if has_partial_credit(draft, header)}
        measures = measures_of(draft, list(wide.versions))
        if not any(kind_of(grade) == "verdict" for grade in wide.grades) and not draft.has_bare_answers:
            named_so = [own for measure, own in measures.items() if measure in _VERDICTS]
            worded |= {header for own in named_so for header in own.values()}.difference(graded)
        return {measure: own.values() for measure, own in measures.items() if worded.intersection(own.values())}
    if draft.grades:
        return {}
    names = sides or [word for header in draft.free for word in words_of(header) if could_be_a_version(word)]
    return {measure: own.values() for measure, own in measures_of(draft, names).items()}
