"""Where to look: slices that got worse, other columns that moved, and what the broken cases share."""

import numpy as np
import pandas as pd

from promptlab.analysis.cases import watched
from promptlab.analysis.comparison import Comparison, evidence_of
from promptlab.analysis.evidence import Evidence
from promptlab.analysis.leads import Leads, leads
from promptlab.view.blocks import Block, Cell, Columns, Grid, Row
from promptlab.view.picks import counted, flags_at, link
from promptlab.view.section import Section
from promptlab.view.table_cells import change_cell, change_heading
from promptlab.wording.numbers import amount, p_value
from promptlab.wording.phrases import plural, shorten, when

MOST_LEADS = 6


def where(diff: Comparison) -> Section:
    """Leads for a reader, which change no verdict. In a page, each row of cases filters the explorer."""
    evidence = evidence_of(diff)
    if not evidence.headline.both.any():
        return Section()
    found = leads(evidence)
    blocks: list[Block] = []
    if len(found.worse):
        words = (
            f"Of {plural(found.searched, 'slice')} of the log's other columns, {len(found.worse):,} got worse by "
            "more than chance explains. Each p-value is adjusted for the whole search."
        )
        blocks += [words, _worse(evidence, found)]
    if len(found.moved):
        words = "These columns have no role, and clearly moved. To have one judged, declare it a score in the policy."
        blocks += [words, _moved(found)]
    if len(found.shared):
        blocks += [f"What the {found.broke:,} broken cases have in common.", _shared(evidence, found)]
    if len(found.tools):
        words = "The broken cases changed their use of these tools more than the others did, and beyond chance."
        blocks += [words, _tools(evidence, found)]
    return Section("Where to look", blocks)


def _worse(evidence: Evidence, found: Leads) -> Grid:
    table = found.worse.assign(name=found.worse["column"] + " = " + found.worse["slice"])
    several = len(watched(evidence)) > 1

    def to_cases(row: Row, text: str) -> str:
        metric = row["metric"]
        label = row["name"] + when(several, f", by {metric.name}")
        return link(evidence, text, label, lambda: flags_at(evidence, row["members"]), metric.column)

    columns: Columns = {
        "Slice": lambda row: Cell(to_cases(row, row["name"]), aside=when(several, row["metric"].title)),
        ">Cases": lambda row: to_cases(row, f"{row['paired']:,}"),
        ">Baseline": lambda row: row["metric"].show(row["baseline_estimate"]),
        ">Candidate": lambda row: row["metric"].show(row["candidate_estimate"]),
        ">Change" if several else change_heading(evidence.headline.metric): lambda row: change_cell(row["metric"], row),
        ">Elsewhere": lambda row: row["metric"].show_change(row["elsewhere"]),
        ">p": lambda row: p_value(row["p_adjusted"]),
    }
    return Grid.of(table, columns, MOST_LEADS)


def _moved(found: Leads) -> Grid:
    def signed(value: float) -> str:
        return amount(value, signed=True)

    columns: Columns = {
        "Column": lambda row: row["column"],
        ">Baseline": lambda row: amount(row["baseline"]),
        ">Candidate": lambda row: amount(row["candidate"]),
        ">Change": lambda row: Cell(
            signed(row["delta"]), aside=f"{signed(row['delta_lower'])} to {signed(row['delta_upper'])}"
        ),
        ">p": lambda row: p_value(row["p_adjusted"]),
    }
    return Grid.of(found.moved, columns)


def _tools(evidence: Evidence, found: Leads) -> Grid:
    def what(row: Row) -> str:
        return f"{row['change']} calling {shorten(row['tool'])}"

    def among(row: Row, cases: str, label: str) -> Cell:
        return Cell(counted(evidence, f"{label} {what(row)}", row[cases]), aside=f"of {row[f'all_{cases}']:,}")

    columns: Columns = {
        "Change": lambda row: link(
            evidence, what(row)[0].upper() + what(row)[1:], f"Broke, and {what(row)}", lambda: row["broken"]
        ),
        ">Broken cases": lambda row: among(row, "broken", "Broke, and"),
        ">Other cases": lambda row: among(row, "others", "Did not break, and"),
        ">p": lambda row: p_value(row["p_adjusted"]),
    }
    return Grid.of(found.tools, columns, MOST_LEADS)


def _shared(evidence: Evidence, found: Leads) -> Grid:
    """Traits of the very same cases make one row."""
    traits: dict[tuple[int, ...], list[tuple[str, str]]] = {}
    for kind, value, members in found.shared.itertuples(index=False):
        traits.setdefault(tuple(members), []).append((kind, shorten(value, 140)))
    table = pd.DataFrame({"members": map(np.array, traits), "traits": traits.values()})

    def to_cases(row: Row, text: str) -> str:
        return link(evidence, text, f"Broke, with {row['traits'][0][1]}", lambda: flags_at(evidence, row["members"]))

    def in_common(row: Row) -> Cell:
        (_, value), *others = row["traits"]
        return Cell(to_cases(row, value), aside=" · ".join(f"{kind.capitalize()}: {text}" for kind, text in others[:2]))

    def family(row: Row) -> Cell:
        total = len(row["members"])
        name, count = next(evidence.family.iloc[row["members"]].value_counts().items())
        return Cell(name, aside=f"{count:,} of {total:,}") if 2 * count > total else Cell("mixed", "muted")

    columns: Columns = {
        "In common": in_common,
        "Kind": lambda row: row["traits"][0][0],
        ">Cases": lambda row: to_cases(row, f"{len(row['members']):,}"),
        "Family": family if evidence.families and evidence.families.count > 1 else None,
    }
    return Grid.of(table, columns, MOST_LEADS)
