"""A judge that gives ratings, in words and columns."""

import pandas as pd

from promptlab.judges.kind import VERSION_LIKE
from promptlab.judges.rating import BY_LENGTH
from promptlab.judges.true_means import MOST_VERSIONS
from promptlab.view import plot
from promptlab.view.blocks import Block, Cell, Columns, Facts, Figure, Grid, Row
from promptlab.view.sections.calibration_kinds import KindView, Reasons, Varying, figure, marked, rate, signed, tile
from promptlab.wording.numbers import percent
from promptlab.wording.phrases import naturally, plural, shorten, when

WEAK = 0.5
"""The ρ under which a judge explains less than a quarter of the people's order."""
_CHANGES_AT_ONCE = 10


class RatingView(KindView):
    gains = (("spearman", "Spearman's ρ"),)
    mean_name = "mean"

    def show(self, value: float) -> str:
        return signed(value)

    def show_gain(self, value: float) -> str:
        return signed(value)

    @property
    def wrong_signs(self) -> pd.DataFrame:
        """The changes that the judge gets backwards, worst first."""
        changes = self._changes()
        return changes[changes["wrong_sign"]] if len(changes) else changes

    def _changes(self) -> pd.DataFrame:
        changes = self.result.changes
        if changes.empty:
            return changes
        best_known = changes["corrected"].fillna(changes["people"])
        changes = changes.assign(gap=(changes["raw"] - best_known).abs())
        return changes.sort_values(["wrong_sign", "gap"], ascending=False)

    def answer(self) -> tuple[str, str, str]:
        wrong = len(self.wrong_signs)
        if not wrong:
            return super().answer()
        of_all = len(self.result.changes)
        which = f"{wrong:,} of the {of_all:,} changes between versions" if of_all > 1 else "the change between versions"
        return "inconclusive", "Misleading", f"The judge gets the sign wrong on {which}."

    def sentence(self) -> str:
        overall = self.result.overall
        side = "higher" if overall["bias"] >= 0 else "lower"
        return (
            f"The judge's order matches the people's at ρ = {figure(overall['spearman'])}, "
            f"and it rates {figure(abs(overall['bias']))} {side} on average."
        )

    def tiles(self) -> dict[str, Cell]:
        overall = self.result.overall
        return {
            "Same order (Spearman's ρ)": tile(overall, "spearman", show=figure),
            "Bias (judge less people)": tile(overall, "bias", show=signed),
            "Weighted kappa": Cell(figure(overall["kappa"])),
        } | self.counts()

    def reasons(self) -> Reasons:
        for row in self.wrong_signs.head(2).to_dict("records"):
            name, source = ("people", "people's is") if row["declined"] else ("corrected", "corrected, it is")
            change = f"{shorten(row['baseline'], 40)} → {shorten(row['candidate'], 40)}"
            truth = rate(row, name, signed)
            yield "inconclusive", f"{change}: the judge's change is {signed(row['raw'])}; {source} {truth}."
        if not self.result.problem and self.result.spearman < WEAK:
            yield "warn", "Its order is only loosely the people's, so it saves few labels."

    def notes(self) -> list[str]:
        many = len(self.result.runs) > MOST_VERSIONS
        return [f"No change is checked among over {MOST_VERSIONS} versions. Study fewer at a time."] if many else []

    def methods(self) -> dict[str, str]:
        return {
            "Agreement": "Spearman's ρ with Bonett and Wright's interval, and kappa with quadratic weights.",
            "Bias": "Student's interval, allowing for labels that share a case or group.",
            "Slices": when(len(self.result.slices), "A t test of each one's bias against the rest, adjusted by Holm."),
            "Judges": when(len(self.result.judges), "A paired t test of each output's part in ρ, adjusted by Holm."),
        }

    def columns(self) -> Columns:
        return {
            ">People": lambda row: figure(row["people_mean"]),
            ">Judge's mean": lambda row: figure(row["judge_mean"]),
            ">Bias": lambda row: marked(row, "bias", show=signed),
            ">Spearman's ρ": lambda row: rate(row, "spearman", figure),
            ">Kappa": lambda row: figure(row["kappa"]),
            ">Outputs": lambda row: f"{row['labels']:,}",
            ">No verdict": lambda row: f"{row['missing']:,}",
        }

    def agreement(self) -> list[Block]:
        overall = self.result.overall
        if overall["missing"] == overall["labels"]:
            return []
        facts = {
            "Order": f"ρ is {figure(overall['spearman'])}, where 1 is the people's order and 0 is unrelated to it.",
            "Level": f"The judge's mean is {figure(overall['judge_mean'])} and the people's "
            f"{figure(overall['people_mean'])}, on {plural(overall['labels'] - overall['missing'], 'output')}.",
            "Agreement": f"{percent(overall['agreement'])} of its ratings are the people's, to the nearest step.",
            "The chart": "Circles above the dashed line are outputs that the judge rates higher than people do.",
        }
        chart = Figure(lambda: plot.ratings(self.result), "The judge's ratings against the people's.", small=True)
        return [chart, Facts(facts.items())]

    def slice_chart(self, by: str) -> Block:
        drawn = by in (*VERSION_LIKE, BY_LENGTH) and (self.result.slices["by"] == by).sum() <= MOST_VERSIONS
        return Figure(lambda: plot.bias(self.result, by=by), f"The judge's bias by {by}.") if drawn else None

    def varying(self) -> list[Varying]:
        return [Varying("bias", "bias_p", "its bias runs")]

    def worst_first(self, slices: pd.DataFrame) -> pd.DataFrame:
        if slices["by"].eq(BY_LENGTH).all():
            return slices.sort_values("slice", key=lambda names: names.map(naturally))
        return slices.sort_values("bias", ascending=False)

    def run_columns(self) -> Columns:
        return {
            ">As judged": lambda row: rate(row, "raw", figure),
            ">By people": None if _all_labelled(self.result.runs) else lambda row: rate(row, "people", figure),
            ">Corrected": lambda row: rate(row, "corrected", figure),
        }

    def changes(self) -> list[Block]:
        changes = self._changes()
        if changes.empty:
            return []

        def as_judged(row: Row) -> Cell:
            cell = rate(row, "raw", signed)
            return Cell(f"wrong sign {cell.text}", "bad", cell.aside) if row["wrong_sign"] else cell

        columns: Columns = {
            "Change": lambda row: f"{row['baseline']} → {row['candidate']}",
            ">Labelled in both": lambda row: f"{row['labels']:,}",
            ">As judged": as_judged,
            ">By people": None if _all_labelled(changes) else lambda row: rate(row, "people", signed),
            ">Corrected": lambda row: rate(row, "corrected", signed),
        }
        words = "A change is corrected on the cases that are labelled in both versions."
        words += when(len(changes) > 1, " Those that the judge is furthest out on come first.")
        return [words, Grid.of(changes, columns, _CHANGES_AT_ONCE)]


def _all_labelled(table: pd.DataFrame) -> bool:
    """Whether the corrected figures are simply the people's."""
    return bool(((table["people"] - table["corrected"]).abs() < 1e-9).all())
