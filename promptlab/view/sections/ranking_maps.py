"""A ranking in detail: pair by pair, family by family, and case by case."""

from functools import partial

import numpy as np

from promptlab.analysis.history import History, scoreboard_of
from promptlab.analysis.ranking import Ranking, contest_of
from promptlab.stats.intervals import Flags
from promptlab.view import plot
from promptlab.view.blocks import Cell, Columns, Figure, Folded, Grid, Row, Rows
from promptlab.view.order import MOST_COLUMNS, largest_families
from promptlab.view.picks import counted, differ_label, link, scored_label
from promptlab.view.section import Section
from promptlab.view.sections.scoreboard_cases import scoreboard_cases
from promptlab.view.table_cells import change_cell
from promptlab.view.versions import version_names
from promptlab.wording.names import short_names
from promptlab.wording.numbers import p_value
from promptlab.wording.phrases import plural, when

MOST_CELLS = 1200
"""The figures for a version in a family that a page has, each of which carries its cases."""


def head_to_head(result: Ranking) -> Section:
    """Who clearly beats whom, and the cases on which each pair differs."""
    contest = contest_of(result)
    board, metric, names, pairs = contest.board, contest.board.metric, version_names(contest.board), contest.pairs
    if pairs.empty:
        return Section()
    named = [contest.best, contest.recommended]
    shown = pairs[pairs["b"].isin(contest.order[:MOST_COLUMNS]) | pairs["a"].isin(named) | pairs["b"].isin(named)]

    def ahead(first: str, second: str) -> Flags:
        gain = metric.sign * (board.values(first).mean - board.values(second).mean)
        return np.asarray(contest.common & (gain.round(12) > 0))

    def wins(first: str, second: str) -> str:
        return counted(board, f"{names[first]} ahead of {names[second]}", ahead(first, second), first, second)

    def differ(row: Row) -> str:
        pair = row["a"], row["b"]
        return counted(board, differ_label(board, *pair), ahead(*pair) | ahead(*reversed(pair)), *pair)

    columns: Columns = {
        "Version": lambda row: names[row["a"]],
        "Against": lambda row: names[row["b"]],
        f">Lead{when(metric.unit, f', {metric.unit}')}": partial(change_cell, metric),
        ">p": lambda row: p_value(row["p_adjusted"]),
        ">Differ": differ,
        ">Ahead": lambda row: wins(row["a"], row["b"]),
        ">Behind": lambda row: wins(row["b"], row["a"]),
    }
    clear = plural(int(pairs["direction"].ne("").sum()), "clearly differs", "clearly differ")
    reading = (
        f"Of {plural(len(pairs), 'pair')}, {clear}, after allowing for how many are tested. "
        "Choose a cell to read the cases on which its two versions differ."
    )
    rest = when(len(shown) < len(pairs), f"These are {len(shown):,} of the pairs. The JSON has them all.")
    chart = Figure(lambda: plot.head_to_head(result), "Each version's lead over each other.")
    return Section(
        "Head to head", [chart, reading, Folded("The pairs as a table", lambda: [Grid.of(shown, columns), rest])]
    )


def strengths(result: Ranking) -> Section:
    """Each version's estimate in each family."""
    contest, table = contest_of(result), result.families
    board, families = contest.board, largest_families(table)
    if len(families) < 2:
        return Section()
    estimates = table.set_index(["version", "family"])["estimate"].to_dict()
    shown = families[: max(MOST_CELLS // len(contest.order), MOST_COLUMNS)]
    cases = {family: contest.common & board.family.eq(family).to_numpy() for family in shown}

    headings = short_names(shown, 16)

    def cell(version: str, family: str) -> Cell:
        text, label = board.metric.show(estimates[version, family]), scored_label(board, version, family)
        return Cell(link(board, text, label, cases[family].copy, version))

    def grid(some: list[str]) -> Grid:
        rows: Rows = [[version_names(board)[name], *(cell(name, family) for family in some)] for name in contest.order]
        sizes = ["Cases", *(counted(board, f"Ranked on, in {family}", cases[family]) for family in some)]
        return Grid(["Version", *(f">{headings[family]}" for family in some)], [sizes, *rows], matrix=True)

    grids = [grid(shown[start : start + 6]) for start in range(0, len(shown), 6)]
    rest = when(len(shown) < len(families), f"These are the {len(shown):,} largest families. The JSON has them all.")
    reading = "Choose a cell to read its cases. A small family's figures swing widely by chance, and are not tested."
    chart = Figure(lambda: plot.strengths(result), f"{board.metric.title} of each version in each family.")
    return Section("Families", [chart, reading, Folded("The families as tables", lambda: [*grids, rest])])


def all_cases(result: Ranking | History) -> Section:
    """Every case, with what each version made of it."""
    if isinstance(result, History):
        return scoreboard_cases(scoreboard_of(result), result.versions)
    contest = contest_of(result)
    return scoreboard_cases(contest.board, contest.order, contest.unranked)
