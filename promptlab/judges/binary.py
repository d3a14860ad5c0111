"""A judge that says pass or fail, or gives a score that a threshold turns into one."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from promptlab.judges import agreement, true_rates
from promptlab.judges.figures import Figures
from promptlab.judges.kind import Kind, mostly_numbers, read_numbers
from promptlab.read.recognise import read_column
from promptlab.read.values import BadCell
from promptlab.stats import misclassification
from promptlab.stats.powered import FEWEST_LABELS

_PLAIN_WORDS = r"(?i)\s*(pass|fail|(in)?correct|wrong|success|ok)\w*\s*"


@dataclass(frozen=True)
class Binary(Kind):
    """A label or a verdict is true for a pass."""

    flagged: bool = False
    """Whether 1, true, yes and a high score mark a failure. "pass" and "fail" always mean what they say."""

    name = "binary"
    tests = ("tpr_p", "tnr_p")

    def read_label(self, table: pd.DataFrame, header: str) -> pd.Series:
        try:
            passed = read_column(table, header, "verdict")
        except BadCell as error:
            remedy = "Write pass or fail (or 1 or 0), or leave it blank. For ratings or classes, give --kind."
            raise BadCell(error.problem, remedy) from None
        if not self.flagged:
            return passed
        return passed.where(table[header].str.fullmatch(_PLAIN_WORDS), ~passed)

    def read_verdict(self, table: pd.DataFrame, header: str) -> pd.Series:
        """Booleans or, from a judge that gives scores, numbers."""
        if mostly_numbers(table[header]):
            scores = read_numbers(table, header)
            if not scores.dropna().isin([0, 1]).all():
                return scores
        return self.read_label(table, header)

    def measure(self, rows: pd.DataFrame) -> Figures:
        return agreement.measure(rows)

    def compare_slices(self, slices: pd.DataFrame) -> pd.DataFrame:
        return agreement.tested(slices)

    def readable(self, grades: pd.Series) -> pd.Series:
        return grades.map({True: "pass", False: "fail"}).astype("str")

    def wrongness(self, rows: pd.DataFrame) -> pd.Series:
        """Missed failures come first, since they reach users unseen."""
        wrong = (rows["truth"] != rows["verdict"]).fillna(False)
        return rows["truth"].map({False: 2, True: 1}).where(wrong, 0)

    def compare_judges(self, rows: pd.DataFrame, judges: Sequence[str]) -> pd.DataFrame:
        return agreement.side_by_side(rows, judges)

    def kappa(self, first: pd.Series, second: pd.Series) -> float:
        return misclassification.kappa(first.to_numpy(bool), second.to_numpy(bool))

    def problem(self, overall: Figures, uneven: Sequence[str]) -> str | None:
        return agreement.problem(agreement.accuracy(overall), uneven)

    def too_few(self, overall: Figures) -> bool:
        return bool(min(overall["failures_size"], overall["passes_size"]) < FEWEST_LABELS)

    def needed(self, overall: Figures, precision: float, runs: pd.DataFrame) -> Figures:
        return true_rates.needed(agreement.accuracy(overall), precision, runs)
