"""The sections of a calibration study between its first screen and its method."""

import pandas as pd

from promptlab.judges.binary import Binary
from promptlab.judges.calibration import Calibration
from promptlab.stats.exact import significant
from promptlab.view import plot
from promptlab.view.blocks import MOST_ROWS, Block, Cell, Columns, Figure, Grid, Row
from promptlab.view.section import Section
from promptlab.view.sections.calibration_kinds import BASES, kappa, rate, shift, view_of
from promptlab.wording.numbers import percent
from promptlab.wording.phrases import plural, when


def agreement(result: Calibration) -> Section:
    """Where the judge's verdicts and the labels meet, and where they part."""
    return Section("Agreement", view_of(result).agreement())


def people(result: Calibration) -> Section:
    """Agreement between each two label columns: the ceiling for a judge."""
    if result.people.empty:
        return Section()
    columns: Columns = {
        "Labels by": lambda row: f"{row['first']} and {row['second']}",
        ">Outputs": lambda row: f"{row['labels']:,}",
        ">Agree": lambda row: percent(row["agreement"]),
        ">Kappa": (lambda row: kappa(row["kappa"])) if isinstance(result.kind, Binary) else None,
        ">Judge agrees": lambda row: percent(row["judge_agreement"]),
    }
    note = "The label is the majority's. A column filled in only to settle disputes will agree about half the time."
    return Section("People", [Grid.of(result.people, columns), when(len(result.people) > 1, note)])


def threshold(result: Calibration) -> Section:
    """The ROC curve of a judge that gives scores."""
    if result.roc.empty:
        return Section()
    words = (
        f"A score of {result.thresholds[result.judge]} or more {'is flagged' if result.flagged else 'passes'}: "
        "the dot on the curve. Moving up the curve catches more failures, and moving right fails more good outputs."
    )
    return Section("Threshold", [Figure(lambda: plot.roc(result), "The ROC curve.", small=True), words])


def slices(result: Calibration) -> Section:
    """Dev beside held-out, each slice, and whether one calibration carries across them."""
    view = view_of(result)
    tested = isinstance(result.kind, Binary)
    blocks: list[Block] = [view.dev_beside_held_out() if result.dev and tested else None]
    for by, table in result.slices.groupby("by", sort=False):
        if by in result.uneven:
            blocks.append(
                f"One calibration does not carry across {by}. "
                "A figure that “differs” is further from the other rows' than chance explains."
            )
        elif tested:
            blocks.append(f"No difference by {by} is beyond chance, though wide intervals can hide one.")
        table = view.worst_first(table)
        if len(table) > MOST_ROWS:  # Those that differ must not be cut off.
            differs = result.kind.differing(table)
            table = pd.concat([table[differs], table[~differs]])
        blocks.append(Grid.of(table, {by.capitalize(): lambda row: row["slice"], **view.columns()}))
    return Section("Slices", blocks)


def judges(result: Calibration) -> Section:
    """Several judges, each against the first on the same labels."""
    if result.judges.empty:
        return Section()

    def versus(row: Row, name: str) -> Cell:
        cell = shift(row, f"{name}_delta")
        if not significant(row[f"{name}_p"]):
            return cell
        if row[f"{name}_delta"] > 0:
            return Cell(f"better {cell.text}", "good", cell.aside)
        return Cell(f"worse {cell.text}", "bad", cell.aside)

    own: Columns = {"Judge": lambda row: row["judge"], **view_of(result).columns()}
    changes: Columns = {
        "Judge": lambda row: row["judge"],
        ">Failures caught, points": lambda row: versus(row, "tpr"),
        ">Passes accepted, points": lambda row: versus(row, "tnr"),
    }
    words = f"Against {result.judge}, on the labels that both graded. “Better” and “worse” are beyond chance."
    unmarked = result.judges.drop(columns=["tpr_p", "tnr_p"])
    return Section("Judges", [Grid.of(unmarked, own), words, Grid.of(result.judges[1:], changes)])


def true_rates(result: Calibration) -> Section:
    """Each version's pass rate as judged, and corrected for the judge's errors."""
    runs = result.runs
    if runs.empty:
        return Section()
    columns: Columns = {
        "Version": lambda row: row["version"],
        ">Cases": lambda row: f"{row['cases']:,}",
        ">As judged": lambda row: rate(row, "raw"),
        ">Corrected": lambda row: rate(row, "corrected"),
        ">PPI++": (lambda row: rate(row, "ppi")) if "ppi" in runs else None,
    }
    words = result.problem or "The corrected interval carries the uncertainty of both the run and the judge."
    if not result.problem and runs["corrected"].isna().any():
        words += " A dash means that no true rate would give the judged one: these labels do not describe that run."
    if "ppi" in runs:
        words += " PPI++ uses each version's own labels, and is a dash where there are none or they are not random."
    return Section("True pass rate", [Grid.of(runs, columns), words])


def more_labels(result: Calibration) -> Section:
    """The labels that the wanted precision takes."""
    more = result.needed
    if not more:
        return Section()
    aim = f"both rates to within ±{100 * more['precision']:g} points"
    if not more["draw"]:
        return Section("More labels", [f"These labels are enough to know {aim}."])
    words = (
        f"To know {aim} takes about {plural(more['failures'], 'more failure')} and "
        f"{plural(more['passes'], 'more pass', 'more passes')} among the {BASES[result.basis]}, which a random draw of "
        f"{plural(more['draw'], 'output')} should hold. With --log, --sheet FILE.csv writes them as a blind sheet."
    )
    return Section("More labels", [words])
