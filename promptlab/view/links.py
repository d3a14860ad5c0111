"""Text that leads to cases. A number and the cases behind it come from one mask, so the two cannot disagree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from promptlab.stats.intervals import Flags


@dataclass(frozen=True)
class Pick:
    """Some cases, which the explorer lists when they are asked for."""

    label: str
    """What the explorer and the page's address call them."""
    members: Callable[[], Flags]
    """A flag for each case. Only HTML asks for these, so that text costs nothing."""
    table: str
    """Which table of cases the flags are for, since a page can have several explorers."""
    first: Sequence[str] = ()
    """What the explorer should put first: the cases that fell furthest on a score, or the outputs of some versions."""


@dataclass(frozen=True)
class Link:
    """`to` is some cases, or one case's id."""

    text: str
    to: Pick | str


class Linked(str):
    """Plain text, and the `parts` that HTML shows in its place."""

    parts: Sequence[str | Link]

    def __new__(cls, *parts: str | Link, plain: str | None = None) -> Self:
        flat = [inner for part in parts for inner in (part.parts if isinstance(part, Linked) else [part])]
        joined = "".join(part.text if isinstance(part, Link) else part for part in flat)
        made = super().__new__(cls, joined if plain is None else plain)
        made.parts = flat
        return made
