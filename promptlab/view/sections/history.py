"""Releases over time, and versions side by side."""

from promptlab.analysis.history import History
from promptlab.stats import flips
from promptlab.view import plot
from promptlab.view.blocks import MOST_ROWS, Cell, Columns, Figure, Grid, Row
from promptlab.view.order import restless
from promptlab.view.section import Section
from promptlab.view.sections.opening import opening
from promptlab.view.table_cells import change_cell, change_heading, count_cell, estimate_cell
from promptlab.wording.numbers import UNKNOWN, p_value
from promptlab.wording.phrases import listing, plural, when


def history(result: History) -> Section:
    """The latest version's standing, and each version's estimate and flips."""
    metric, last = result.metric, result.overall.iloc[-1]
    noun, estimate = "release" if result.releases else "version", metric.estimate_name
    latest = Cell(metric.show(last[estimate]), aside=f"95% interval {metric.show_span(last['lower'], last['upper'])}")
    tiles = {
        f"{noun.title()}s": Cell(f"{len(result.versions):,}"),
        f"{metric.title} of {listing([last['version']])}": latest,
    }
    if metric.states == flips.STATES:
        tiles["Always passing"] = Cell(f"{result.states.eq('pass').all(axis=1).sum():,}")
        tiles["Always failing"] = Cell(f"{result.states.eq('fail').all(axis=1).sum():,}")
    against = "50%" if metric.relative else "the one before it" if result.releases else result.versions[0]
    chronic = f"{plural(len(result.chronic), 'case')} unstable three {noun}s running: {listing(result.chronic)}."
    first = opening(
        kind_of_page="Release history" if result.releases else "Versions side by side",
        subject=listing(result.versions, 6),
        level="note",
        word="",
        answer=f"Each {noun} is held against {against}.",
        reasons=[("warn", chronic)] if result.chronic else [],
        tiles=tiles,
        notes=[f"{metric.title}: {metric.legend}.", *result.notes] if metric.legend else result.notes,
    )

    def flipped(row: Row, name: str) -> str | Cell:
        compared = metric.relative or row["against"]
        return count_cell(row[name], "good" if name == "fixed" else "bad") if compared else UNKNOWN

    columns: Columns = {
        noun.title(): lambda row: row["version"],
        ">Cases": lambda row: f"{row['cases']:,}",
        f">{metric.title}": lambda row: estimate_cell(metric, row[estimate], row["lower"], row["upper"]),
        change_heading(metric): lambda row: change_cell(metric, row),
        ">p": lambda row: p_value(row["p_value"]),
        ">Fixed": lambda row: flipped(row, "fixed"),
        ">Broke": lambda row: flipped(row, "broke"),
    }
    grid = Grid.of(result.overall.fillna({"against": ""}), columns, most=len(result.versions))
    return Section("", [*first.blocks, grid], first.headline)


def trends(result: History) -> Section:
    """Each family's estimate in each version."""
    if result.families.empty:
        return Section()
    metric, versions = result.metric, result.versions[-12:]
    estimates = result.families.pivot(index="family", columns="version", values=metric.estimate_name)[versions]
    rows = [[str(family), *map(metric.show, row)] for family, *row in estimates.itertuples()]
    grid = Grid(["Family", *(f">{version}" for version in versions)], rows, matrix=True)
    chart = Figure(lambda: plot.trends(result), f"{metric.title} in each family, version by version.")
    return Section("Families", [chart, grid])


def case_map(result: History) -> Section:
    """The state in each version of the cases that ever moved or wavered."""
    moving = restless(result)
    if moving.empty:
        return Section()
    shown = when(len(moving) > MOST_ROWS, f", of which the {MOST_ROWS} most restless are shown")
    verdicts = result.metric.states == flips.STATES
    wavered = when(verdicts, " or were unstable")
    return Section(
        "Cases",
        [
            Figure(lambda: plot.case_map(result), "Each restless case's state in each version.", small=True),
            f"{plural(len(moving), 'case')} of {len(result.states):,} changed state{wavered}{shown}.",
            when(verdicts, "● is a stable pass, ~ unstable and ✕ a stable fail. A blank has no verdict."),
        ],
    )
