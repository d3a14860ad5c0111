"""An extractor's fields, and how each goes wrong."""

from functools import partial

from promptlab.analysis.comparison import Comparison, evidence_of, fields_of
from promptlab.analysis.evidence import Evidence
from promptlab.analysis.fields import Fields
from promptlab.read.objects import EXTRA, OUTCOMES, RIGHT, UNPARSEABLE
from promptlab.view.answer_cells import CHANGE, Tally, coverage, grouped, in_each, rise_tone
from promptlab.view.blocks import Cell, Columns, Facts, Grid, Row
from promptlab.view.links import Linked
from promptlab.view.section import Section
from promptlab.wording.numbers import UNKNOWN, percent
from promptlab.wording.phrases import shorten, when


def fields(diff: Comparison) -> Section:
    """Where JSON objects are expected: how often each field is right, wrong, missing, extra or unparseable."""
    found, evidence = fields_of(diff), evidence_of(diff)
    if found is None:
        return Section()
    unparseable = found.rows[found.rows["outcome"] == UNPARSEABLE]
    fails = when("match" in evidence.account.decided_by, ", though exact match fails the attempt")
    sentences = {
        "Unparseable": (unparseable, " got an output that is not a JSON object, which fails every field."),
        "In a code fence": (found.fenced, f" got the object inside a code fence. Its fields are read{fails}."),
    }
    facts = [
        (label, Linked(in_each(evidence, found.answers, rows, label.lower()), words))
        for label, (rows, words) in sentences.items()
        if len(rows)
    ]
    return Section("Fields", [Facts(facts), _grid(evidence, found), coverage(evidence, found.answers, "field")])


def _grid(evidence: Evidence, found: Fields) -> Grid:
    """The field that gained the most faults comes first, with its versions one under the other."""
    table, sides = found.table.copy(), found.answers.sides
    table["side"] = table["version"].eq(evidence.candidate).map({True: "candidate", False: "baseline"})
    faults = table["cases"] - table[RIGHT] + table[EXTRA]
    table["gained"] = faults.where(table["side"] == "candidate", -faults).groupby(table["field"]).transform("sum")
    table["expected"] = table.groupby("field")["cases"].transform("max") > 0
    table = table.sort_values(["expected", "gained"], ascending=False, kind="stable")
    rows_of = grouped(found.rows, "field", "outcome")

    def figure(outcome: str, row: Row) -> Cell:
        label = f"{row['side'].capitalize()}: {shorten(row['field'])} {outcome}"
        rows = rows_of(row["field"], outcome)
        changed = outcome != RIGHT and row["side"] != sides[0]
        tone = rise_tone(Tally.of(rows, CHANGE).value, good=False) if changed else ""
        return Tally.of(rows, row["side"]).cell(evidence, label, tone)

    columns: Columns = {
        "Field": lambda row: Cell(shorten(row["field"]), aside=when(len(sides) > 1, row["side"])),
        ">Share right": lambda row: percent(row[RIGHT] / row["cases"]) if row["cases"] else UNKNOWN,
        **{f">{outcome.capitalize()}": partial(figure, outcome) for outcome in OUTCOMES},
    }
    return Grid.of(table, columns)
