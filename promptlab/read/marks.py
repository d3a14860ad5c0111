"""Empty columns by which a converted table keeps what its standard headers would hide."""

from collections.abc import Iterable

from promptlab.read.directions import Direction
from promptlab.schema import score_column

PRESUMED = "passed_is_presumed"
"""Says that `passed` was made from a column such as `success`, which may only say that a step worked."""
_PREFIXES: dict[Direction, str] = {"higher": "better_higher_", "lower": "better_lower_", None: "better_unknown_"}


def mark_for(name: str, better: Direction) -> str:
    """The header that says which way the score `name` is better."""
    return _PREFIXES[better] + name


def is_mark(header: str) -> bool:
    return header == PRESUMED or header.startswith(tuple(_PREFIXES.values()))


def marked_directions(headers: Iterable[str]) -> dict[str, Direction]:
    """By each score's column."""
    return {
        score_column(header.removeprefix(prefix)): better
        for header in headers
        for better, prefix in _PREFIXES.items()
        if header.startswith(prefix)
    }
