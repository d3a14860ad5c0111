"""The cells of a confusion matrix, which its chart and its table share."""

from collections.abc import Iterator
from dataclasses import dataclass

from promptlab.analysis.classes import OTHER_CLASS, RIGHT, Classes
from promptlab.view.answer_cells import CHANGE, Tally, grouped

MOST_CLASSES = 16
FEW_COLUMNS = 7
"""So many have room for large figures, and for their names in a table."""
OTHERS, NO_CLASS = "(another class)", "(no class)"


@dataclass(frozen=True)
class Entry:
    expected: str
    answer: str
    tally: Tally
    pick: str


def confusion_label(side: str, expected: str, answer: str) -> str:
    return f"{'Changed' if side == CHANGE else side.capitalize()}: {answer or '(blank)'} for {expected}"


class Matrix:
    """Of all the classes or, past `most`, of those whose confusions are largest and moved most.

    The other answers are pooled in the last columns, so that a row still holds all of its class's cases.
    """

    def __init__(self, found: Classes, most: int = MOST_CLASSES) -> None:
        self.labels = _shown_labels(found, most)
        rows = found.rows[found.rows["expected"].isin(self.labels)]
        pooled = rows["kind"].isin([RIGHT, OTHER_CLASS]).map({True: OTHERS, False: NO_CLASS})
        rows = rows.assign(answer=rows["output"].where(rows["output"].isin(self.labels), pooled))
        self.answers = [*self.labels, *(name for name in (OTHERS, NO_CLASS) if rows["answer"].eq(name).any())]
        self._rows = grouped(rows, "expected", "answer")
        self._filled = sorted(rows[["expected", "answer"]].drop_duplicates().itertuples(index=False, name=None))

    def entries(self, side: str) -> Iterator[Entry]:
        """The cells that have cases."""
        for expected, answer in self._filled:
            tally = Tally.of(self._rows(expected, answer), side)
            if len(tally.cases):
                yield Entry(expected, answer, tally, confusion_label(side, expected, answer))


def _shown_labels(found: Classes, most: int) -> list[str]:
    """Among many, classes that are taken for each other stand together."""
    labels = sorted(found.table["label"], key=_numbers_in_order)
    if len(labels) <= min(most, MOST_CLASSES):
        return labels
    confusions = found.confusions.fillna(0)
    weight = confusions[["baseline", "candidate"]].max(axis=1) + 2 * confusions["delta"].abs()
    pairs = confusions.loc[weight.sort_values(ascending=False, kind="stable").index, ["expected", "output"]]
    known = set(labels)
    return [label for label in dict.fromkeys([*pairs.to_numpy().ravel(), *labels]) if label in known][:most]


def _numbers_in_order(label: str) -> str:
    """So that class 2 comes before class 10."""
    return label.zfill(3) if label.isdecimal() else label
