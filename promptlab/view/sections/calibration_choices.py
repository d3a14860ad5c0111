"""A judge of classes, and one that chooses between two outputs, in words and columns."""

import pandas as pd

from promptlab.judges.pairwise import Pairwise
from promptlab.stats.exact import significant
from promptlab.view import plot
from promptlab.view.blocks import Block, Cell, Columns, Figure, Grid
from promptlab.view.sections.calibration_kinds import (
    PAIRED,
    KindView,
    Reasons,
    Varying,
    figure,
    marked,
    rate,
    shift,
    tile,
)
from promptlab.wording.numbers import p_is, percent, points
from promptlab.wording.phrases import plural, shorten, when

WEAK = 0.4
"""The kappa under which a judge has not got half way from chance to a match."""


class ClassView(KindView):
    gains = (("agreement", "Agreement, points"),)
    noun = "output"

    def sentence(self) -> str:
        overall = self.result.overall
        judged = plural(overall["labels"] - overall["missing"], self.noun) + when(overall["missing"], " that it judged")
        return f"The judge agrees with the label on {percent(overall['agreement'])} of {judged}."

    def tiles(self) -> dict[str, Cell]:
        overall = self.result.overall
        count = f"{overall['agreed']:,} of {overall['labels'] - overall['missing']:,}; "
        tiles = {"Agreement": tile(overall, "agreement", count), "Kappa": tile(overall, "kappa", show=figure)}
        return tiles | self.counts()

    def reasons(self) -> Reasons:
        if not self.result.problem and self.result.kappa < WEAK:
            yield "warn", f"Kappa is {figure(self.result.kappa)}, so much of its agreement is chance."
        wrong = self._confusions()
        if len(wrong):
            truth, verdict, count = wrong.iloc[0]
            mistake = f"{shorten(verdict, 40)} where the label is {shorten(truth, 40)}"
            yield "note", f"Its commonest mistake is to say {mistake}: {plural(count, self.noun)}."

    def _confusions(self) -> pd.DataFrame:
        table = self.result.confusions
        return table[table["truth"] != table["verdict"]]

    def methods(self) -> dict[str, str]:
        return super().methods() | {"Kappa": "Cohen's, with the agreement's bounds put on its scale."} | PAIRED

    def columns(self) -> Columns:
        return {
            ">Agreement": lambda row: marked(row, "agreement"),
            ">Kappa": lambda row: figure(row["kappa"]),
            f">{self.noun.capitalize()}s": lambda row: f"{row['labels']:,}",
            ">No verdict": lambda row: f"{row['missing']:,}",
        }

    def agreement(self) -> list[Block]:
        if self.result.confusions.empty:
            return []
        columns: Columns = {
            "The label says": lambda row: row["truth"],
            "The judge says": lambda row: row["verdict"],
            f">{self.noun.capitalize()}s": lambda row: f"{row['labels']:,}",
        }
        wrong = self._confusions()
        small = self.result.confusions["truth"].nunique() <= 4
        chart = Figure(lambda: plot.confusion(self.result), "Labels against verdicts.", small=small)
        return [chart, Grid.of(wrong, columns, 8) if len(wrong) else "The judge matches every label."]

    def varying(self) -> list[Varying]:
        return [Varying("agreement", "agreement_p", "agreement runs")]

    def worst_first(self, slices: pd.DataFrame) -> pd.DataFrame:
        return slices.sort_values("agreement")


class PairwiseView(ClassView):
    noun = "pair"
    mean_name = "win rate"

    @property
    def _swapped(self) -> str | None:
        assert isinstance(self.result.kind, Pairwise)
        return self.result.kind.swapped

    @property
    def _has_lengths(self) -> bool:
        return bool(pd.notna(self.result.overall["length_bias"]))

    def varying(self) -> list[Varying]:
        if not self._swapped:
            return super().varying()
        return [Varying("both", "agreement_p", "the share right in both orders runs")]

    def sentence(self) -> str:
        overall = self.result.overall
        if not self._swapped:
            return super().sentence()
        pairs = plural(overall["labels"] - overall["missing"], "pair")
        judged = when(overall["missing"], " that it judged in both")
        return f"The judge is right in both orders on {percent(overall['both'])} of {pairs}{judged}."

    def tiles(self) -> dict[str, Cell]:
        overall = self.result.overall
        if not self._swapped:
            return super().tiles()
        return {
            "Right, original order": tile(overall, "original"),
            "Right, swapped order": tile(overall, "swapped"),
            "Right in both": tile(overall, "both"),
            "Same choice in both": tile(overall, "consistent"),
        }

    def reasons(self) -> Reasons:
        overall = self.result.overall
        bias, p_value = overall["position_bias"], overall["position_bias_p"]
        if significant(p_value):
            side = "first" if bias > 0 else "second"
            size = f"with {percent(0.5 + abs(bias))} of its verdicts" if self._swapped else _more_often(bias)
            yield "warn", f"It favours the output shown {side}, {size} ({p_is(p_value)})."
        bias, p_value = overall["length_bias"], overall["length_bias_p"]
        if significant(p_value):
            side = "longer" if bias > 0 else "shorter"
            yield "warn", f"It chooses the {side} output {_more_often(bias)} ({p_is(p_value)})."
        if overall["classes"] > 1 and not self._swapped:
            yield from super().reasons()

    def notes(self) -> list[str]:
        missing = self.result.overall["missing"]
        if not self._swapped:
            return []
        lacking = [f"{plural(missing, 'pair')} lacked a verdict in one order or both."] if missing else []
        return [*lacking, f"{self._swapped} is taken to number the outputs as the original order does."]

    def columns(self) -> Columns:
        shares: Columns = {
            ">Pairs": lambda row: f"{row['labels']:,}",
            ">No verdict": lambda row: f"{row['missing']:,}",
            ">Right, original": lambda row: percent(row["original"]),
            ">Right, swapped": lambda row: percent(row["swapped"]),
            ">Right in both": lambda row: marked(row, "both", "agreement"),
            ">Same choice": lambda row: percent(row["consistent"]),
        }
        has_order = pd.notna(self.result.overall["position_bias"])
        return {
            **(shares if self._swapped else super().columns()),
            ">Position bias": (lambda row: shift(row, "position_bias")) if has_order else None,
            ">Length bias": (lambda row: shift(row, "length_bias")) if self._has_lengths else None,
        }

    def agreement(self) -> list[Block]:
        fair = "over 50%" if self._swapped else "over the labels' share"
        words = when(
            pd.notna(self.result.overall["position_bias"]),
            f"Position bias is the points {fair} that go to the output shown first. ",
        )
        if self._has_lengths:
            words += "Length bias is how many points more often the judge chooses the longer output than the labels do."
        return [*([] if self._swapped else super().agreement()), words.strip(), self.dev_beside_held_out()]

    def worst_first(self, slices: pd.DataFrame) -> pd.DataFrame:
        return slices.sort_values("both" if self._swapped else "agreement")

    def run_columns(self) -> Columns:
        return {
            ">Won–lost–tied, by people": lambda row: f"{row['wins']:,}–{row['losses']:,}–{row['ties']:,}",
            ">As judged": lambda row: rate(row, "raw"),
            ">Corrected": lambda row: rate(row, "corrected"),
        }


def _more_often(bias: float) -> str:
    return f"{points(abs(bias)).removeprefix('+')} points more often than the labels do"
