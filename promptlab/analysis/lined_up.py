"""What a comparison and a ranking share: cases in one order, and the families and groups that they fall into."""

from abc import ABC, abstractmethod
from functools import cached_property

import pandas as pd

from promptlab.metrics.sides import NO_FAMILY, Lineup, group_codes
from promptlab.stats.intervals import Ints
from promptlab.stats.samples import Slices


class LinedUp(ABC):
    @cached_property
    @abstractmethod
    def lineup(self) -> Lineup: ...

    @abstractmethod
    def label(self, column: str) -> pd.Series:
        """A column that describes each case, such as its family."""

    @property
    def ids(self) -> pd.Series:
        return self.lineup.ids

    @cached_property
    def family(self) -> pd.Series:
        return self.label("family").fillna(NO_FAMILY)

    @cached_property
    def groups(self) -> Ints | None:
        return group_codes(self.label("group"))

    @cached_property
    def whole(self) -> Slices:
        return Slices.whole(len(self.ids), self.groups)

    @cached_property
    def families(self) -> Slices | None:
        """None if no case has a family."""
        return None if self.label("family").isna().all() else self.sliced(self.family)

    def sliced(self, labels: pd.Series) -> Slices:
        codes, names = labels.factorize(sort=True)
        return Slices(codes, names.tolist(), self.groups)
