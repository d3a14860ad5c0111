"""Long names made short together, so that each keeps the words that tell it from the others."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count

_LONGEST_WORD = 16
_Tree = dict[str, "_Tree"]


def short_names(names: Iterable[str], limit: int) -> dict[str, str]:
    """Each name → one line of at most `limit` characters, which is 8 or more. No two names get the same line.

    A name that fits is kept. Any other loses first what it shares with the rest, wherever in it that is.
    Names that would still look alike, such as two that differ only in white space, are numbered.
    """
    lines = {name: " ".join(name.split()) for name in names}
    word = re.compile(rf"[\W_]{{0,2}}[^\W_]{{1,{min(_LONGEST_WORD, limit - 5)}}}[\])?]?|.")
    words = {name: word.findall(line) for name, line in lines.items()}
    uses = Counter(word for own in words.values() for word in set(own))
    shared = {word for word, names_with_it in uses.items() if names_with_it > len(words) / 2}
    # An id often ends in its number, which tells it from others that are not among these.
    ends_differ = len({own[-1] for name, own in words.items() if len(lines[name]) > limit}) > 1
    forks = dict(_forks(words))
    if ends_differ:
        forks = {name: [len(words[name]) - 1, *places] for name, places in forks.items()}
    short = {
        name: lines[name] if len(lines[name]) <= limit else _elided(words[name], forks[name], shared, limit)
        for name in lines
    }
    return _numbered(short, limit)


def _forks(words: dict[str, list[str]]) -> Iterator[tuple[str, list[int]]]:
    """Each name, and the places at which it parts from another that began the same."""
    root: _Tree = {}
    paths: dict[str, list[_Tree]] = {}
    for name, own in words.items():
        paths[name] = path = [root]
        for word in [*own, ""]:
            path.append(path[-1].setdefault(word, {}))
    for name, path in paths.items():
        last = len(words[name]) - 1
        yield name, [min(place, last) for place, branches in enumerate(path) if len(branches) > 1]


def _elided(words: list[str], forks: list[int], shared: set[str], limit: int) -> str:
    """The words at the forks, the last fork first, and then as many as fit of those beside them and at the ends."""
    kept: set[int] = set()
    for place in reversed(forks):
        if len(_joined(words, kept | {place})) <= limit:
            kept.add(place)
    anchors = kept | {0}
    # In a name that is mostly a pattern, each word of its own counts. In any other, such words would be scraps.
    own = {place for place, word in enumerate(words) if word not in shared}
    starts = {0, len(words) - 1} | (own if len(own) <= min(len(words) / 2, limit) else set())

    def rank(place: int) -> tuple[bool, int, int]:
        return words[place] in shared, min(abs(place - anchor) for anchor in anchors), place

    while True:
        beside = starts | {place + step for place in kept for step in (-1, 1)}
        free = [place for place in beside - kept if 0 <= place < len(words)]
        fitting = [place for place in free if len(_joined(words, kept | {place})) <= limit]
        if not fitting:
            return _joined(words, kept)
        kept.add(min(fitting, key=rank))


def _joined(words: list[str], kept: set[int]) -> str:
    """The kept words, with an ellipsis for each gap."""
    parts = [
        words[place] if place == 0 or place - 1 in kept else "…" + words[place].lstrip(" _-/.:")
        for place in sorted(kept)
    ]
    return "".join(parts) + ("" if len(words) - 1 in kept else "…")


def _numbered(short: dict[str, str], limit: int) -> dict[str, str]:
    """A name that is shown as it is keeps its line. Any other that would repeat a line gets a number."""
    taken = {line for name, line in short.items() if line == name}
    numbers: dict[str, Iterator[int]] = {}
    distinct = {}
    for name, line in short.items():
        label = line
        while line != name and label in taken:
            number = f" ({next(numbers.setdefault(line, count(2)))})"
            room = limit - len(number)
            label = (line if len(line) <= room else line[: room - 1] + "…") + number
        taken.add(label)
        distinct[name] = label
    return distinct
