"""What each version answered beside what was expected, on the cases where the two can be compared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from promptlab.analysis.evidence import Evidence
from promptlab.metrics.sides import positions
from promptlab.read import sql
from promptlab.read.matching import answer
from promptlab.schema import SIDES
from promptlab.stats.intervals import Flags


@dataclass(frozen=True)
class Answers:
    rows: pd.DataFrame
    """side, case (its position), expected, output, attempts, passes, and `share` of the case's scored attempts."""
    sides: tuple[str, ...]
    """The candidate is alone if the baseline has no answers, as an accepted release has none."""
    expected: frozenset[str]
    """What any case expects, those that are left out included."""
    compared: Flags
    left_out: Flags
    """The cases that expect an answer, and on which some side has no scored attempt."""
    unscored: Flags
    """The compared cases that also have unscored attempts."""


def has_answers(evidence: Evidence) -> bool:
    return {"expected", "output"} <= set(evidence.log.columns)


def read_answers(evidence: Evidence, where: str = "true") -> Answers:
    """One pass over the log. Texts are as exact match compares them, and a blank output is an answer."""
    log = evidence.log
    answered = "error IS NULL" if "error" in log.columns else "true"
    rows = log.query(f"""
        SELECT CASE WHEN version = {sql.text(evidence.candidate)} THEN 'candidate' ELSE 'baseline' END AS side,
            case_id, nfc_normalize({answer("expected")}) AS expected,
            nfc_normalize(coalesce({answer("output")}, '')) AS output,
            {"passed IS NOT NULL" if evidence.account.decided_by else answered} AS scored,
            count(*) AS attempts, count(*) FILTER (passed) AS passes
        FROM obs WHERE version IN ({sql.texts(filter(None, [evidence.baseline, evidence.candidate]))})
            AND {sql.trimmed("expected")} <> '' AND {where} GROUP BY ALL ORDER BY ALL""").to_pandas()
    rows["case"] = positions(rows.pop("case_id"), evidence.ids)
    scored = rows.pop("scored")

    def cases(chosen: pd.Series | slice) -> Flags:
        return np.asarray(np.bincount(rows["case"][chosen], minlength=len(evidence.ids)) > 0)

    sides = SIDES if (scored & rows["side"].eq("baseline")).any() else SIDES[1:]
    compared = np.all([cases(scored & rows["side"].eq(side)) for side in sides], axis=0)
    kept = rows[scored & compared[rows["case"]]]
    kept = kept.assign(share=kept["attempts"] / kept.groupby(["side", "case"])["attempts"].transform("sum"))
    expected = frozenset(rows["expected"].unique())
    return Answers(kept, sides, expected, compared, cases(slice(None)) & ~compared, cases(~scored) & compared)


def by_side(rows: pd.DataFrame, keys: list[str], sides: tuple[str, ...]) -> pd.DataFrame:
    """The cases that each side has under `keys`, and their `delta`. A side that is absent has unknown numbers."""
    table = rows.groupby([*keys, "side"])["share"].sum().unstack("side").reindex(columns=list(sides)).fillna(0)
    table = table.reindex(columns=list(SIDES)).rename_axis(columns=None).astype(float)
    return table.assign(delta=table["candidate"] - table["baseline"]).round(9)
