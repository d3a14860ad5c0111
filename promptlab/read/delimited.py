"""CSV and its kin. DuckDB reads the rows, strictly, so that one that is ragged or cut off is never accepted."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from promptlab.errors import InputError
from promptlab.read import sql
from promptlab.read.csv_layout import LENIENT, Layout, find_layout, first_lines, read_csv, top_rows
from promptlab.read.files import HEAD, MAX_RECORD, File, with_line_feeds
from promptlab.read.header_row import TOP, filled, is_number, title_notes
from promptlab.read.table import Table, no_rows, query
from promptlab.schema import FALSE_WORDS, TRUE_WORDS
from promptlab.wording.phrases import plural, shorten
from promptlab.write.spreadsheet import ESCAPED, FORMULA

_FAST = f"buffer_size = {8 << 20}"
"""Options under which threads guess where rows start. A long row, or a cell that looks like rows, fails the scan."""
_IN_ORDER = f"parallel = false, max_line_size = {MAX_RECORD}, buffer_size = {2 * MAX_RECORD + 1}"
"""Options that read any row up to the limit."""
_BAD_QUOTE = b'\nx"x\n'
"""Reading in order, DuckDB drops a last row whose quote is never closed. After this line, it refuses that row."""
_BARELY_QUOTED = re.compile(r'(?<![^\t\n])(?!"(?:[^"\t\n]|"")*" *[\t\n])"[^\t\n]*(?=\t|\n+[^\n])')
"""A cell that starts with a quote, and is not one quoted value. One that ends the file may have been cut off."""
_FEW_FILES = 2
"""DuckDB may read more files than this each in order, so any that could end inside a quote is checked first."""
_RAGGED = ("MISSING COLUMNS", "TOO MANY COLUMNS")
"""DuckDB's names for a row with the wrong number of cells."""


@dataclass(eq=False, kw_only=True)
class Delimited(Table):
    file: File
    layout: Layout
    mended: bool = False
    """Whether `file` is now a tidy copy. Its rows are on the same lines as the original's."""

    is_text = True

    @property
    def kind(self) -> Hashable:
        return self.headers, self.layout.header, self.layout.delimiter, len(self.layout.lines_above)

    def scan(self, tables: Sequence[Self]) -> str:
        if len(tables) > _FEW_FILES:
            for table in tables:
                if not table.mended and table._has_odd_quotes:
                    table.mend()
        options = _IN_ORDER if all(table.mended for table in tables) else _FAST
        source = self._source([table.file for table in tables], options)
        cells = ", ".join(map(_unescaped, self.columns)) if ESCAPED in self.headers else "*"
        return f"SELECT {cells}, file_index FROM {source} WHERE {self._holds_data}"

    def places(self) -> Iterator[str]:
        return (f"line {line}" for line in self._lines)

    def mend(self) -> None:
        """Copy the file without what DuckDB refuses and people accept, or raise the error for its first real fault.

        That is mixed line ends, an accent below the head that is not UTF-8, blank rows of the wrong length, and
        quotes that are only text between tabs.
        """
        titles = len(self.layout.lines_above)
        *_, below_titles = self.file.read_text().split("\n", titles)
        data = ("\n" * titles + below_titles).encode()
        if self.layout.delimiter == "\t" and any(self._rejects(data)):
            data = _with_quotes_as_text(data.decode(), len(self.headers)).encode()

        kept, end = [], 0
        for offset, fault in self._rejects(data):
            start, line_end = _line_from(data, offset)
            if not _is_blank(data[start:line_end].decode(errors="replace"), self.layout.delimiter):
                raise self._error(data, start, fault)
            kept.append(data[end:start])
            end = line_end
        self.file = self.file.rewritten([*kept, data[end:]])
        self.mended = True

    @property
    def _holds_data(self) -> str:
        """SQL for whether a row is neither the header, which joined files repeat, nor blank."""
        named = zip(self.columns, self.layout.header, strict=True)
        is_header = " AND ".join(f"coalesce({column}, '') = {sql.text(header)}" for column, header in named)
        # Most rows start with a visible character, which spares them the pattern.
        return f"""CASE WHEN {is_header} THEN false WHEN c0 >= '!' THEN true
            ELSE regexp_matches(concat({self.cells}), '\\S') END"""

    @cached_property
    def _has_odd_quotes(self) -> bool:
        with self.file.plain.open("rb") as stream:
            blocks = iter(lambda: stream.read(HEAD), b"")
            return sum(block.count(b'"') for block in blocks) % 2 == 1

    @cached_property
    def _lines(self) -> list[int]:
        """The line on which each row of `scan` starts."""
        breaks = rf"len(regexp_extract_all(concat_ws(' ', {self.cells}), '\r\n?|\n'))"

        def every_row() -> str:
            # With a single column, DuckDB would take an empty line for a row.
            source = self._source([self.file], f"{LENIENT}, {_IN_ORDER}", spare_columns=1)
            return f"SELECT {breaks} AS breaks, {self._holds_data} AS kept FROM {source}"

        rows = query([self], every_row).to_pydict()
        titles = len(self.layout.lines_above)
        with self.file.plain.open(encoding="utf-8", errors="replace") as lines:
            for _ in range(titles):
                lines.readline()
            starts = first_lines(lines, rows["breaks"])
            return [titles + line for line, kept in zip(starts, rows["kept"], strict=True) if kept]

    def _source(self, files: Sequence[File], options: str, spare_columns: int = 0) -> str:
        paths = [file.plain for file in files]
        width = len(self.headers) + spare_columns
        return read_csv(paths, self.layout.delimiter, width, f"skip = {len(self.layout.lines_above)}, {options}")

    def _rejects(self, data: bytes) -> Iterator[tuple[int, str]]:
        """The offset of each row of `data` that DuckDB refuses, in order, and its name for the fault."""
        copy = self.file.rewritten([data, _BAD_QUOTE])
        source = self._source([copy], f"store_rejects = true, {_IN_ORDER}")
        end = len(data.rstrip(b"\n"))
        found = sql.run(f"""
            CREATE TEMPORARY TABLE scanned AS SELECT count(COLUMNS(*)) FROM {source};
            SELECT line_byte_position - 1 AS offset, max(error_type)::VARCHAR AS fault
            FROM reject_errors WHERE line_byte_position <= {end} GROUP BY ALL ORDER BY ALL""")
        return zip(found["offset"].to_pylist(), found["fault"].to_pylist(), strict=True)

    def _error(self, data: bytes, start: int, fault: str) -> InputError:
        """The error for the refused row at byte `start` of `data`."""
        line = data.count(b"\n", 0, start) + 1
        delimiter = self.layout.delimiter
        rows = top_rows(data[start : start + HEAD].decode(errors="ignore"), delimiter, limit=1)
        if fault not in _RAGGED or not rows:
            return InputError(
                f"{self.label}, line {line}: a quoted value is cut off or badly closed, or the row is over "
                f"{MAX_RECORD >> 20} MiB. Copy the file again, or correct the quotes."
            )
        [row] = rows
        return InputError(
            f"{self.label}, line {line}: {plural(len(row), 'field')} where the header has {len(self.headers)}: "
            f"{shorten(delimiter.join(row))!r}. If the file was cut off, copy it again; "
            f"if a value holds {delimiter!r}, put it in double quotes."
        )


