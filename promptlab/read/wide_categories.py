"""A wide table whose grades are words, as in `old_grade` and `new_grade` of good, partial and bad."""

from collections.abc import Collection, Mapping

from promptlab.errors import Ambiguous, Choice
from promptlab.read.categories import by_category, split_passing, ways_to_pass
from promptlab.read.draft import Draft
from promptlab.read.roles import mentions
from promptlab.wording.phrases import listing


def ask_which_pass(draft: Draft, measures: Mapping[str, Collection[str]]) -> None:
    """Ask about the first of `measures` whose columns hold a judge's categories. One answer settles every version."""
    for measure, headers in measures.items():
        ways: dict[str, Choice] = {}
        is_shared = measure and len(headers) > 1 and all(mentions(header, measure) for header in headers)
        for way in ways_to_pass(draft, headers) if is_shared else ():
            _, passing = split_passing("passed", way.columns["passed"], draft.table.headers)
            if passing:
                ways[str(passing).lower()] = by_category(measure, passing.values, passing.all_but)
        if ways:
            nothing = Choice("no attempt passes or fails", {"passed": ""})
            raise Ambiguous(f"{draft.label}: {listing(headers)} hold categories.", [*ways.values(), nothing])
