"""An extractor's answers: what became of each field of the expected objects."""

from dataclasses import dataclass

import pandas as pd

from promptlab.analysis.answers import Answers, has_answers, read_answers
from promptlab.analysis.evidence import Evidence
from promptlab.read.field_checks import is_object
from promptlab.read.objects import EXTRA, OUTCOMES, as_object, dotted, outcomes, unfenced

FIELD_COLUMNS = ["field", "version", "cases", *OUTCOMES]


@dataclass(frozen=True)
class Fields:
    """Every case counts once. With repeats, it is shared out among the outcomes of its scored attempts."""

    answers: Answers
    rows: pd.DataFrame
    """side, case, share, field, outcome."""
    fenced: pd.DataFrame
    """The rows of `answers` whose object is inside a code fence."""
    table: pd.DataFrame


def find_fields(evidence: Evidence) -> Fields | None:
    """None unless objects are expected. Only then does it take a pass over the log."""
    if not (evidence.account.expects_objects and has_answers(evidence)):
        return None
    answers = read_answers(evidence, is_object("expected"))
    answered = answers.rows.assign(pair=answers.rows.groupby(["expected", "output"], sort=False).ngroup())
    found, fenced = [], []
    for pair, expected, output in answered.drop_duplicates("pair")[["pair", "expected", "output"]].to_numpy():
        wanted, inside = as_object(expected), unfenced(output)
        given = as_object(inside)
        if wanted is not None:
            found += [(pair, dotted(path), outcome) for path, outcome in outcomes(wanted, given)]
        if given is not None and inside != output:
            fenced.append(pair)
    if not found:
        return None
    rows = answered[["side", "case", "share", "pair"]].merge(pd.DataFrame(found, columns=["pair", "field", "outcome"]))
    return Fields(answers, rows, answered[answered["pair"].isin(fenced)], _table(evidence, rows, answers.sides))


def _table(evidence: Evidence, rows: pd.DataFrame, sides: tuple[str, ...]) -> pd.DataFrame:
    """A row for each field and version. `cases` are those that expect the field."""
    every = pd.MultiIndex.from_product([sorted(rows["field"].unique()), sides], names=["field", "side"])
    table = rows.groupby(["field", "side", "outcome"])["share"].sum().unstack("outcome")
    table = table.reindex(index=every, columns=list(OUTCOMES)).fillna(0).rename_axis(columns=None)
    table = table.assign(cases=table.drop(columns=EXTRA).sum(axis=1)).round(9).reset_index()
    table["version"] = table["side"].map({"baseline": evidence.baseline, "candidate": evidence.candidate})
    return table[FIELD_COLUMNS]
