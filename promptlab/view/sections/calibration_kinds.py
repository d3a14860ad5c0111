"""What each kind of judge has to put into words and columns, and the cells that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import pandas as pd

from promptlab.judges.calibration import Calibration
from promptlab.stats.exact import significant
from promptlab.view.blocks import Block, Cell, Columns, Grid, Row
from promptlab.wording.numbers import decimal, percent, points, span
from promptlab.wording.phrases import shorten, when

Reasons = Iterator[tuple[str, str]]
"""Pairs of a level and a sentence."""
Show = Callable[[float], str]
BASES = {"all": "labels", "dev": "dev labels", "held_out": "held-out labels"}
PAIRED = {"Differences": "Paired, with Bonett–Price intervals and exact sign-flip tests."}


def figure(value: float) -> str:
    return decimal(value, 2)


def signed(value: float) -> str:
    return decimal(round(value, 2) + 0.0, 2, signed=True)


def rate(row: Row, name: str, show: Show = percent) -> Cell:
    """A share, or whatever else `show` writes, with its interval beside it."""
    lower, upper = row[f"{name}_lower"], row[f"{name}_upper"]
    interval = span(lower, upper) if show is percent else f"{show(lower)} to {show(upper)}"
    return Cell(show(row[name]), aside=when(pd.notna(row[name]) and pd.notna(lower), interval))


def shift(row: Row, name: str) -> Cell:
    """A difference in points, with its interval beside it."""
    return rate(row, name, points)


def marked(row: Row, name: str, test: str = "", show: Show = percent) -> Cell:
    """As `rate`, and saying so where a slice differs from the rest."""
    cell = rate(row, name, show)
    return Cell(f"differs {cell.text}", "warn", cell.aside) if significant(row.get(f"{test or name}_p", 1)) else cell


def tile(figures: Row, name: str, count: str = "", show: Show = percent) -> Cell:
    cell = rate(figures, name, show)
    return Cell(cell.text, aside=f"{count}95% interval {cell.aside}" if cell.aside else "nothing to tell it by")


class Varying(NamedTuple):
    """A figure's column in the table of slices, that of its p-value, and the words that lead up to its range."""

    name: str
    test: str
    words: str


@dataclass(frozen=True)
class KindView(ABC):
    """The parts of a study that depend on the kind of judge."""

    result: Calibration

    gains: ClassVar[tuple[tuple[str, str], ...]]
    """The figures that judges are compared on, each with its heading."""
    mean_name: ClassVar[str] = "pass rate"

    def answer(self) -> tuple[str, str, str]:
        """The first screen's level, word and sentence, were there nothing to warn of."""
        result = self.result
        if result.problem:
            graded = result.overall["missing"] < result.overall["labels"]
            return "inconclusive", "Unusable", self.sentence() if graded else "There is no verdict to measure."
        if result.kind.too_few(result.overall):
            return "inconclusive", "Too few labels", self.sentence()
        return ("note", "Dev only", self.sentence()) if result.basis == "dev" else ("pass", "Usable", self.sentence())

    @abstractmethod
    def sentence(self) -> str:
        """How the judge did."""

    @abstractmethod
    def tiles(self) -> dict[str, Cell]:
        """The first screen's numbers."""

    def counts(self) -> dict[str, Cell]:
        overall, basis = self.result.overall, BASES[self.result.basis].capitalize()
        return {basis: Cell(f"{overall['labels']:,}"), "No verdict": Cell(f"{overall['missing']:,}")}

    @abstractmethod
    def reasons(self) -> Reasons:
        """What the first screen says of the judge's errors."""

    def notes(self) -> list[str]:
        """How to read the first screen."""
        return []

    def methods(self) -> dict[str, str]:
        """The tests that were used, by what they were used for."""
        slices = "Fisher's exact test of each slice against the rest, with Holm's adjustment."
        return {
            "Rates": "Wilson's 95% intervals, widened where labels share a case or group.",
            "Slices": when(len(self.result.slices), slices),
        }

    @abstractmethod
    def columns(self) -> Columns:
        """For any table whose rows are the judge's figures."""

    @abstractmethod
    def agreement(self) -> list[Block]:
        """The section that follows the first screen."""

    @abstractmethod
    def worst_first(self, slices: pd.DataFrame) -> pd.DataFrame:
        """The slices in the order to show them."""

    def slice_chart(self, by: str) -> Block:
        return None

    def run_columns(self) -> Columns:
        """For the table of each version's corrected figure."""
        return {
            ">As judged": lambda row: rate(row, "raw"),
            ">Corrected": lambda row: rate(row, "corrected"),
            ">PPI++": (lambda row: rate(row, "ppi")) if "ppi" in self.result.runs else None,
        }

    def changes(self) -> list[Block]:
        """What follows that table."""
        return []

    def show(self, value: float) -> str:
        """One of the `varying` figures."""
        return percent(value)

    def show_gain(self, value: float) -> str:
        return points(value)

    @abstractmethod
    def varying(self) -> list[Varying]:
        """The figures that slices are compared on."""

    def ranges(self, by: str) -> str:
        """For each figure that differs, its lowest and its highest in the table of slices."""
        slices = self.result.slices
        slices = slices[slices["by"] == by]

        def end(name: str, value: float) -> str:
            first, *others = slices[slices[name] == value].sort_values("labels", ascending=False)["slice"]
            return f"{self.show(value)} ({shorten(first, 40)}{when(others, f' and {len(others):,} more')})"

        return "; ".join(
            f"{words} from {end(name, slices[name].min())} to {end(name, slices[name].max())}"
            for name, test, words in self.varying()
            if significant(slices[test]).any()
        )

    def dev_beside_held_out(self) -> Grid:
        """The headline's figures, above any on the dev labels."""
        overall, dev = self.result.overall, self.result.dev
        parts = {"Held out": overall, "Dev": dev} if dev else {"All": overall}
        table = pd.DataFrame(parts.values()).assign(part=list(parts))
        return Grid.of(table, {"Labels": lambda row: row["part"], **self.columns()})
