"""The sections of a calibration study between its first screen and its method."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from promptlab.analysis.judge import VERSION_LIKE, Calibration
from promptlab.errors import plural, shorten
from promptlab.figures import UNKNOWN, percent
from promptlab.stats.exact import significant
from promptlab.view import plot
from promptlab.view.blocks import MOST_ROWS, Block, Cell, Facts, Figure, Folded, Grid, Section
from promptlab.view.sections.judge_correction import rate, shift

Row = Mapping[str, Any]
Columns = dict[str, Callable[[Row], str | Cell] | None]
RATES = {"tpr": "Failures caught (TPR)", "tnr": "Passes accepted (TNR)"}
BASES = {"all": "labels", "dev": "dev labels", "held_out": "held-out labels"}
MOST_DISAGREEMENTS = 100


def kappa(value: float) -> str:
    return f"{value:.2f}".replace("-", "−") if value == value else UNKNOWN


def _marked(row: Row, name: str) -> Cell:
    cell = rate(row, name)
    return Cell(f"differs {cell.text}", "warn", cell.aside) if significant(row.get(f"{name}_p", 1)) else cell


def _columns(result: Calibration) -> Columns:
    if result.pairwise:
        return {
            ">Pairs": lambda row: f"{row['labels']:,}",
            ">Right, original": lambda row: percent(row["original"]),
            ">Right, swapped": lambda row: percent(row["swapped"]),
            ">Right in both": lambda row: rate(row, "both"),
            ">Same choice": lambda row: percent(row["consistent"]),
            ">Position bias": lambda row: shift(row, "position_bias"),
            ">Length bias": (lambda row: shift(row, "length_bias")) if result.wanted.lengths else None,
        }
    return {
        f">{RATES['tpr']}": lambda row: _marked(row, "tpr"),
        f">{RATES['tnr']}": lambda row: _marked(row, "tnr"),
        ">Failures": lambda row: f"{row['failures']:,}",
        ">Passes": lambda row: f"{row['passes']:,}",
        ">No verdict": lambda row: f"{row['missing']:,}",
        ">Kappa": lambda row: kappa(row["kappa"]),
    }


def agreement(result: Calibration) -> Section:
    """The confusion matrix, dev beside held-out, and how far the people agree."""
    n, blocks = result.overall, list[Block]()
    if result.pairwise:
        blocks.append(
            "Position bias is the points over 50% that go to the output shown first."
            + (" Length bias is how many points more often the judge chooses the longer output than the labels do.")
            * bool(result.wanted.lengths)
        )
    else:
        facts = {
            "Missed": (
                f"{n['failures'] - n['failures_caught']:,} of "
                f"{plural(n['failures'], 'failure')} got a pass. These raise a pass rate."
            ),
            "False alarms": (
                f"{n['passes'] - n['passes_accepted']:,} of "
                f"{plural(n['passes'], 'pass', 'passes')} got a fail. These lower it."
            ),
            "Agreement": (
                f"{percent(n['agreement'])} of verdicts match the label. Kappa, "
                f"which is 0 for chance and 1 for a perfect match, is {kappa(n['kappa'])}."
            ),
        }
        blocks += [Figure(lambda: plot.confusion(result), "Labels against verdicts.", small=True), Facts(facts.items())]
    return Section("Agreement", blocks + [_parts(result)] * result.pairwise)


def _parts(result: Calibration) -> Grid:
    parts = [result.overall | {"part": "Held out" if result.dev else "All"}] + [
        d | {"part": "Dev"} for d in [result.dev] if d
    ]
    return Grid.of(pd.DataFrame(parts), {"Labels": lambda row: row["part"], **_columns(result)})


def people(result: Calibration) -> Section:
    """Agreement between each two label columns: the ceiling for a judge."""
    if result.people.empty:
        return Section()
    columns: Columns = {
        "Labels by": lambda row: f"{row['first']} and {row['second']}",
        ">Outputs": lambda row: f"{row['labels']:,}",
        ">Agree": lambda row: percent(row["agreement"]),
        ">Kappa": None if result.pairwise else lambda row: kappa(row["kappa"]),
        ">Judge agrees": lambda row: percent(row["judge_agreement"]),
    }
    note = (
        "The label is the majority's. A column filled in only to "
        "settle disputes will agree with the others about half the time."
    )
    return Section("People", [Grid.of(result.people, columns), (len(result.people) > 1 and note) or None])


def threshold(result: Calibration) -> Section:
    """The ROC curve of a judge that gives scores."""
    if result.roc.empty:
        return Section()
    words = (
        f"A score of {result.thresholds[result.judge]} or more "
        f"{'is flagged' if result.flagged else 'passes'}: the dot on the "
        "curve. Moving up the curve catches more failures, and moving right fails more good outputs."
    )
    return Section("Threshold", [Figure(lambda: plot.roc(result), "The ROC curve.", small=True), words])


def slices(result: Calibration) -> Section:
    """Dev beside held-out, each slice, and whether one calibration carries across them."""
    blocks: list[Block] = [_parts(result) if result.dev and not result.pairwise else None]
    for by, table in result.slices.groupby("by", sort=False):
        if by in result.uneven:
            blocks.append(
                f"One calibration does not carry across {by}. "
                "A figure that “differs” is further from the other rows' than chance explains."
            )
        elif not result.pairwise:
            blocks.append(f"No difference by {by} is beyond chance, though wide intervals can hide one.")
        first = ["both"] if result.pairwise else ["tpr", "tnr"]
        if not result.pairwise:
            table = table.assign(even=~significant(table[["tpr_p", "tnr_p"]]).any(axis=1))
        table = table.sort_values(["even"] * (len(table) > MOST_ROWS and not result.pairwise) + first)
        blocks.append(Grid.of(table, {by.capitalize(): lambda row: row["slice"], **_columns(result)}))
    return Section("Slices", blocks)


def judges(result: Calibration) -> Section:
    """Several judges, each against the first on the same labels."""
    if result.judges.empty:
        return Section()

    def versus(row: Row, name: str) -> Cell:
        cell, better = shift(row, f"{name}_delta"), row[f"{name}_delta"] > 0
        if not significant(row[f"{name}_p"]):
            return cell
        return Cell(f"{'better' if better else 'worse'} {cell.text}", "good" if better else "bad", cell.aside)

    named: Columns = {"Judge": lambda row: row["judge"]}
    changes: Columns = {
        ">Failures caught, points": lambda row: versus(row, "tpr"),
        ">Passes accepted, points": lambda row: versus(row, "tnr"),
    }
    return Section(
        "Judges",
        [
            Grid.of(result.judges.drop(columns=["tpr_p", "tnr_p"]), named | _columns(result)),
            f"Against {result.judge}, on the labels that both graded. “Better” and “worse” are beyond chance.",
            Grid.of(result.judges[1:], named | changes),
        ],
    )


def true_rates(result: Calibration) -> Section:
    """Each version's pass rate as judged, and corrected for the judge's errors."""
    if (runs := result.runs).empty:
        return Section()
    columns: Columns = {
        "Version": lambda row: row["version"],
        ">Cases": lambda row: f"{row['cases']:,}",
        ">As judged": lambda row: rate(row, "raw"),
        ">Corrected": lambda row: rate(row, "corrected"),
        ">PPI++": (lambda row: rate(row, "ppi")) if "ppi" in runs else None,
    }
    words = result.problem or "The corrected interval carries the uncertainty of both the run and the judge." + (
        " A dash means that no true rate would give the judged one: "
        "these labels do not describe that run." * bool(runs["corrected"].isna().any())
    )
    ppi = (
        " PPI++ uses each version's own labels, "
        "and is a dash where there are none or they were clearly not drawn at random."
    )
    return Section("True pass rate", [Grid.of(runs, columns), words + ppi * ("ppi" in runs)])


def more_labels(result: Calibration) -> Section:
    """The labels that the wanted precision takes."""
    if not (more := result.needed):
        return Section()
    aim = f"both rates to within ±{100 * more['precision']:g} points"
    return Section(
        "More labels",
        [
            f"To know {aim} takes about {plural(more['failures'], 'more failure')} and "
            f"{plural(more['passes'], 'more pass', 'more passes')} "
            f"among the {BASES[result.basis]}, which a random draw of "
            f"{plural(more['draw'], 'output')} should hold. "
            "With --log, --sheet FILE.csv writes them as a blind sheet."
            if more["draw"]
            else f"These labels are enough to know {aim}."
        ],
    )


def disagreements(result: Calibration, most: int = MOST_DISAGREEMENTS) -> Section:
    """The outputs that the judge got wrong, with their text: up to `most` of each kind."""
    table = result.disagreements
    if table.empty:
        return Section()

    def words(name: str) -> Callable[[Row], str] | None:
        if name not in table or table[name].nunique() < 1 + (name in (*VERSION_LIKE, "family")):
            return None
        return lambda row: "" if pd.isna(row[name]) else shorten(str(row[name]), 500)

    def choice(name: str) -> Callable[[Row], str]:
        return lambda row: {0: "tie", 1: "1", 2: "2"}.get(row[name], UNKNOWN)

    columns: Columns = {"Case": words("case_id")}
    columns |= {name.capitalize(): words(name) for name in (*VERSION_LIKE, "family", *result.wanted.by)}
    if result.pairwise:
        columns |= {">Label": choice("truth"), ">Original": choice("verdict"), ">Swapped": choice("swapped")}
    columns |= {">Score": words("judge_score")} | {n.title(): words(n) for n in ("input", "expected", "output")}
    columns["Judge's reason"] = words("reason")
    kinds = (
        {"Wrong in either order": table}
        if result.pairwise
        else {
            "Failures that the judge missed": table[~table["truth"]],
            "Passes that the judge failed": table[table["truth"]],
        }
    )
    blocks: list[Block] = [
        "From the dev labels, so that fixing them leaves the held-out ones unseen." * bool(result.dev)
    ]
    for kind, rows in ((kind, rows) for kind, rows in kinds.items() if len(rows)):
        first, rest = Grid.of(rows.head(5), columns), Grid.of(rows[5:], columns, most - 5)
        blocks += [f"{kind}: {len(rows):,}{', of which the first 5' * bool(rest.rows)}.", first]
        blocks.append(Folded(f"The next {len(rest.rows):,}", [rest]) if rest.rows else None)
    return Section("Disagreements", blocks)
