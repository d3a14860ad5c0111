"""What versions lack, and what a ranking does about it. Missing evidence never wins."""

from dataclasses import dataclass

import numpy as np

from promptlab.analysis.scoreboard import Scoreboard
from promptlab.errors import InputError
from promptlab.stats.intervals import Flags, Floats

TOLERATED = 0.05
"""The share of the evidence that a version may lack, where that has not lifted it past another."""
NEGLIGIBLE = 0.01
"""The share of the scale by which the missing evidence may have flattered such a version."""


@dataclass(frozen=True)
class Gaps:
    ranked: list[str]
    """The versions with enough cases to be ranked."""
    common: Flags
    """The cases that all of those have a value for."""
    usual: Flags
    """The cases that at least half of them have one for, and that each is therefore expected to."""


def gaps_in(board: Scoreboard) -> Gaps:
    """A version with under half the cases of a typical one is not ranked, since it would take the rest from all."""
    counts = {version: int(board.scored(version).sum()) for version in board.versions}
    present = sorted(count for count in counts.values() if count)
    if not present:
        raise InputError(f"No attempt has a value for {board.metric.name}, so there is nothing to rank.")
    ranked = [version for version in board.versions if 2 * counts[version] >= present[len(present) // 2]]
    while True:
        scored = np.array([board.scored(version) for version in ranked])
        common = np.asarray(scored.all(axis=0))
        if common.any():
            return Gaps(ranked, common, 2 * scored.sum(axis=0) >= len(ranked))
        overlap = scored @ scored.sum(axis=0)
        del ranked[int(overlap.argmin())]


def scored_share(board: Scoreboard, version: str) -> Floats:
    """The share of each case's attempts that have a value; 0 where the version lacks the case."""
    return np.asarray(board.values(version).count / np.maximum(board.sides[version]["attempts"], 1))


def in_doubt(board: Scoreboard, gaps: Gaps, estimates: dict[str, float]) -> list[str]:
    """The ranked versions that may owe their place to what they lack.

    Each missing attempt is taken for the worst. A version is in doubt if it lacks more than the one that then leads,
    and either was level with or ahead of that one before, falls further behind it than is `NEGLIGIBLE`, or lacks
    more than is `TOLERATED`.
    """
    sign, cases = board.metric.sign, gaps.usual
    gains = np.array([sign * board.values(version).mean[cases] for version in gaps.ranked])
    shares = np.array([scored_share(board, version)[cases] for version in gaps.ranked])
    worst = sign * board.metric.ends[0] if board.metric.scale else np.nanmin(gains)
    floor = (shares * np.nan_to_num(gains) + (1 - shares) * worst).mean(axis=1).round(12)
    coverage = shares.mean(axis=1).round(12)
    surest = np.lexsort((coverage, floor))[-1]
    shown = np.array([sign * estimates[version] for version in gaps.ranked]).round(12)
    shortfall = coverage[surest] - coverage
    flattery = (shown - shown[surest]) - (floor - floor[surest])
    width = board.metric.width if board.metric.scale else np.nanmax(gains) - worst
    doubted = (shortfall > 0) & ((shown >= shown[surest]) | (flattery > NEGLIGIBLE * width) | (shortfall > TOLERATED))
    return [version for version, doubt in zip(gaps.ranked, doubted, strict=True) if doubt]
