"""A case's conversations as the explorer holds them. Room goes to what differs, and a long text is stored once."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from promptlab.read.transcripts import Turn, turns_of
from promptlab.write.checksum import checksum

MOST_CONVERSATIONS, LONGEST_TRANSCRIPT = 1500, 5_000_000
"""Those that are read for a page, and the bytes of one."""
MOST_PER_VERSION, MOST_TURNS = 5, 400
"""For one case."""
LONGEST_MESSAGE, LONGEST_RESULT, LONGEST_SHARED_RESULT, SHORTEST_POOLED = 20_000, 4000, 1000, 120
"""Characters."""


def cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}\n[cut at {longest:,} characters]"


class Conversations:
    """Adds them to cases in turn. A long text goes in the `pool` of the first case that has it, and is then a key."""

    def __init__(self) -> None:
        self._sent: set[str] = set()

    def add(self, sides: Sequence[dict[str, Any]], attempts: Sequence[Sequence[dict[str, Any]]]) -> None:
        """`attempts` has each side's rows, in order."""
        chosen = [_chosen(rows) for rows in attempts]
        sides_with = Counter(turn for own in chosen for turn in {turn for _, _, turns in own for turn in turns})
        pool: dict[str, str] = {}

        def stored(turn: Turn) -> list[object]:
            longest = LONGEST_MESSAGE
            if turn.role == "tool":
                longest = LONGEST_SHARED_RESULT if sides_with[turn] > 1 else LONGEST_RESULT
            text = self._pooled(cut(turn.text, longest), pool)
            return [turn.role, text, turn.tool, self._pooled(cut(turn.arguments, LONGEST_MESSAGE), pool), turn.error]

        for side, own, rows in zip(sides, chosen, attempts, strict=True):
            side["conversations"] = [
                {
                    "attempt": number,
                    "verdict": verdict,
                    "turns": list(map(stored, turns[:MOST_TURNS])),
                    "of": len(turns),
                }
                for number, verdict, turns in own
            ]
            side["unshown"] = sum(bool(row["messages"]) for row in rows) - len(own)
        sides[0]["pool"] = pool

    def _pooled(self, text: str, pool: dict[str, str]) -> str | list[str]:
        if len(text) < SHORTEST_POOLED:
            return text
        key = checksum(text)
        if key not in self._sent:
            self._sent.add(key)
            pool[key] = text
        return [key]


def _chosen(rows: Sequence[dict[str, Any]]) -> list[tuple[int, str | None, list[Turn]]]:
    """The attempts to show, each with its number and verdict. The first of each verdict is among them."""
    seen: Counter[str | None] = Counter()
    ranked = []
    for number, row in enumerate(rows, 1):
        if row["messages"]:
            ranked.append((seen[row.get("verdict")], number, row))
            seen[row.get("verdict")] += 1
    kept = sorted(sorted(ranked)[:MOST_PER_VERSION], key=lambda entry: entry[1])
    found = [(number, row.get("verdict"), turns_of(row["messages"])) for _, number, row in kept]
    return [entry for entry in found if entry[2]]
