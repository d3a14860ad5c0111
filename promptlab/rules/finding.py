"""What a rule says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from promptlab.metrics.metric import Metric

Level = Literal["block", "inconclusive", "warn", "pass"]
LEVELS: tuple[Level, ...] = ("block", "inconclusive", "warn", "pass")
"""Worst first."""

STOPPING: tuple[Level, ...] = ("block", "inconclusive")
"""Those at which a candidate does not ship."""


@dataclass(frozen=True)
class Finding:
    """`message` is a plain sentence or two. `cases` has every id that it is about."""

    rule: str
    level: Level
    message: str
    cases: Sequence[str] = ()


Findings = Iterator[Finding]


def subject(metric: Metric, family: str | None) -> str:
    """What a finding is about, as the start of a sentence."""
    if metric.column == "passed":
        return "The whole set" if family is None else f"Family {family}"
    name = f"The {metric.kind}" if metric.name == metric.kind else f"The {metric.name} {metric.kind}"
    if metric.kind == "check":
        name = f"Check {metric.name}"
    return name if family is None else f"{name} in family {family}"
