"""The one error that promptlab raises on purpose, and the wording that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the place, what was found and what to do."""


def listing(items: Iterable[object], limit: int = 8) -> str:
    """The first `limit` items, then how many more there are."""
    names = list(items)
    shown = ", ".join(shorten(str(name)) for name in names[:limit])
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown


def shorten(text: str, limit: int = 80) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """A count with its noun: "1 case", "1,200 cases"."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def when(condition: object, text: str) -> str:
    """An optional part of a sentence."""
    return text if condition else ""


def unknown(kind: str, name: str, known: Iterable[str], where: str) -> InputError:
    """The error for a name that `where` lacks, with the nearest name that it has."""
    names = list(known)
    near = get_close_matches(name, names[:5000], n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    choices = f"Use one of: {listing(names, 20)}." if names else "It has none."
    return InputError(f"{where} has no {kind} {name!r}.{hint} {choices}")
