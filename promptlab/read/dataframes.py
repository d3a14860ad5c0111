"""A DataFrame → a table, which is then read by the same rules as a file."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import pyarrow as pa

from promptlab.read.table import Table, from_arrow, text_column

if TYPE_CHECKING:
    import pandas as pd


def from_frame(frame: pd.DataFrame) -> Table:
    """The columns of `frame`, and the levels of its index that have names."""
    named_levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    if named_levels:
        frame = frame.reset_index(named_levels)
    columns = [_arrow(column) for _, column in frame.items()]
    rows = pa.table(columns, names=[str(header) for header in frame.columns])
    return from_arrow("The DataFrame", "log", rows, lines=range(len(frame)))


def _arrow(column: pd.Series) -> pa.Array:
    """As it is typed or, where its values are of mixed or unusual types, as text."""
    if column.dtype != object:
        with suppress(pa.ArrowException, TypeError):
            return pa.array(column)
    return text_column(column.astype(object).where(column.notna(), None))
