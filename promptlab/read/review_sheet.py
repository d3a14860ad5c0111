"""The columns of a review sheet, and a sheet as cells, so that one row can change while the rest stay as they are."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from promptlab.schema import normal
from promptlab.write.spreadsheet import ESCAPED, FORMULA

FORMAT = "reviews-1"
KEY = ("version", "case_id", "fingerprint")
REQUIRED = (*KEY, "verdict")
RENAMED = "renamed_from"
"""The time and name of each exported row that this one replaces under a corrected name, a line each."""
COLUMNS = (*KEY, "graded", "verdict", "reviewer", "note", "reviewed_at", "change", "comparison", "format", RENAMED)
_DELIMITERS = ",;\t"
_LONGEST_HEADER = 1 << 16


def column_name(header: str) -> str:
    """One of `COLUMNS`, however it was spelt. Any other header keeps its own spelling."""
    return normal(header) if normal(header) in COLUMNS else header


@dataclass
class Sheet:
    """A CSV file of reviews or labels. Unlike a table that was read, it keeps its delimiter and nameless columns."""

    headers: list[str] = field(default_factory=lambda: [*COLUMNS, ESCAPED])
    rows: list[list[str]] = field(default_factory=list)
    delimiter: str = ","

    @classmethod
    def at(cls, path: Path, required: Collection[str] = REQUIRED) -> Sheet | None:
        """The sheet in a file. None unless that is UTF-8 text with the required columns on its first line."""
        if not path.is_file():  # A pipe can be read only once.
            return None
        try:
            with path.open(encoding="utf-8-sig", newline="") as stream:
                first_line = stream.readline(_LONGEST_HEADER)
                delimiter = max(_DELIMITERS, key=first_line.count)
                headers = next(csv.reader([first_line], delimiter=delimiter), [])
                if not set(required) <= set(map(column_name, headers)):
                    return None
                rows = [row for row in csv.reader(stream, delimiter=delimiter, strict=True) if "".join(row).strip()]
        except (OSError, UnicodeError, csv.Error):
            return None
        if ESCAPED in headers:
            rows = [[re.sub(f"^'({FORMULA})", r"\1", cell) for cell in row] for row in rows]
        return cls(headers, rows, delimiter)

    def cells(self, row: list[str]) -> dict[str, str]:
        return dict.fromkeys(COLUMNS, "") | dict(zip(map(column_name, self.headers), row, strict=False))

    def fill(self, row: list[str], cells: Mapping[str, str]) -> None:
        """Put `cells` into one of the rows, adding any column that the sheet lacks."""
        present = set(map(column_name, self.headers))
        self.headers += [name for name, text in cells.items() if text and name not in present]
        row += [""] * (len(self.headers) - len(row))
        for index, name in enumerate(map(column_name, self.headers)):
            row[index] = cells.get(name, row[index])

    def text(self) -> str:
        """As CSV that is safe to open in a spreadsheet."""
        headers = self.headers if ESCAPED in self.headers else [*self.headers, ESCAPED]
        stream = io.StringIO("", newline="")
        stream.write("\ufeff")
        csv.writer(stream, delimiter=self.delimiter, lineterminator="\n").writerow(headers)
        writer = csv.writer(stream, delimiter=self.delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for row in self.rows:
            safe = ["'" + cell if re.match(FORMULA, cell) else cell for cell in row]
            writer.writerow(safe + [""] * (len(headers) - len(row)))
        return stream.getvalue()
