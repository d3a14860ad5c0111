"""A judge that chooses between two outputs, asked in one order or in both."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from promptlab.errors import InputError
from promptlab.judges.classes import Classes
from promptlab.judges.figures import Figures, bounded, difference, share, with_wilson
from promptlab.judges.kind import NO_GRADE, NO_VERDICTS, Kind, read_length
from promptlab.read.roles import find
from promptlab.schema import TIE_WORDS, normal
from promptlab.wording.numbers import percent
from promptlab.wording.phrases import shorten

SWAPPED = "verdict:swapped"
TIE = 0
TIES = (*TIE_WORDS, "tied")
SIDES, OUTPUTS = ("version_1", "version_2"), ("output_1", "output_2")
"""The columns of `rows` that say who wrote each of the two, and what."""
_WORDS = {
    1: ("1", "1.0", "a", "first", "model_a", "baseline"),
    2: ("2", "2.0", "b", "second", "model_b", "candidate"),
    TIE: ("0", "0.0", *TIES),
}
_CHOICES = {normal(word): choice for choice, words in _WORDS.items() for word in words}
_LENGTHS = ("length:1", "length:2")


def is_tie(word: str) -> bool:
    """A tie may say why, or which way it leans, as in "tie (bothbad)" and "tie(a)"."""
    return re.sub(r"\s*\(.*\)$", "", word) in TIES


def choice_of(word: str) -> int | None:
    if is_tie(word):
        return TIE
    return None if word.startswith("-") else _CHOICES.get(normal(word))


def _two_columns(table: pd.DataFrame, *stems: str) -> list[str]:
    """Two headers such as `model_1` and `model_2`, or `output_a` and `output_b`; or none."""
    pairs = ([find(f"{stem}_{end}", list(table)) for end in ends] for stem in stems for ends in ("12", "ab"))
    return next((list(map(str, pair)) for pair in pairs if all(pair)), [])


def sides_in(table: pd.DataFrame) -> list[str]:
    return _two_columns(table, "version", "model", "system")


@dataclass(frozen=True)
class Pairwise(Classes):
    """A label or a verdict is 1 or 2 for the better output, or `TIE`. Agreement and kappa are of the original order."""

    swapped: str | None = None
    """The column of the judge's choice in the other order, mapped back so that 1 names the same output."""
    lengths: tuple[str, ...] = ()
    """The columns of the two outputs, or of their lengths."""

    name = "pairwise"

    def read_label(self, table: pd.DataFrame, header: str) -> pd.Series:
        words = table[header].fillna("").str.strip().str.lower()
        choices = words.map({word: choice_of(word) for word in words.unique()}).astype(float)
        unreadable = choices.isna() & ~words.isin(NO_GRADE)
        if unreadable.any():
            row = unreadable.idxmax()
            raise InputError(
                f"{table.attrs['place'](row)}: {header} is {shorten(table[header][row])!r}. "
                "Write 1 or 2 (or A or B) for the better output, or tie."
            )
        if words.isin(["0", "0.0"]).any() and choices.max() == 1:
            raise InputError(
                f"{table.attrs['label']}: {header} has 0 and 1, and no 2, so 0 may be the first output or a tie. "
                "Write 1 or 2 for the better output, or tie."
            )
        return choices

    @property
    def other_verdicts(self) -> dict[str, str]:
        return {SWAPPED: self.swapped} if self.swapped else {}

    def read_details(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        outputs = _two_columns(table, "output", "response", "answer", "completion")
        lengths = self.lengths or _two_columns(table, "length", "chars", "words") or outputs
        details = {column: read_length(table, name) for column, name in zip(_LENGTHS, lengths, strict=False)}
        details |= {column: table[name].str.strip() for column, name in zip(SIDES, sides_in(table), strict=False)}
        return details | {column: table[name] for column, name in zip(OUTPUTS, outputs, strict=False)}

    def completed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """In a log's pairs, 2 is the row's own version. A label file that says otherwise is turned round to match."""
        if _LENGTHS[0] not in rows and OUTPUTS[0] in rows:
            rows = rows.assign(**{n: rows[o].astype("str").str.len() for n, o in zip(_LENGTHS, OUTPUTS, strict=True)})
        if "preference" not in rows or SIDES[0] not in rows:
            return rows
        turned, labels = rows[SIDES[0]] == rows["version"], list(rows.filter(regex="^(truth$|human:)"))
        rows.loc[turned, labels] = rows.loc[turned, labels].replace({1: 2, 2: 1})
        return rows.drop(columns=list(SIDES))

    def readable(self, grades: pd.Series) -> pd.Series:
        return grades.map({1: "1", 2: "2", TIE: "tie"}).astype("str")

    def for_ledger(self, grades: pd.DataFrame) -> pd.DataFrame:
        return Kind.for_ledger(self, grades)

    def measure(self, rows: pd.DataFrame) -> Figures:
        """Each share is over the pairs that have the verdicts it needs, and `_count` is its numerator.

        `sided` is the share of verdicts for the output that people chose, where they chose one. A tie counts half.
        """
        truth, orders = rows["truth"], self._orders(rows)
        figures = super().measure(rows)
        figures["judged"] = len(rows) - figures["missing"]
        has_all = orders.notna().all(axis=1)
        chosen = has_all & (truth != TIE)
        sided = 1 - (_for_second(orders).mean(axis=1) - _for_second(truth)).abs()
        figures |= with_wilson("sided", *share(sided[chosen], rows["unit"]))
        figures["missing"] = int((~has_all).sum())
        if self.swapped:
            original, swapped = rows["verdict"], rows[SWAPPED]
            hits = {
                "original": (original == truth)[original.notna()],
                "swapped": (swapped == truth)[swapped.notna()],
                "both": ((original == truth) & (swapped == truth))[has_all],
                "consistent": (original == swapped)[has_all],
            }
            for name, is_hit in hits.items():
                figures |= with_wilson(name, *share(is_hit, rows["unit"]))
                figures[f"{name}_count"] = int(is_hit.sum())

        decided = rows[orders.isin([1, 2]).all(axis=1)]
        leanings = {"position_bias": _to_first(decided), "length_bias": _to_longer(decided, self._orders(decided))}
        for name, leaning in leanings.items():
            bias, p_value = difference(leaning, rows["unit"])
            figures |= bounded(name, bias) | {f"{name}_p": p_value}
        return figures

    def _orders(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[["verdict", *self.other_verdicts]]

    def wrongness(self, rows: pd.DataFrame) -> pd.Series:
        """Choosing the other output is worse than calling a tie, and doing so in both orders is worst."""
        return _for_second(self._orders(rows)).sub(_for_second(rows["truth"]), axis=0).abs().sum(axis=1)

    def compare_slices(self, slices: pd.DataFrame) -> pd.DataFrame:
        if not self.swapped:
            return super().compare_slices(slices)
        in_both = slices.assign(
            agreement=slices["both"], size=slices["size"].clip(upper=slices["labels"] - slices["missing"])
        )
        return slices.assign(agreement_p=super().compare_slices(in_both)["agreement_p"])

    def problem(self, overall: Figures, uneven: Sequence[str]) -> str | None:
        """Files often put the better output first in every row. Kappa says nothing of those."""
        if overall["missing"] == overall["labels"]:
            return NO_VERDICTS
        if math.isnan(overall["sided"]):
            return "People called every pair a tie, so nothing shows whether the judge can choose."
        found = f"where people chose one output, it sides with them {percent(overall['sided'])} of the time"
        if overall["sided_upper"] < 0.5:
            return f"The judge is worse than chance: {found}. Check that 1 means the same in its column and the labels."
        if overall["sided_lower"] <= 0.5:
            return f"The labels cannot tell the judge from a coin flip: {found}."
        return super().problem(overall, uneven) if overall["classes"] > 1 else None

    def values(self, rows: pd.DataFrame) -> pd.DataFrame:
        """1 for a win and ½ for a tie: of the row's own version, or else of the side whose name sorts last."""
        wins = pd.DataFrame(
            {"truth": _for_second(rows["truth"]), "verdict": _for_second(self._orders(rows)).mean(axis=1)}
        )
        version = rows["version"]
        first, second = (rows.get(side, pd.Series(None, rows.index, "str")) for side in SIDES)
        turned = version == first
        by_sides = version.eq("all") & first.notna() & second.notna()
        if by_sides.any():
            turned |= by_sides & (first > second)
            contest = second.mask(turned, first) + " against " + first.mask(turned, second)
            version = version.mask(by_sides, contest)
        wins = wins.mask(turned, 1 - wins, axis=0)
        return rows.assign(version=version.replace({"all": "output 2"}), truth=wins["truth"], verdict=wins["verdict"])

    def needed(self, overall: Figures, precision: float, runs: pd.DataFrame) -> Figures:
        return super().needed(overall | {"missing": overall["labels"] - overall["judged"]}, precision, runs)


def _for_second(choices: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    """How much of each choice goes to output 2."""
    return (choices - 1).mask(choices == TIE, 0.5)


def _to_first(pairs: pd.DataFrame) -> pd.Series:
    """The share of each pair's verdicts for the output shown first, less a half or, in one order, the label's."""
    first = (pairs["verdict"] == 1).astype(float)
    if SWAPPED in pairs:
        return (first + (pairs[SWAPPED] == 2).astype(float)) / 2 - 0.5
    # A log does not say which output its judge was shown first.
    known = (pairs["truth"] != TIE) & ("preference" not in pairs)
    return (first - (pairs["truth"] == 1).astype(float))[known]


def _to_longer(pairs: pd.DataFrame, orders: pd.DataFrame) -> pd.Series:
    """The share of each pair's verdicts that go to the longer output, less the label's. Ties are left out."""
    first, second = (pairs.get(column, pd.Series(math.nan, pairs.index)) for column in _LENGTHS)
    longer = np.where(second > first, 2, 1)
    by_judge = orders.eq(longer, axis=0).mean(axis=1)
    by_label = (pairs["truth"] == longer).astype(float)
    unequal = (first - second).abs() > 0
    return (by_judge - by_label)[unequal & (pairs["truth"] != TIE)]
