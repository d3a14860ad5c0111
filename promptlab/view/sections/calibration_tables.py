"""The sections of a calibration study between its first screen and its method."""

from functools import partial

import pandas as pd

from promptlab.judges.binary import Binary
from promptlab.judges.calibration import Calibration
from promptlab.judges.pairwise import Pairwise
from promptlab.judges.rating import Rating
from promptlab.stats.exact import significant
from promptlab.view import plot
from promptlab.view.blocks import MOST_ROWS, Block, Cell, Columns, Figure, Grid, Row
from promptlab.view.section import Section
from promptlab.view.sections.calibration_binary import BinaryView
from promptlab.view.sections.calibration_choices import ClassView, PairwiseView
from promptlab.view.sections.calibration_kinds import BASES, KindView, figure, rate
from promptlab.view.sections.calibration_ratings import RatingView
from promptlab.wording.numbers import percent
from promptlab.wording.phrases import listing, plural, when

_VIEWS: dict[str, type[KindView]] = {
    "binary": BinaryView,
    "rating": RatingView,
    "class": ClassView,
    "pairwise": PairwiseView,
}


def view_of(result: Calibration) -> KindView:
    return _VIEWS[result.kind.name](result)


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
        ">Kappa": lambda row: figure(row["kappa"]),
        ">Judge agrees": lambda row: percent(row["judge_agreement"]),
        ">Judge's kappa": lambda row: figure(row["judge_kappa"]),
    }
    note = "The label is the majority's. A column filled in only to settle disputes will agree about half the time."
    if isinstance(result.kind, Rating):
        note = "The label is the people's mean. Kappa has quadratic weights, so a near miss costs little."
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
    return slices_up_to(result, MOST_ROWS)


def slices_up_to(result: Calibration, most: int) -> Section:
    """As `slices`, with `most` rows of each table at once. A terminal takes more, since it can unfold none."""
    view = view_of(result)
    blocks: list[Block] = [view.dev_beside_held_out() if result.dev and not isinstance(result.kind, Pairwise) else None]
    for by, table in result.slices.groupby("by", sort=False):
        if by in result.uneven:
            blocks.append(
                f"One calibration does not carry across {by}. "
                "A figure that “differs” is further from the other rows' than chance explains."
            )
        else:
            blocks.append(f"No difference by {by} is beyond chance, though wide intervals can hide one.")
        columns = {by.capitalize(): lambda row: row["slice"], **view.columns()}
        blocks += [view.slice_chart(by), Grid.of(view.worst_first(table), columns, most)]
    return Section("Slices", blocks)


def judges(result: Calibration) -> Section:
    """Several judges, each against the first on the same labels."""
    view = view_of(result)
    if result.judges.empty:
        return Section()

    def versus(row: Row, name: str) -> Cell:
        cell = rate(row, f"{name}_delta", view.show_gain)
        if not significant(row[f"{name}_p"]):
            return cell
        if row[f"{name}_delta"] > 0:
            return Cell(f"better {cell.text}", "good", cell.aside)
        return Cell(f"worse {cell.text}", "bad", cell.aside)

    own: Columns = {"Judge": lambda row: row["judge"], **view.columns()}
    changes: Columns = {
        "Judge": lambda row: row["judge"],
        **{f">{heading}": partial(versus, name=name) for name, heading in view.gains},
    }
    words = f"Against {result.judge}, on the labels that both graded. “Better” and “worse” are beyond chance."
    unmarked = result.judges.drop(columns=[f"{name}_p" for name, _ in view.gains])
    return Section("Judges", [Grid.of(unmarked, own), words, Grid.of(result.judges[1:], changes)])


def true_rates(result: Calibration) -> Section:
    """Each version's pass rate, mean or win rate as judged, and corrected for the judge's errors."""
    runs, view = result.runs, view_of(result)
    if runs.empty:
        return Section()
    columns: Columns = {
        "Version": lambda row: row["version"],
        ">Cases": lambda row: f"{row['cases']:,}",
        ">Labelled": (lambda row: f"{row['labels']:,}") if "declined" in runs else None,
        **view.run_columns(),
    }
    words = _about_rates(result, runs) if isinstance(result.kind, Binary) else _about_means(runs)
    return Section(f"True {view.mean_name}", [Grid.of(runs, columns), words, *view.changes()])


def _about_rates(result: Calibration, runs: pd.DataFrame) -> str:
    words = result.problem or "The corrected interval carries the uncertainty of both the run and the judge."
    if not result.problem and runs["corrected"].isna().any():
        words += " A dash means that no true rate would give the judged one: these labels do not describe that run."
    if "ppi" in runs:
        words += " PPI++ uses each version's own labels, and is a dash where there are none or they are not random."
    return words


def _about_means(runs: pd.DataFrame) -> str:
    words = "Each version is corrected from its own random labels, by PPI++, so a bias that differs does no harm."
    words += when(runs["labels"].eq(runs["cases"]).all(), " With a label on every output, that is the people's figure.")
    words += " Outputs with no verdict are left out" + when("wins" in runs, ", except from the people's count") + "."
    for reason, versions in runs[runs["declined"] != ""].groupby("declined")["version"]:
        words += f" Not corrected: {listing(versions)}. {'For each, ' if len(versions) > 1 else 'There, '}{reason}."
    return words


def more_labels(result: Calibration) -> Section:
    """The labels that the wanted precision takes."""
    more, overall = result.needed, result.overall
    within = f"to within ±{100 * more['precision']:g} points"
    aim, takes = f"the agreement {within}", f"about {more['draw']:,} more {BASES[result.basis]}"
    if isinstance(result.kind, Binary):
        aim = f"both rates {within}"
        kinds = (more["failures"], "more failure", "more failures"), (more["passes"], "more pass", "more passes")
        takes = (
            f"about {' and '.join(plural(*kind) for kind in kinds if kind[0])} "
            f"among the {BASES[result.basis]}, which a random draw of {plural(more['draw'], 'output')} should hold"
        )
    elif isinstance(result.kind, Rating):
        has_too_few = not result.runs.empty and result.runs["cases"].lt(more["each"]).any()
        if more["draw"] == 0 and has_too_few:
            return Section("More labels", ["Every case has a label, so only more cases would narrow the intervals."])
        aim = f"each version's mean to within ±{figure(more['precision'] * (overall['high'] - overall['low']))}"
        takes = f"random labels on about {more['each']:,} cases of each, which is "
        takes += f"more than there are. Start with {more['draw']:,} more" if has_too_few else f"{more['draw']:,} more"
    if not more["draw"]:
        return Section("More labels", [f"These labels are enough to know {aim}."])
    return Section("More labels", [f"To know {aim} takes {takes}. To draw them from a run, use promptlab label LOG."])
