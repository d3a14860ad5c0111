"""Observations as Arrow gives them → the DataFrame that `load` returns."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow as pa

from promptlab.read import sql
from promptlab.read.account import Account
from promptlab.read.answers import Answers
from promptlab.read.roles import distinct_keys
from promptlab.schema import ORIGIN, grade_name, is_grade, kind_of

if TYPE_CHECKING:
    import pandas as pd


def as_frame(rows: pa.Table, account: Account) -> pd.DataFrame:
    """With every attempt numbered, plain types, and the account in its `attrs`."""
    import pandas as pd

    origins = sql.run(f"SELECT DISTINCT version, {ORIGIN} FROM obs", {"obs": rows}).to_pylist()
    account |= Account(origins=tuple((row["version"], row[ORIGIN]) for row in origins))
    # An inferred grade stays under its own name, and is inferred again. `score_NAME` would claim a direction for it.
    own_names = set(distinct_keys(rows.column_names).values())
    copies = [column for column in account.inferred if column in own_names and grade_name(column) in own_names]
    if not account.decided_by and any(is_grade(column) for column in rows.column_names if column != "passed"):
        copies.append("passed")
    rows = rows.drop_columns([ORIGIN, *copies])

    for index, name in enumerate(rows.column_names):
        if not kind_of(name) or name == "messages":  # In a tool's metadata, that may be a count.
            rows = rows.set_column(index, name, _as_numbers(rows[name]))
    frame = rows.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    frame["repeat"] = _numbered(frame)
    for flag in {"protected", "cached"} & set(frame):
        frame[flag] = frame[flag].fillna(False).astype(bool)
    if "protected" in frame and frame["protected"].any():
        frame["protected"] = frame["case_id"].isin(frame["case_id"][frame["protected"]].unique())
    if account.by_answers:  # Advice must name the frame's columns, and not the file's.
        by_match = Answers("output", "expected").plain.as_verdict
        account = replace(account, presumed=("passed=passed",), by_answers=(f"passed={by_match}",))
    frame.attrs = account.to_attrs()
    return frame


def _numbered(frame: pd.DataFrame) -> pd.Series:
    """Each attempt's repeat. Those with none follow their case's numbered ones, in order of appearance."""
    unnumbered = frame["repeat"].isna()
    if not unnumbered.any():
        return frame["repeat"]
    case = [frame["version"], frame["case_id"]]
    last = frame["repeat"].groupby(case).transform("max").fillna(-1)
    return frame["repeat"].fillna(last + unnumbered.groupby(case).cumsum()).astype("int64")


def _as_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A text column as numbers, if they spell exactly the same: `007` and `1.10` stay text."""
    if not (pa.types.is_large_string(column.type) or pa.types.is_string(column.type)):
        return column
    # With a blank among them pandas makes whole numbers floats, which a long id does not survive.
    for kind in (pa.float64(),) if column.null_count else (pa.int64(), pa.float64()):
        try:
            column.slice(0, 100).cast(kind)
            numbers = column.cast(kind)
        except pa.ArrowInvalid:
            continue
        spelled = sql.run(
            "SELECT bool_and(text IN (number::VARCHAR, rtrim(rtrim(number::VARCHAR, '0'), '.'))) FROM cells",
            {"cells": pa.table({"text": column, "number": numbers})},
        )
        return numbers if spelled[0][0].as_py() else column
    return column
