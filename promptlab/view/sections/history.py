"""Releases over time, and versions side by side."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from promptlab.analysis.history import History, scoreboard_of, step
from promptlab.metrics.metric import CHANGES
from promptlab.stats import flips
from promptlab.stats.exact import significant
from promptlab.stats.intervals import Flags
from promptlab.view import plot
from promptlab.view.blocks import Cell, Columns, Facts, Figure, Grid, Row
from promptlab.view.links import Linked
from promptlab.view.order import MOST_COLUMNS, restless
from promptlab.view.picks import counted, link, scored_label
from promptlab.view.section import Section
from promptlab.view.sections.method import provenance
from promptlab.view.sections.opening import opening
from promptlab.view.table_cells import TONES, change_cell, change_heading, estimate_cell
from promptlab.view.versions import version_names
from promptlab.wording.numbers import UNKNOWN, p_value
from promptlab.wording.phrases import and_listing, listing, when

ACROSS, WRAPS_AT = 100, 32
"""The letters of headings that fit across one table, and those past which a heading takes more lines."""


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
    wavering = counted(board, "Chronically unstable", board.ids.isin(result.chronic).to_numpy(), noun="case")
    chronic = Linked(wavering, f" unstable three {noun}s running: {listing(result.chronic)}.")
    account = board.sums.account
    notes = account.merged(note for note in result.notes if note not in account.spellings)
    first = opening(
        kind_of_page="Release history" if result.releases else "Versions side by side",
        subject=listing(result.versions, 6),
        level="note",
        word="",
        answer=_latest_step(result) if result.releases else _against_the_first(result),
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
    }
    if table["paired"].any():
        columns = {
            **columns,
            change_heading(metric): lambda row: change_cell(metric, row),
            ">p": lambda row: p_value(row["p_adjusted"]),
            ">Fixed": lambda row: flipped(row, "fixed"),
            ">Broke": lambda row: flipped(row, "broke"),
        }
    grid = Grid.of(table.fillna({"against": ""}), columns, most=len(result.versions))
    reading = (
        f"The {noun}s do not all have the same cases. Each one's own figure is on all that it has. Its change is on "
        "the shared cases, and is the difference between the two figures beside their number."
    )
    doubtful = (significant(table["p_adjusted"]) & table["direction"].eq("")).any()
    rule = "A small p is not enough: a change is clear only if its interval also excludes 0."
    return Section("", [*first.blocks, grid, when(differ, reading), when(doubtful, rule)], first.headline)


def _latest_step(result: History) -> str:
    names, metric, last = version_names(scoreboard_of(result)), result.metric, result.overall.iloc[-1]
    latest = names[last["version"]]
    if not last["paired"]:
        shares_none = f"{latest} shares no scored case with the release before it."
        return shares_none if len(result.versions) > 1 else f"{latest} is the only release so far."
    against = "50%" if metric.relative else names[last["against"]]
    standing = f"{last['direction']} than" if last["direction"] else "not clearly different from"
    each = when(len(result.versions) > 2 and not metric.relative, " Each release is held against the one before it.")
    return f"The latest release, {latest}, is {standing} {against} ({metric.show_move(last['delta'])}).{each}"


def _against_the_first(result: History) -> str:
    names, held = version_names(scoreboard_of(result)), result.overall.query("paired > 0")
    against = "50%" if result.metric.relative else names[result.versions[0]]
    if held.empty:
        return f"There is nothing to compare with {against}."
    parts = []
    for direction in [*sorted(set(held["direction"]) - {""}), ""]:
        own = [names[version] for version in held["version"][held["direction"] == direction]]
        if own:
            parts.append(f"{and_listing(own, 3)} {'are' if own[1:] else 'is'} {direction or 'not clearly different'}")
    return f"Compared with {against}: {'; '.join(parts)}."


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

    def grid(some: list[str]) -> Grid:
        columns: Columns = {"Family": lambda row: row[""]} | {f">{name}": partial(cell, name) for name in some}
        return replace(Grid.of(estimates.rename_axis("").reset_index(), columns), matrix=True)

    letters = sum(min(len(name), WRAPS_AT) for name in versions)
    per_table = len(versions) if letters <= ACROSS else math.ceil(len(versions) / 2)
    grids = [grid(versions[start : start + per_table]) for start in range(0, len(versions), per_table)]
    chart = Figure(lambda: plot.trends(result), f"{metric.title} in each family, version by version.")
    cut = f"The table has the last {len(versions)} of {len(result.versions):,} versions. The JSON has them all."
    return Section("Families", [chart, *grids, when(versions != result.versions, cut)])


def case_map(result: History) -> Section:
    """The state in each version of the cases that ever moved or wavered."""
    moving = restless(result)
    if moving.empty:
        return Section()
    board = scoreboard_of(result)
    count = counted(board, "Changed state or wavered", board.ids.isin(moving.index).to_numpy(), noun="case")
    verdicts = result.metric.states == flips.STATES
    wavered = when(verdicts, " or were unstable")
    return Section(
        "Cases that moved",
        [
            Figure(lambda: plot.case_map(result), "Each restless case's state in each version.", small=True),
            Linked(count, f" of {len(result.states):,} changed state{wavered}."),
            when(verdicts, "● is a stable pass, ~ unstable and ✕ a stable fail. A blank has no verdict."),
        ],
    )


def history_method(result: History) -> Section:
    """The statistics in a few lines, how the columns were read, and the inputs' hashes."""
    board = scoreboard_of(result)
    policy, account = board.policy, board.sums.account
    facts = {
        "Estimates": board.metric.method(policy.scope),
        "Many tests": when(not result.releases and len(result.versions) > 2, "Holm's adjustment across the versions."),
        "Columns": " ".join(account.merged(account.spellings)),
    }
    return Section("Method", [Facts(facts.items()), *provenance([policy.path, policy.split, *account.files], [])])
