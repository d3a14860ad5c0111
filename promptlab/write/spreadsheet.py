"""CSV that is safe to open in a spreadsheet, and that promptlab reads back unchanged."""

from __future__ import annotations

import csv
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

ESCAPED = "formulas_escaped"
"""An empty last column, there only if some text was given a leading apostrophe to stop it from running."""
FORMULA = r"'*\s*[-=+@]"
"""How a formula starts. Text that already has apostrophes gets one more, so that taking one off restores it."""
_SIGNED_NUMBER = r"[-+]?\d+\.?\d*"
_NOT_TEXT = "biufmM"
"""NumPy's letters for booleans, numbers, durations and dates."""


def to_csv(frame: pd.DataFrame) -> str:
    """`frame` as CSV, with an apostrophe before any text or header that a spreadsheet would run as a formula."""
    safe = frame.copy()
    escaped = False
    for name, column in frame.items():
        if column.dtype.kind in _NOT_TEXT:
            continue
        text = column.astype("str")
        risky = text.str.match(FORMULA) & ~text.str.fullmatch(_SIGNED_NUMBER)
        safe[name] = text.mask(risky, "'" + text)
        escaped = escaped or risky.any()

    headers = frame.columns.astype("str")
    safe.columns = headers.where(~headers.str.match(FORMULA), "'" + headers)
    if escaped:
        safe[ESCAPED] = None
    written = str(safe.to_csv(index=False, lineterminator="\n"))
    if "\r" in written:  # Python quotes a cell for the line ending that it writes, while readers end a row at either.
        return str(safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC))
    return written
