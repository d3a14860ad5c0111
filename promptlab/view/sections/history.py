"""Releases over time, and versions side by side."""

from dataclasses import replace
from functools import partial

import numpy as np

from promptlab.analysis.history import History, scoreboard_of, step
from promptlab.metrics.metric import CHANGES
from promptlab.stats import flips
from promptlab.stats.intervals import Flags
from promptlab.view import plot
from promptlab.view.blocks import MOST_ROWS, Cell, Columns, Figure, Grid, Row
from promptlab.view.links import Linked
from promptlab.view.order import MOST_COLUMNS, restless
from promptlab.view.picks import counted, link, scored_label
from promptlab.view.section import Section
from promptlab.view.sections.opening import opening
from promptlab.view.table_cells import TONES, change_cell, change_heading, estimate_cell
from promptlab.view.versions import version_names
from promptlab.wording.numbers import UNKNOWN, p_value
from promptlab.wording.phrases import listing, when


def history(result: History) -> Section:
    """The latest version's standing, and each version's estimate and flips."""
    board, metric, last = scoreboard_of(result), result.metric, result.overall.iloc[-1]
    names = version_names(board)
    noun, estimate = "release" if result.releases else "version", metric.estimate_name
    latest = Cell(metric.show(last[estimate]), aside=f"95% interval {metric.show_span(last['lower'], last['upper'])}")
    tiles = {
        f"{noun.title()}s": Cell(f"{len(result.versions):,}"),
        f"{metric.title} of {listing([last['version']])}": latest,
    }
    if metric.states == flips.STATES:
        for label, state in ("Always passing", flips.PASS), ("Always failing", flips.FAIL):
            tiles[label] = Cell(counted(board, label, board.in_state(result.versions, state)))
    against = "50%" if metric.relative else "the one before it" if result.releases else result.versions[0]
    wavering = counted(board, "Chronically unstable", board.ids.isin(result.chronic).to_numpy(), noun="case")
    chronic = Linked(wavering, f" unstable three {noun}s running: {listing(result.chronic)}.")
    notes = board.sums.account.merged(result.notes)
    first = opening(
        kind_of_page="Release history" if result.releases else "Versions side by side",
        subject=listing(result.versions, 6),
        level="note",
        word="",
        answer=f"Each {noun} is held against {against}.",
        reasons=[("warn", chronic)] if result.chronic else [],
        tiles=tiles,
        notes=[f"{metric.title}: {metric.legend}.", *notes] if metric.legend else notes,
    )

    def flipped(row: Row, change: str) -> str | Cell:
        if not (metric.relative or row["against"]):
            return UNKNOWN
        cases = step(board, row["version"], result.releases).change == CHANGES.index(change)
        label = f"{change.capitalize()} in {names[row['version']]}"
        shown = filter(None, [row["against"], row["version"]])
        return Cell(counted(board, label, cases, *shown), TONES[change] if row[change] else "muted")

    def scored(row: Row) -> str:
        return counted(board, scored_label(board, row["version"]), board.scored(row["version"]), row["version"])

    def shared(row: Row) -> str | Cell:
        if not row["against"]:
            return UNKNOWN
        both = step(board, row["version"], result.releases).both
        count = counted(board, f"Shared by {names[row['version']]}", both, row["against"], row["version"])
        return Cell(
            count, aside=when(both.any(), f"{metric.show(row['paired_before'])} → {metric.show(row['paired_after'])}")
        )

    table = result.overall
    held = table[table["against"].notna()]
    theirs = held["against"].map(table.set_index("version")["cases"])
    differ = bool((held["paired"].ne(held["cases"]) | held["paired"].ne(theirs)).any())
    columns: Columns = {
        noun.title(): lambda row: row["version"],
        ">Cases": scored,
        f">{metric.title}": lambda row: estimate_cell(metric, row[estimate], row["lower"], row["upper"]),
        ">Shared cases": shared if differ else None,
        change_heading(metric): lambda row: change_cell(metric, row),
        ">p": lambda row: p_value(row["p_value"]),
        ">Fixed": lambda row: flipped(row, "fixed"),
        ">Broke": lambda row: flipped(row, "broke"),
    }
    grid = Grid.of(table.fillna({"against": ""}), columns, most=len(result.versions))
    reading = (
        f"The {noun}s do not all have the same cases. Each one's own figure is on all that it has. Its change is on "
        "the shared cases, and is the difference between the two figures beside their number."
    )
    return Section("", [*first.blocks, grid, when(differ, reading)], first.headline)


def trends(result: History) -> Section:
    """Each family's estimate in each version."""
    if result.families.empty:
        return Section()
    board, metric, versions = scoreboard_of(result), result.metric, result.versions[-MOST_COLUMNS:]
    estimates = result.families.pivot(index="family", columns="version", values=metric.estimate_name)

    def cell(version: str, row: Row) -> str:
        text, label = metric.show(row[version]), scored_label(board, version, row[""])

        def cases() -> Flags:
            return np.asarray(board.scored(version) & board.family.eq(row[""]))

        return text if text == UNKNOWN else link(board, text, label, cases, version)

    columns: Columns = {"Family": lambda row: row[""]} | {f">{name}": partial(cell, name) for name in versions}
    grid = replace(Grid.of(estimates.rename_axis("").reset_index(), columns), matrix=True)
    chart = Figure(lambda: plot.trends(result), f"{metric.title} in each family, version by version.")
    cut = f"The table has the last {len(versions)} of {len(result.versions):,} versions. The JSON has them all."
    return Section("Families", [chart, grid, when(versions != result.versions, cut)])


def case_map(result: History) -> Section:
    """The state in each version of the cases that ever moved or wavered."""
    moving = restless(result)
    if moving.empty:
        return Section()
    shown = when(len(moving) > MOST_ROWS, f", of which the {MOST_ROWS} that flipped most are shown")
    board = scoreboard_of(result)
    count = counted(board, "Changed state or wavered", board.ids.isin(moving.index).to_numpy(), noun="case")
    verdicts = result.metric.states == flips.STATES
    wavered = when(verdicts, " or were unstable")
    return Section(
        "Cases that moved",
        [
            Figure(lambda: plot.case_map(result), "Each restless case's state in each version.", small=True),
            Linked(count, f" of {len(result.states):,} changed state{wavered}{shown}."),
            when(verdicts, "● is a stable pass, ~ unstable and ✕ a stable fail. A blank has no verdict."),
        ],
    )
