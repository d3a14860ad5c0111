"""What an agent or a chat did differently: its turns, its tool calls and their errors."""

from collections.abc import Iterator

import pandas as pd

from promptlab.analysis.behaviour import Tables, compared, paired, switched, tables
from promptlab.analysis.comparison import Comparison, evidence_of
from promptlab.analysis.evidence import Evidence
from promptlab.schema import SIDES
from promptlab.stats.intervals import Flags
from promptlab.view.blocks import Block, Cell, Columns, Grid, Row
from promptlab.view.links import Linked
from promptlab.view.picks import counted
from promptlab.view.section import Section
from promptlab.wording.numbers import decimal, p_value
from promptlab.wording.phrases import and_listing, plural, shorten, when

MOST_TOOLS = 15
_TITLES = {"turns": "Turns by the model", "calls": "Tool calls", "errors": "Tool errors"}


def behaviour(diff: Comparison) -> Section:
    """Turns, tool calls and tool errors per attempt, and each tool's use before and after. It changes no verdict."""
    evidence = evidence_of(diff)
    unknown = _unknown_roles(evidence)
    if not any(side.converses for side in evidence.conduct):
        return Section("Behaviour", [unknown]) if unknown else Section()
    found = tables(evidence)
    is_paired = paired(evidence).any()
    blocks: list[Block] = [" ".join(filter(None, [*_absences(evidence), when(is_paired, _finding(evidence, found))]))]
    measures = found.measures if len(found.tools) else found.measures.iloc[:1]
    blocks.append(_measures(evidence, measures))
    if len(found.tools):
        words = "How often each tool is called."
        words += when(is_paired, " A case started or stopped if only one version ever calls that tool in it.")
        blocks += [words, _tools(evidence, found.tools)]
    return Section("Behaviour", [*filter(None, [*blocks, unknown]), _method(evidence, len(found.tools) > 0)])


def _unknown_roles(evidence: Evidence) -> str:
    before, after = evidence.conduct
    roles = and_listing(map(shorten, sorted(before.strangers | after.strangers)))
    return when(
        roles,
        f"Unknown roles ({roles}) speak in {plural(before.unread + after.unread, 'transcript')}. Their turns do not "
        "count as the model's, and a transcript with no turn by the model is left out. Log its role as assistant.",
    )


def _absences(evidence: Evidence) -> Iterator[str]:
    """A version that made no calls, and one of which that is not known."""
    any_tools = any(side.tools for side in evidence.conduct)
    for version, conduct in zip((evidence.baseline, evidence.candidate), evidence.conduct, strict=True):
        if version is None:
            continue
        if not conduct.seen.any():
            yield f"There are no transcripts of {shorten(version)}, so its behaviour cannot be compared."
        elif any_tools and not conduct.tools:
            yield f"{shorten(version)} makes no tool calls at all. Any actions that it writes as text are not counted."
    if not any_tools:
        yield "No transcript has a tool call."


def _finding(evidence: Evidence, found: Tables) -> str:
    """Where only one version calls tools, fewer calls and errors go without saying, and would sound like a gain."""
    before, after = (bool(side.tools) for side in evidence.conduct)
    if before != after:
        return ""
    moved = found.measures[found.measures["direction"] != ""]
    changes = [f"{row['direction']} {_TITLES[row['measure']].lower()}" for row in moved.to_dict("records")]
    sentences = [when(changes, f"The candidate has {and_listing(changes).replace(' by the model', '')} per attempt.")]
    for direction, word in (("fewer", "less"), ("more", "more")):
        tools = found.tools["tool"][found.tools["direction"] == direction]
        subject = "It" if any(sentences) else "The candidate"
        sentences.append(when(len(tools), f"{subject} calls {and_listing(tools)} {word} often."))
    return " ".join(filter(None, sentences)) or "There is no clear change in behaviour."


def _method(evidence: Evidence, has_tools: bool) -> str:
    label = "Has transcripts to compare" if paired(evidence).any() else "Has a transcript"
    cases = counted(evidence, label, compared(evidence), noun="case")
    if not paired(evidence).any():
        return Linked("These are means per attempt, over ", cases, ".")
    adjusted = when(has_tools, " Each p-value is adjusted for all the rows of both tables.")
    return Linked("These are means per attempt, over the ", cases, f" with a transcript in both versions.{adjusted}")


def _measures(evidence: Evidence, table: pd.DataFrame) -> Grid:
    def moved(row: Row, word: str) -> Cell:
        before, after = (side.mean((row["measure"], None)) for side in evidence.conduct)
        cases = after > before if word == "More" else after < before
        return _cases(evidence, f"{word} {_TITLES[row['measure']].lower()}", cases)

    columns: Columns = {"Per attempt": lambda row: _TITLES[row["measure"]], **_figures(evidence)}
    if paired(evidence).any():
        columns = {
            **columns,
            ">Cases with more": lambda row: moved(row, "More"),
            ">With fewer": lambda row: moved(row, "Fewer"),
        }
    return Grid.of(table, columns)


def _tools(evidence: Evidence, table: pd.DataFrame) -> Grid:
    def switch(row: Row, change: str) -> Cell:
        label = f"{change.capitalize()} calling {shorten(row['tool'])}"
        return _cases(evidence, label, switched(evidence, row["tool"])[change])

    def failing(row: Row) -> Cell:
        """The cases in which the tool failed, for each version that has transcripts."""
        parts: list[str] = []
        for side, conduct in zip(SIDES, evidence.conduct, strict=True):
            if conduct.seen.any():
                cases = compared(evidence) & (conduct.total(("errors", row["tool"])) > 0)
                parts += [" → ", counted(evidence, f"{shorten(row['tool'])} failed in the {side}", cases)]
        any_failed = row["baseline_errors"] > 0 or row["candidate_errors"] > 0
        return Cell(Linked(*parts[1:]), "" if any_failed else "muted")

    is_paired = paired(evidence).any()
    columns: Columns = {
        "Calls per attempt": lambda row: shorten(row["tool"]),
        **_figures(evidence),
        ">Cases that started": (lambda row: switch(row, "started")) if is_paired else None,
        ">Stopped": (lambda row: switch(row, "stopped")) if is_paired else None,
        ">Had errors": failing if table[["baseline_errors", "candidate_errors"]].gt(0).any(axis=None) else None,
    }
    return Grid.of(table, columns, MOST_TOOLS)


def _figures(evidence: Evidence) -> Columns:
    """Each version's mean if it has transcripts, and the change if both have."""
    before, after = (side.seen.any() for side in evidence.conduct)
    is_paired = paired(evidence).any()
    return {
        ">Baseline": (lambda row: decimal(row["baseline"], 2)) if before else None,
        ">Candidate": (lambda row: decimal(row["candidate"], 2)) if after else None,
        ">Change": _change if is_paired else None,
        ">p": (lambda row: p_value(row["p_adjusted"])) if is_paired else None,
    }


def _change(row: Row) -> Cell:
    delta, lower, upper = (decimal(row[name], 2, signed=True) for name in ("delta", "delta_lower", "delta_upper"))
    span = when(row["delta_lower"] < row["delta_upper"], f"{lower} to {upper}")
    return Cell(f"{row['direction']} {delta}".strip(), "warn" if row["direction"] else "", span)


def _cases(evidence: Evidence, label: str, cases: Flags) -> Cell:
    return Cell(counted(evidence, label, cases), "" if cases.any() else "muted")
