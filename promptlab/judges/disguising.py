"""A calibration's rows without their text. Labels are joined to a log by real ids, so this comes last."""

from collections.abc import Collection

import pandas as pd
import pyarrow as pa

from promptlab.judges.labels import TEXTS
from promptlab.judges.pairwise import OUTPUTS, SIDES
from promptlab.read import sql
from promptlab.read.disguise import Disguise, surveying
from promptlab.read.hidden import FREE_TEXT, hidden, holds_no_text, is_free_text, shown_pin
from promptlab.schema import PIN

_ALWAYS_HIDDEN = ("group", "seed", "preference")


def disguise_of(rows: pd.DataFrame, from_text: Collection[str]) -> Disguise:
    """For rows that came from label files. `from_text` is as for `Disguise.of`."""
    columns = [column for column in (*FREE_TEXT, *TEXTS) if column in rows]
    table = pa.Table.from_pandas(rows[columns].astype("str"), preserve_index=False)
    return Disguise.of(sql.run(surveying(columns), {"obs": table}), from_text)


def without_text(
    rows: pd.DataFrame, disguise: Disguise, log_columns: Collection[str], by: Collection[str]
) -> pd.DataFrame:
    """Of a log's columns without a role, only those that are sliced by stay."""
    sliced = [column for column in ("model", *by) if column in rows and not holds_no_text(column)]
    unwanted = [
        column for column in (*TEXTS, *OUTPUTS, *log_columns) if not holds_no_text(column) and column not in sliced
    ]
    # A column of the log may have the name of one that the calibration made, such as `verdict`.
    rows = rows.drop(columns=[name for name in unwanted if name not in ("verdict", "truth")], errors="ignore")
    # A class is a name like any other.
    names = [*SIDES, *rows.filter(regex="^(truth$|verdict$|human:|judge:)").select_dtypes("str")]
    for column in rows:
        if column in FREE_TEXT:
            rows[column] = disguise.series(column, rows[column])
        elif column in (*_ALWAYS_HIDDEN, *sliced, *names) or column.startswith(PIN):
            values = rows[column].dropna().unique()
            rows[column] = rows[column].replace({value: _shown(column, value) for value in values})
    return rows


def _shown(column: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    if column.startswith(PIN):
        return shown_pin(column.removeprefix(PIN), value.strip())
    return hidden(value) if column in _ALWAYS_HIDDEN or is_free_text("case_id", value) else value
