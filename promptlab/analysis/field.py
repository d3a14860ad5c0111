"""Any number of versions, lined up case by case on one metric. A ranking and a history are both made from this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from promptlab.analysis.pairs import Pair
from promptlab.metrics.metric import Metric
from promptlab.metrics.sides import NO_FAMILY, Lineup, Side
from promptlab.metrics.sums import Sums
from promptlab.policy import Policy
from promptlab.read.log import Log


@dataclass(frozen=True, eq=False)
class Field:
    """Every array here has one entry for each of `ids`."""

    sums: Sums
    versions: Sequence[str]
    metric: Metric
    policy: Policy
    log: Log | None = None
    """The rows that the door let out. Accepted releases have none."""

    @cached_property
    def lineup(self) -> Lineup:
        return Lineup(self.sums, self.versions)

    @property
    def ids(self) -> pd.Series:
        return self.lineup.ids

    @cached_property
    def sides(self) -> dict[str, Side]:
        return {version: self.lineup.side(version, self.policy) for version in self.versions}

    @cached_property
    def alone(self) -> dict[str, Pair]:
        """Each version against nothing: its values are `after`, and its states `states[1]`."""
        nobody = self.lineup.side(None, self.policy)
        return {version: Pair(self.metric, nobody, side) for version, side in self.sides.items()}

    def label(self, column: str) -> pd.Series:
        """Each case's label in the last version that gives it one."""
        first, *later = self.sides.values()
        found = first.label(column)
        for side in later:
            found = side.label(column).fillna(found)
        return found

    @cached_property
    def family(self) -> pd.Series:
        return self.label("family").fillna(NO_FAMILY)
