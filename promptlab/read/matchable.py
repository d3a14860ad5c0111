"""Whether exact match can grade a log. It cannot grade prose, such as a chain of thought that ends in the answer."""

from collections.abc import Sequence

from promptlab.errors import Ambiguous, Choice
from promptlab.read import sql
from promptlab.read.answers import OFTEN
from promptlab.read.grading import EXACT_MATCH
from promptlab.read.part import Part
from promptlab.read.selecting import select
from promptlab.schema import is_grade

_EXPECTED = sql.trimmed("expected")
_IS_PROSE = rf"regexp_matches(output, '(\S+\s+){{8}}') AND NOT regexp_matches({_EXPECTED}, '^[\[{{]')"
_HAS_ANSWER = f"length(output) > length({_EXPECTED}) + 8 AND contains(lower(output), lower({_EXPECTED}))"


def is_matchable(parts: Sequence[Part]) -> bool:
    """Whether some version answers in the form of the expected answers. It asks if others wrap theirs in more words."""
    parts = [part for part in parts if {"output", "expected"} <= set(part.columns) and not part.first.native]
    parts = [part for part in parts if not any(map(is_grade, set(part.columns) - part.roles.inferred.keys()))]
    if not parts or all("passed" in part.draft.settled for part in parts):
        return True
    # An output that is the answer itself is spared the slow searches.
    searches = {"prose": _IS_PROSE, "wrapped": _HAS_ANSWER}
    tests = {name: f"CASE WHEN output = expected THEN false ELSE {test} END" for name, test in searches.items()}
    tests["matched"] = EXACT_MATCH
    shares = {name: f"coalesce(avg(({test})::INTEGER), 0)" for name, test in tests.items()}
    versions = select(parts, f"SELECT version, {sql.aliased(shares)} FROM obs GROUP BY ALL ORDER BY ALL").to_pylist()
    wordy = [row for row in versions if row["matched"] < OFTEN and max(row["prose"], row["wrapped"]) >= 0.5]
    wrapping = [row["version"] for row in versions if row["wrapped"] >= max(OFTEN, row["matched"])]
    if wrapping and len(wordy) < len(versions):
        raise Ambiguous(
            f"The outputs of {wrapping[0]!r} often have the answer among other words, which exact match fails.",
            [Choice("those attempts fail", {"passed": ""}), Choice("no attempt passes or fails", {"expected": ""})],
        )
    # A number that was only inferred may be the grade, if no output ever matches.
    has_numbers = any(part.roles.inferred for part in parts)
    return len(wordy) < len(versions) and (any(row["matched"] for row in versions) or not has_numbers)
