"""A judge that says pass or fail, in words and columns."""

import pandas as pd

from promptlab.view import plot
from promptlab.view.blocks import Block, Cell, Columns, Facts, Figure
from promptlab.view.sections.calibration_kinds import PAIRED, KindView, Reasons, Varying, figure, marked, tile
from promptlab.wording.numbers import percent
from promptlab.wording.phrases import plural

WEAK = 0.5
"""The TPR + TNR − 1 under which a judge hides more of a change than it shows."""
FLAWLESS = 0.995
"""The TPR + TNR − 1 from which it hides too little to mention."""


class BinaryView(KindView):
    TPR, TNR = "Failures caught (TPR)", "Passes accepted (TNR)"
    gains = (("tpr", "Failures caught, points"), ("tnr", "Passes accepted, points"))

    def sentence(self) -> str:
        result = self.result
        if result.problem:
            return "No pass rate can be corrected for this judge."
        return f"The judge catches {percent(result.tpr)} of failures and accepts {percent(result.tnr)} of passes."

    def tiles(self) -> dict[str, Cell]:
        overall = self.result.overall
        return {
            self.TPR: tile(overall, "tpr", f"{overall['failures_caught']:,} of {overall['failures']:,}; "),
            self.TNR: tile(overall, "tnr", f"{overall['passes_accepted']:,} of {overall['passes']:,}; "),
            "Kappa": Cell(figure(overall["kappa"])),
        } | self.counts()

    def reasons(self) -> Reasons:
        result = self.result
        seen = result.tpr + result.tnr - 1
        if not result.problem and seen < FLAWLESS:
            message = (
                f"Uncorrected, it would score a version that never fails at {percent(result.tnr, 0)}, "
                f"and show a true change of 10 points as {10 * seen:.1f}."
            )
            yield "note" if seen >= WEAK else "warn", message
        dev = result.dev
        if dev:
            yield "note", f"On the dev labels it catches {percent(dev['tpr'])} and accepts {percent(dev['tnr'])}."

    def notes(self) -> list[str]:
        return ["1 marks the flagged class, which is called a failure here."] if self.result.flagged else []

    def methods(self) -> dict[str, str]:
        methods = super().methods()
        if len(self.result.judges):
            methods |= PAIRED
        if len(self.result.runs):
            methods["Correction"] = "Rogan and Gladen's, with Lang and Reiczigel's interval."
        return methods

    def columns(self) -> Columns:
        return {
            f">{self.TPR}": lambda row: marked(row, "tpr"),
            f">{self.TNR}": lambda row: marked(row, "tnr"),
            ">Failures": lambda row: f"{row['failures']:,}",
            ">Passes": lambda row: f"{row['passes']:,}",
            ">No verdict": lambda row: f"{row['missing']:,}",
            ">Kappa": lambda row: figure(row["kappa"]),
        }

    def agreement(self) -> list[Block]:
        overall = self.result.overall
        missed = overall["failures"] - overall["failures_caught"]
        alarms = overall["passes"] - overall["passes_accepted"]
        facts = {
            "Missed": f"{missed:,} of {plural(overall['failures'], 'failure')} got a pass. These raise a pass rate.",
            "False alarms": f"{alarms:,} of {plural(overall['passes'], 'pass', 'passes')} got a fail. These lower it.",
            "Agreement": f"{percent(overall['agreement'])} of verdicts match the label. "
            f"Kappa, which is 0 for chance and 1 for a perfect match, is {figure(overall['kappa'])}.",
        }
        chart = Figure(lambda: plot.confusion(self.result), "Labels against verdicts.", small=True)
        return [chart, Facts(facts.items())]

    def varying(self) -> list[Varying]:
        return [Varying("tpr", "tpr_p", "failures caught run"), Varying("tnr", "tnr_p", "passes accepted run")]

    def worst_first(self, slices: pd.DataFrame) -> pd.DataFrame:
        return slices.sort_values(["tpr", "tnr"])
