"""Choices between two versions' outputs, against a log's preferences. 1 is the earlier version, and 2 the later."""

import re
from collections.abc import Collection

import pandas as pd

from promptlab.errors import InputError
from promptlab.holdout.roster import LABEL_ID
from promptlab.judges.label_names import BETWEEN
from promptlab.judges.pairwise import choice_of, sides_in
from promptlab.schema import ORIGIN, SIDES, TIE
from promptlab.wording.phrases import and_listing, listing, naturally

RIVAL = "rival_attempt"
"""A pair is the later version's attempt, and this is the earlier one's row in the roster."""
_EXCHANGED = {1: "2", 2: "1"}


def are_pairs(table: pd.DataFrame) -> bool:
    """Whether a label file names two outputs on each row."""
    return LABEL_ID in table and bool(table[LABEL_ID].str.contains(BETWEEN).any())


def rivals(tables: Collection[pd.DataFrame], attempts: pd.DataFrame) -> tuple[str, str]:
    """The two versions that were labelled, in the order of the log's files and then of their names.

    Labels that do not name their sides are taken in that order only where it is plain, as with v2 and v10.
    """
    named = [table[LABEL_ID].dropna().str.split(BETWEEN).explode() for table in tables if are_pairs(table)]
    labelled = attempts[attempts[LABEL_ID].isin(pd.concat(named))] if named else attempts
    sides = [table[header].str.strip() for table in tables for header in sides_in(table)]
    if sides and not named:
        labelled = attempts[attempts["version"].isin(pd.concat(sides))]
    if labelled.empty:
        raise InputError(
            "None of the labelled pairs is in the log. Give the log that was labelled, with both versions."
        )
    origins = labelled.reindex(columns=[ORIGIN])[ORIGIN].fillna(0).groupby(labelled["version"]).min()
    versions = sorted(origins.index, key=lambda version: (origins[version], naturally(version)))
    if len(versions) != 2:
        raise InputError(
            f"A preference is between two versions, and these labels are of {listing(versions)}. "
            "Calibrate one pair of versions at a time, from a log that has both."
        )
    in_order = origins.nunique() == 2 or tuple(versions) == SIDES or len({re.sub(r"\d+", "", v) for v in versions}) == 1
    silent = [table for table in tables if not are_pairs(table) and not sides_in(table)]
    if silent and not in_order:
        raise InputError(
            f"{silent[0].attrs['label']} does not say which of {and_listing(versions)} is 1. "
            "Add the columns version_1 and version_2."
        )
    return versions[0], versions[1]


def paired(attempts: pd.DataFrame, versions: tuple[str, str]) -> pd.DataFrame:
    """The later version's attempts, each with its `RIVAL` if it has one."""
    earlier, later = (attempts[attempts["version"] == version] for version in versions)
    key = ["case_id", "repeat"]
    return later.join(earlier[key].reset_index(names=RIVAL).set_index(key), on=key)


def mapped_back(
    table: pd.DataFrame, headers: Collection[str], pairs: pd.DataFrame, roster: pd.DataFrame
) -> pd.DataFrame:
    """A file of choices between outputs as they were shown, as choices between the versions."""
    if not are_pairs(table):
        return table
    both = pairs.dropna(subset=RIVAL)
    later, earlier = both[LABEL_ID].to_numpy(), roster[LABEL_ID][both[RIVAL].astype(int)].to_numpy()
    in_order = table[LABEL_ID].map(dict(zip(earlier + BETWEEN + later, later, strict=True)))
    exchanged = table[LABEL_ID].map(dict(zip(later + BETWEEN + earlier, later, strict=True)))
    table = table.assign(**{LABEL_ID: in_order.astype("str").fillna(exchanged.astype("str")).fillna(table[LABEL_ID])})
    for header in headers:
        other = table[header].str.strip().str.lower().map(choice_of, na_action="ignore").map(_EXCHANGED)
        table[header] = table[header].mask(exchanged.notna() & other.notna(), other)
    return table


def as_choices(rows: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
    """The `shown` attempts of the pairs in `rows`, with both outputs, and `preference` as 1, 2 or tie."""
    later = shown.loc[rows.index]
    earlier = shown.reindex(rows[RIVAL]).set_axis(rows.index)
    if "output" in later:
        later = later.assign(output_1=earlier["output"]).rename(columns={"output": "output_2"})
    if "preference" not in later:
        return later
    choices = _choices(later, earlier, "2", "1").fillna(_choices(earlier, later, "1", "2"))
    return later.assign(preference=choices)


def _choices(own: pd.DataFrame, other: pd.DataFrame, won: str, lost: str) -> pd.Series:
    """What the preferences on one version's rows say. One that names a third version says nothing of this pair."""
    said, version = own["preference"].astype("str"), own["version"].astype("str")
    is_candidate = version != "baseline"
    wins = (said == version) | ((said == "candidate") & is_candidate)
    loses = (said == other["version"].astype("str")) | ((said == "baseline") & is_candidate)
    return pd.Series(None, own.index, "str").mask(loses, lost).mask(wins, won).mask(said == TIE, "tie")