def read_delimited(file: File) -> Table:
    """The table in a file of delimited text. Only its head is looked at here."""
    label = str(file.path)
    if "\0" in file.text[:20]:
        raise InputError(f"{label} is not a table or a log that promptlab reads. Export it as CSV or JSONL.")
    if ".jsonl" in file.path.suffixes and re.match(r'\s*(".*"\r?\n){2}', file.text) and '","' not in file.text[:200]:
        raise InputError(f"{label}: each line is one quoted text. Write each record as a JSON object, with its fields.")
    layout = find_layout(file)
    if not filled(layout.names):
        raise InputError(f"{label} has no header in its first {TOP} rows. Put the column names at the top.")
    if _is_of_values(layout, file):
        raise InputError(f"{label} has no header: its first row holds only values. Put the column names above it.")
    if file.whole and not _has_rows(file, layout):
        raise no_rows(label)

    table = Delimited(
        label,
        file.name,
        layout.names,
        notes=title_notes(label, layout.titles),
        decimal_comma=layout.delimiter == ";",
        file=file,
        layout=layout,
    )
    # DuckDB skips rows and not lines, so a quote in a title could make it skip data without a word.
    # And a header of several lines is known again only with the line ends that the layout has.
    if '"' in "".join(layout.lines_above) or "\n" in "".join(layout.header):
        table.mend()
    return table


def _is_of_values(layout: Layout, file: File) -> bool:
    """Whether the header may be a row of numbers or a verdict. Every row like it would be dropped as a header."""
    header = layout.header
    are_numbers = all(map(is_number, header))
    is_verdict = len(header) == 1 and header[0].strip().lower() in (*TRUE_WORDS, *FALSE_WORDS)
    if not (are_numbers or is_verdict):
        return False
    lines = [line.strip() for line in file.text.lower().splitlines()]
    comes_again = lines.count(layout.delimiter.join(header).strip().lower()) > 1
    if are_numbers:
        as_pandas_numbers_them = tuple(map(str, range(len(header))))
        return comes_again or len(header) == 1 or header != as_pandas_numbers_them
    return comes_again and not any(map(is_number, lines))


def _has_rows(file: File, layout: Layout) -> bool:
    """Whether any line is neither blank nor a line of the header."""
    lines = with_line_feeds(file.text).split("\n")[len(layout.lines_above) :]
    header_lines = lines[: "".join(layout.header).count("\n") + 1]
    return any(line not in header_lines and not _is_blank(line, layout.delimiter) for line in lines)


def _with_quotes_as_text(text: str, width: int) -> str:
    """Many programs write tabs and quote nothing. If each line is a whole row, a cell may merely start with a quote."""
    if any(line.count("\t") != width - 1 for line in text.split("\n") if line.strip()):
        return text
    return _BARELY_QUOTED.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', text)


def _is_blank(line: str, delimiter: str) -> bool:
    return not any(cell.strip() not in ("", '""') for cell in line.split(delimiter))


def _line_from(data: bytes, offset: int) -> tuple[int, int]:
    """The start and end of the first line from `offset` that is not empty."""
    start = offset
    while data.startswith(b"\n", start):
        start += 1
    end = data.find(b"\n", start)
    return start, len(data) if end < 0 else end


def _unescaped(column: str) -> str:
    """SQL for a cell without the apostrophe that promptlab put before a formula."""
    pattern = sql.text(f"^'({FORMULA})")
    return f"regexp_replace({column}, {pattern}, '\\1') AS {column}"
