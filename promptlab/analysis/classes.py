"""A classifier's answers: each class's precision, recall and F1, and what was taken for what."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from promptlab.analysis.answers import Answers, by_side, has_answers, read_answers
from promptlab.analysis.evidence import Evidence
from promptlab.read.cells import SAMPLE
from promptlab.read.label_shape import LABEL_SUM, LARGEST_NUMBER, LONGEST_LABEL, NO_LABEL
from promptlab.schema import SIDES

RIGHT, OTHER_CLASS, NEAR_MISS, UNKNOWN = "right", "other class", "near miss", "unknown"
"""The kinds of answer. The last two are labels that no case expects."""
CLASS_COLUMNS = [
    "label",
    *(f"{side}_{figure}" for figure in ("cases", "right", "precision", "recall", "f1") for side in SIDES),
    "delta",
]
CONFUSION_COLUMNS = ["expected", "output", "kind", *SIDES, "delta"]
MOST_ODD = 0.05
"""The share of a classifier's cases that may expect something other than a label."""
_FEW_CLASSES = 10
_LEAST_IN_USE = 0.75


@dataclass(frozen=True)
class Classes:
    """Every case counts once. With repeats, it is shared out among the answers of its scored attempts."""

    answers: Answers
    rows: pd.DataFrame
    """Those of `answers`, each with its `kind`."""
    table: pd.DataFrame
    confusions: pd.DataFrame

    def macro_f1(self, side: str) -> float:
        """The mean over the classes that are expected. An unknown answer costs recall, and is no class."""
        return float(self.table[f"{side}_f1"].mean())

    def unknown(self, side: str) -> int | None:
        """The attempts whose answer no case expects."""
        own = self.rows[self.rows["side"].eq(side) & self.rows["kind"].isin([NEAR_MISS, UNKNOWN])]
        return int(own["attempts"].sum()) if side in self.answers.sides else None


def find_classes(evidence: Evidence) -> Classes | None:
    """None unless the answers are labels. Only a log that expects labels takes a pass."""
    if not (has_answers(evidence) and _expects_labels(evidence) and _may_answer_with_labels(evidence)):
        return None
    answers = read_answers(evidence)
    rows = answers.rows
    given, wanted = (_folded(rows[column]) for column in ("output", "expected"))
    labelled = rows["share"].where(given.isin(_folded(pd.Series(list(answers.expected), dtype="str"))), 0)
    if rows.empty or 2 * labelled.groupby(rows["side"]).sum().max() < answers.compared.sum():
        return None
    tests = [rows["output"] == rows["expected"], rows["output"].isin(answers.expected), given.eq(wanted) & given.ne("")]
    rows = rows.assign(kind=np.select(tests, [RIGHT, OTHER_CLASS, NEAR_MISS], UNKNOWN))
    confusions = by_side(rows[rows["kind"] != RIGHT], ["expected", "output", "kind"], answers.sides).reset_index()
    confusions = confusions.sort_values(["delta", "candidate"], ascending=False, kind="stable", ignore_index=True)
    return Classes(answers, rows, _class_table(rows, answers.sides), confusions)


def _expects_labels(evidence: Evidence) -> bool:
    """Labels are short, and recur: most cases share theirs with another. The sums alone say so."""
    cases = evidence.sums.of(evidence.candidate).cases
    expected = cases[LABEL_SUM].dropna() if LABEL_SUM in cases else pd.Series()
    sizes = expected[expected != NO_LABEL].value_counts()
    numbers = sizes.index[sizes.index <= LARGEST_NUMBER]
    if len(numbers) and not _number_classes(numbers):
        sizes = sizes.drop(numbers)
    return bool(
        sizes.sum() >= (1 - MOST_ODD) * len(expected)
        and 2 <= len(sizes) <= max(_FEW_CLASSES, len(expected) / 2)
        and 2 * sizes[sizes > 1].sum() >= len(expected)
    )


def _number_classes(numbers: pd.Index) -> bool:
    """Classes are numbered from about 0, with few gaps. The answers to sums are scattered."""
    return bool(abs(numbers.min()) <= 1 and len(numbers) >= _LEAST_IN_USE * (numbers.max() - numbers.min() + 1))


def _may_answer_with_labels(evidence: Evidence) -> bool:
    """An exact match shows that outputs can be labels. Otherwise the first rows must have a short one."""
    if evidence.account.decided_by == ("match",) and evidence.sums.cases["passes"].any():
        return True
    short = f"SELECT 1 FROM (SELECT output FROM obs WHERE output <> '' LIMIT {SAMPLE}) WHERE strlen(output) <= "
    return bool(evidence.log.query(f"{short}{LONGEST_LABEL} LIMIT 1").num_rows)


def _folded(texts: pd.Series) -> pd.Series:
    """Without letter case, spacing or punctuation."""
    codes, distinct = texts.factorize()
    folded = pd.array(["".join(filter(str.isalnum, text.casefold())) for text in distinct], "str")
    return pd.Series(folded.take(codes), texts.index)


def _class_table(rows: pd.DataFrame, sides: tuple[str, ...]) -> pd.DataFrame:
    """The class whose F1 fell furthest comes first."""
    cases = by_side(rows, ["expected"], sides)
    right = by_side(rows.assign(share=rows["share"].where(rows["kind"] == RIGHT, 0)), ["expected"], sides)
    given = by_side(rows, ["output"], sides).reindex(cases.index, fill_value=0)
    figures = {
        "cases": cases,
        "right": right,
        "precision": right / given,
        "recall": right / cases,
        "f1": (2 * right / (cases + given)).where(cases > 0),
    }
    table = pd.DataFrame({f"{side}_{name}": figure[side] for name, figure in figures.items() for side in SIDES})
    table["delta"] = (table["candidate_f1"] - table["baseline_f1"]).round(9)
    table = table.rename_axis("label").reset_index()
    return table.sort_values(["delta", "candidate_f1"], kind="stable", ignore_index=True)
