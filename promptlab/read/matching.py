"""Exact match, as SQL. How a text was stored does not matter, and JSON is compared as values."""

from promptlab.read import sql
from promptlab.read.objects import same_json
from promptlab.read.values import Cell

_SAME_JSON = sql.function("promptlab_same_json", same_json, texts=2, returns="BOOLEAN")
_MOST_MARKS = 10


def matches(output: str, expected: str) -> str:
    """SQL for whether two texts are the same answer. A blank `expected` gives null."""
    given = f"nfc_normalize(coalesce({sql.trimmed(output)}, ''))"
    wanted = f"nfc_normalize(nullif({sql.trimmed(expected)}, ''))"
    structured = f"(prefix({wanted}, '{{') OR prefix({wanted}, '['))"
    # Most matches need no tidying. Python is called only for texts that could be JSON, and differ.
    return f"""CASE WHEN {output} = {expected} AND {expected} >= '!' THEN true
        WHEN {structured} AND {given} <> {wanted} THEN {_SAME_JSON}({given}, {wanted})
        ELSE {given} = {wanted} END"""


def plainly_matches(output: str, expected: str) -> str:
    """SQL for whether two texts are the same, but for letter case and the marks around them.

    Making text plain is slow, so that is spared where their lengths differ by more than a few marks would explain.
    """
    is_far = f"abs(strlen({output}) - strlen({expected})) > {_MOST_MARKS}"
    return f"""CASE WHEN {output} = {expected} THEN true WHEN {is_far} THEN false
        ELSE coalesce({Cell(output).plain}, '') = {Cell(expected).plain} END"""


def is_among(output: str, accepted: str) -> str:
    """SQL for whether a text is one of a list, as JSON or Python writes it, once all are plain. No list gives null."""
    listed = f"try_cast(try_cast({accepted} AS JSON) AS VARCHAR[]), try_cast({accepted} AS VARCHAR[]), [{accepted}]"
    answers = f"list_transform(coalesce({listed}), lambda item: nullif({Cell('item').plain}, ''))"
    return f"CASE WHEN list_count({answers}) > 0 THEN list_contains({answers}, coalesce({Cell(output).plain}, '')) END"
