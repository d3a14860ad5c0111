"""The pieces of a sentence that messages share."""

import re
from collections.abc import Iterable, Sequence

from promptlab.wording.names import short_names

MOST_NAMED, LONGEST_NAME = 8, 80
_COMPARED, _LONGEST_LISTED = 20, 44


def named(items: Sequence[object], count: int = _COMPARED) -> list[str]:
    """The first few items as a list shows them. Long ones keep the parts in which they differ, or else their ends."""
    names = [str(item) for item in items[: max(count, _COMPARED)]]
    if max(map(len, names), default=0) <= LONGEST_NAME:
        return [shorten(name) for name in names[:count]]
    if len(names) == 1:
        end = re.sub(r"^[^\s/:.]{0,20}[\s/:.]+", "", names[0][21 - LONGEST_NAME :])
        return [shorten(f"{names[0][:20]}…{end}")]
    short = short_names([name[:2000] for name in names], _LONGEST_LISTED)
    return [short[name[:2000]] for name in names[:count]]


def listing(items: Iterable[object], limit: int = MOST_NAMED) -> str:
    """The first `limit` items, then how many more there are."""
    names = list(items)
    shown = ", ".join(named(names, limit))
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown


def and_listing(items: Iterable[object], limit: int = 4) -> str:
    """As `listing`, with "and" before the last."""
    names = list(items)
    if not 1 < len(names) <= limit:
        return listing(names, limit)
    *first, last = named(names)
    return f"{', '.join(first)} and {last}"


def shorten(text: str, limit: int = LONGEST_NAME) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """A count with its noun: "1 case", "1,200 cases"."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def naturally(name: str) -> list[str]:
    """A key to sort by, so that v10 follows v9."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def when(condition: object, text: str) -> str:
    """An optional part of a sentence."""
    return text if condition else ""
