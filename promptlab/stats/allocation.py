"""Choosing a stratified share of units that may hold several cases each."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Unit:
    key: str
    strata: list[str]
    """The stratum of each of its cases."""
    held: bool | None = None
    """Where it must be; None if it is free."""


def nearest(cases: float) -> int:
    """A half rounds up, even where floating point leaves it a hair short."""
    return int(cases + 0.5 + 1e-9)


def allocate(units: Sequence[Unit], share: float, seed: int) -> set[str]:
    """The keys to hold out. The order of `units` does not matter, as they are ranked by a seeded hash.

    In order of priority: each stratum is on both sides, the total is exact, each stratum has its share.
    """

    def rank(key: str) -> bytes:
        return hashlib.sha256(f"{seed}/{key}".encode()).digest()

    sizes = Counter(stratum for unit in units for stratum in unit.strata)
    held = Counter(stratum for unit in units if unit.held for stratum in unit.strata)
    free = sorted((unit for unit in units if unit.held is None), key=lambda unit: rank(unit.key))
    room = Counter(stratum for unit in free for stratum in unit.strata)
    total = sizes.total() - nearest(sizes.total() * (1 - share))
    quota = _quotas({s: sizes[s] for s in sorted(sizes, key=rank)}, held, room, share, total)
    chosen = {unit.key for unit in units if unit.held}

    def steps(unit: Unit) -> dict[str, int]:
        return {s: -n if unit.key in chosen else n for s, n in Counter(unit.strata).items()}

    def cost(unit: Unit) -> tuple[int, int]:
        """What moving it across adds: strata left on one side, and squared distance from the quotas."""
        one_sided = distance = 0
        for s, step in steps(unit).items():
            one_sided += (held[s] + step in (0, sizes[s])) - (held[s] in (0, sizes[s]))
            distance += step * (step + 2 * (held[s] - quota[s]))
        return one_sided, distance

    def move(unit: Unit) -> None:
        held.update(steps(unit))
        chosen.symmetric_difference_update([unit.key])

    if all(len(unit.strata) == 1 for unit in free):
        for unit in free:
            if held[unit.strata[0]] < quota[unit.strata[0]]:
                held[unit.strata[0]] += 1
                chosen.add(unit.key)
        return chosen
    for unit in free * 2:
        if cost(unit) < (0, 0):
            move(unit)
    while gap := total - held.total():
        # The cheapest unit of each size on each side; one of them, or a swap of two, may close the gap.
        ranked = sorted((unit for unit in free if cost(unit)[0] <= 0), key=cost, reverse=True)
        best = {sum(steps(unit).values()): unit for unit in ranked}
        moves = [(size,) for size in best] + [(a, b) for a in best for b in best if a < 0 < b]
        sizes_moved = min(moves, key=lambda m: (abs(gap - sum(m)), len(m), m), default=())
        if abs(gap - sum(sizes_moved)) >= abs(gap):
            break
        for size in sizes_moved:
            move(best[size])
    return chosen


def _quotas(sizes: dict[str, int], held: Counter[str], room: Counter[str], share: float, total: int) -> dict[str, int]:
    """Cases to hold out in each stratum: the least it must have, then one at a time to the furthest behind."""
    quota = {s: max(held[s], min(size > 1, room[s])) for s, size in sizes.items()}
    most = {s: min(held[s] + room[s], max(size - 1, 1)) for s, size in sizes.items()}
    behind = [
        (quota[s] - share * size, order, s) for order, (s, size) in enumerate(sizes.items()) if quota[s] < most[s]
    ]
    heapq.heapify(behind)
    for _ in range(total - sum(quota.values())):
        if behind:
            gap, order, s = heapq.heappop(behind)
            quota[s] += 1
            if quota[s] < most[s]:
                heapq.heappush(behind, (gap + 1, order, s))
    return quota
