"""What a kind of judge has to say for itself. Joining, sealing, slices and the people's ceiling are written once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from promptlab.judges.figures import Difference, Figures, bounded
from promptlab.read.recognise import read_column
from promptlab.read.roles import column_named
from promptlab.schema import BLANK_WORDS, UNSCORED_WORDS
from promptlab.stats.exact import holm, significant
from promptlab.stats.powered import FEWEST_LABELS

Sample = Literal["blind", "random", "picked"]
"""How the labelled outputs were chosen: blind to the verdict, at random from the run, or by the verdict."""
SAMPLE = "label:sample"
"""The column of `rows` that has each label's `Sample`."""
VERSION_LIKE = ("version", "model")
"""The columns of `rows` that say who wrote an output."""

Gains = dict[str, Difference]
"""How much better one judge does than another, by the name of the figure."""

KindName = Literal["binary", "rating", "class", "pairwise"]
NO_GRADE = (*BLANK_WORDS, *UNSCORED_WORDS)
NO_VERDICTS = "The judge has no verdict on any labelled output. Grade them, or name another column."


@dataclass(frozen=True)
class Kind(ABC):
    """A `table` is a label file as text. `rows` are outputs, with the people's `truth` and the judge's `verdict`."""

    name: ClassVar[KindName]
    tests: ClassVar[tuple[str, ...]]
    """The columns of p-values that `compare_slices` adds."""

    # Reading

    @abstractmethod
    def read_label(self, table: pd.DataFrame, header: str) -> pd.Series:
        """A person's column."""

    def read_verdict(self, table: pd.DataFrame, header: str) -> pd.Series:
        """A judge's column."""
        return self.read_label(table, header)

    @property
    def other_verdicts(self) -> dict[str, str]:
        """Any further verdicts of the judge on each output: their column in `rows` → the one that the user named."""
        return {}

    def read_details(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """Whatever else `measure` needs of each output."""
        return {}

    def completed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With any detail that can only be had once labels and verdicts are side by side."""
        return rows

    def combine(self, votes: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        """Each row's commonest label, and whether that was a tie, which the earliest column with a label settles.

        To drop ties would drop the hard cases, and flatter the judge.
        """
        cells = votes.to_numpy(object)
        codes = pd.factorize(cells.ravel())[0].reshape(cells.shape)
        # For each vote, how many of its row's votes are the same. A blank has none, not even its own.
        support = (codes[:, :, None] == codes[:, None, :]).sum(axis=2) * (codes >= 0)
        winners = cells[np.arange(len(cells)), support.argmax(axis=1)]
        most = support.max(axis=1)
        votes_for_leaders = (support == most[:, None]).sum(axis=1)
        tied = (most > 0) & (votes_for_leaders > most)
        return pd.Series(winners, votes.index).astype(votes.dtypes.iloc[0]), pd.Series(tied, votes.index)

    def readable(self, grades: pd.Series) -> pd.Series:
        """Labels or verdicts as a person would write them."""
        return grades

    def for_ledger(self, grades: pd.DataFrame) -> pd.DataFrame:
        """Stored ledgers are matched on these very values, so they may not change."""
        return grades.astype(float).fillna(-1)

    # Measuring

    @abstractmethod
    def measure(self, rows: pd.DataFrame) -> Figures:
        """The judge's figures, with the number of `labels`, of those `missing` a verdict, `agreement` and `kappa`."""

    @abstractmethod
    def kappa(self, first: pd.Series, second: pd.Series) -> float:
        """Two graders' agreement beyond chance."""

    def agree(self, first: pd.Series, second: pd.Series) -> pd.Series:
        """Where two graders say the same."""
        return first == second

    @abstractmethod
    def wrongness(self, rows: pd.DataFrame) -> pd.Series:
        """How bad each verdict is: above 0 for a disagreement, and highest for those to read first."""

    def bands(self, rows: pd.DataFrame) -> dict[str, pd.Series]:
        """Any slicings of its own, by name."""
        return {}

    @abstractmethod
    def compare_slices(self, slices: pd.DataFrame) -> pd.DataFrame:
        """A row of `measure` for each slice, with the `tests` of how they differ."""

    def differing(self, slices: pd.DataFrame) -> pd.Series:
        """Which rows of `compare_slices` are further from the others than chance explains."""
        p_values = slices.reindex(columns=list(self.tests)).to_numpy(float)
        return pd.Series(significant(p_values).any(axis=1), slices.index)

    @abstractmethod
    def gains(self, rows: pd.DataFrame, other: str) -> Gains:
        """The verdicts in the column `other` against the first judge's, on `rows` that both graded."""

    def compare_judges(self, rows: pd.DataFrame, judges: Sequence[str]) -> pd.DataFrame:
        """A row for each of several judges, with each `NAME_delta` from the first and its adjusted `NAME_p`."""
        found = []
        for judge in judges:
            column = f"judge:{judge}"
            figures = {"judge": judge, **self.measure(rows.assign(verdict=rows[column]))}
            compared = rows[column].notna() & rows["verdict"].notna() & (judge != judges[0])
            gains = self.gains(rows[compared], column)
            for name, (estimate, p_value) in gains.items():
                figures |= bounded(f"{name}_delta", estimate) | {f"{name}_p": p_value}
            found.append(figures)

        table = pd.DataFrame(found)
        tests = [f"{name}_p" for name in gains]
        p_values = table[tests].to_numpy()
        table[tests] = holm(p_values.ravel()).reshape(p_values.shape)
        return table

    def compare_people(self, rows: pd.DataFrame, humans: Sequence[str]) -> pd.DataFrame:
        """Each two label columns' agreement, and the judge's with either. Most shared rows first."""
        found = []
        for names in combinations(humans, 2):
            shared = rows[[*(f"human:{name}" for name in names), "verdict"]].dropna()
            if shared.empty:
                continue
            first, second, verdict = (shared[column] for column in shared)
            with_each_other = float(self.agree(first, second).mean())
            with_judge = float(pd.concat([self.agree(first, verdict), self.agree(second, verdict)]).mean())
            judge_kappa = (self.kappa(first, verdict) + self.kappa(second, verdict)) / 2
            found.append((*names, len(shared), with_each_other, self.kappa(first, second), with_judge, judge_kappa))

        columns = ["first", "second", "labels", "agreement", "kappa", "judge_agreement", "judge_kappa"]
        table = pd.DataFrame(found, columns=columns)
        return table.sort_values("labels", ascending=False, kind="stable", ignore_index=True)

    @abstractmethod
    def problem(self, overall: Figures, uneven: Sequence[str]) -> str | None:
        """Why the judge's verdicts cannot be used, if so."""

    def too_few(self, overall: Figures) -> bool:
        """Whether the labels are too few to call any judge usable."""
        return bool(overall["size"] < FEWEST_LABELS)

    # Correcting

    def values(self, rows: pd.DataFrame) -> pd.DataFrame | None:
        """`rows` with `truth` and `verdict` as numbers whose mean for each `version` is wanted, if there is one."""
        return None

    def ends(self, values: pd.DataFrame) -> tuple[float, float]:
        """The lowest and the highest that those can be."""
        return 0, 1

    @abstractmethod
    def needed(self, overall: Figures, precision: float, runs: pd.DataFrame) -> Figures:
        """The further labels that `precision` takes, with the size of the random `draw` that should hold them."""


def adjusted(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Holm's adjustment for each slice against the rest. Two slices make one comparison, not two."""
    found = np.asarray(p_values, float)
    return found if len(found) == 2 else holm(found)


def filled(cells: pd.Series) -> pd.Series:
    """The cells that hold a grade, in lower case."""
    words = cells.dropna().str.strip().str.lower()
    return words[~words.isin(NO_GRADE)]


def mostly_numbers(cells: pd.Series) -> bool:
    """Whether over half of a column's filled cells look like numbers, so that the others are mistakes to report."""
    return bool(filled(cells).str.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?").mean() > 0.5)


def read_numbers(table: pd.DataFrame, header: str) -> pd.Series:
    """A word that says that there is no grade is a blank."""
    ungraded = table[header].str.strip().str.lower().isin(NO_GRADE)
    return read_column(table.assign(**{header: table[header].mask(ungraded)}), header, "number").astype(float)


def read_length(table: pd.DataFrame, name: str) -> pd.Series:
    """From a column of lengths, or of the outputs themselves."""
    header = column_named(name, table, table.attrs["label"])
    return read_numbers(table, header) if mostly_numbers(table[header]) else table[header].str.len()
