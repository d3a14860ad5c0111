"""Exact match, as SQL. How a text was stored does not matter, and JSON is compared as values."""

from promptlab.read import sql
from promptlab.read.objects import same_json

_SAME_JSON = sql.function("promptlab_same_json", same_json, texts=2, returns="BOOLEAN")


def answer(cell: str) -> str:
    """SQL for a text as it is compared. pandas writes 11 as `11.0` in a column that has blanks."""
    text = sql.trimmed(cell)
    whole = rf"regexp_replace({text}, '^(-?(0|[1-9]\d*))\.0$', '\1')"
    return f"CASE WHEN contains({cell}, '.0') THEN {whole} ELSE {text} END"


def matches(output: str, expected: str) -> str:
    """SQL for whether two texts are the same answer. A blank `expected` gives null."""
    given = f"nfc_normalize(coalesce({answer(output)}, ''))"
    wanted = f"nfc_normalize(nullif({answer(expected)}, ''))"
    structured = f"(prefix({wanted}, '{{') OR prefix({wanted}, '['))"
    # Python is called only for those that could be JSON and differ as text.
    return f"""CASE WHEN {structured} AND {given} <> {wanted} THEN {_SAME_JSON}({given}, {wanted})
        ELSE {given} = {wanted} END"""
