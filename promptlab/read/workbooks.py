"""Excel workbooks: each sheet of cases is a table of text, as if it had been saved as CSV."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa

from promptlab.errors import InputError
from promptlab.read.files import ZIP, File, check_expansion, empty
from promptlab.read.header_row import TOP, Header, filled, find_header, names_cases, title_notes
from promptlab.read.json_keyed import is_summary
from promptlab.read.roles import role_of
from promptlab.read.sheet_extent import check_extents
from promptlab.read.table import Table, from_arrow, text_column
from promptlab.schema import normal
from promptlab.wording.phrases import listing

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_NEARLY_ALL = 0.8
_LONGEST_SUMMARY = 20


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[str]]
    """Every row from the first, empty ones too, all of one length."""

    @cached_property
    def _found(self) -> Header:
        return find_header(self.rows[:TOP])

    @property
    def header(self) -> tuple[str, ...]:
        return self._found.names

    @cached_property
    def columns(self) -> set[tuple[str, ...]]:
        """Each column that has a header, from there down."""
        return {column for column in zip(self.header, *self.rows[self._found.last + 1 :], strict=True) if column[0]}

    def is_part_of(self, other: Sheet) -> bool:
        """Whether `other` repeats this sheet and adds columns, as a sheet of grades does one of outputs."""
        return self.columns < other.columns

    def table(self, label: str, version: str, notes: tuple[str, ...]) -> Table:
        """The rows under the header, without those that are empty or repeat it."""
        first, last, _ = self._found
        below = enumerate(self.rows[last + 1 :], start=last + 2)
        kept = {number: row for number, row in below if filled(row) and row != self.rows[last]}
        columns = [text_column(row[index] or None for row in kept.values()) for index in range(len(self.header))]
        rows = pa.table(columns, names=list(self.header))
        notes += title_notes(label, self.rows[:first])
        return from_arrow(label, version, rows, lines=list(kept), notes=notes)


def read_workbook(file: File, wanted: Collection[str] = ()) -> list[Table]:
    """The sheets with a `wanted` column, else those that name cases, else those that are laid out alike.

    In a log, several are each a version.
    """
    sheets = [sheet for sheet in _sheets(file) if any(map(filled, sheet.rows))]
    if not sheets:
        raise empty(file.path)
    with_wanted = [sheet for sheet in sheets if set(map(normal, wanted)) & set(map(normal, sheet.header))]
    with_cases = [sheet for sheet in with_wanted or sheets if names_cases(sheet.header)]
    chosen = with_cases or with_wanted or _without_ids(sheets)
    chosen = [sheet for sheet in chosen if not any(sheet.is_part_of(other) for other in chosen)]

    read = [sheet.name for sheet in chosen]
    left_out = [sheet.name for sheet in sheets if sheet.name not in read]
    notes = (f"{file.path}: read sheet {listing(read)} and left out {listing(left_out)}.",) if left_out else ()
    if len(chosen) == 1:
        return [chosen[0].table(str(file.path), file.name, notes)]
    return [sheet.table(f"{file.path}, sheet {sheet.name}", sheet.name, notes) for sheet in chosen]


def _without_ids(sheets: list[Sheet]) -> list[Sheet]:
    """The widest sheet that has inputs, else the first that is no summary of a longer one, and those like it."""
    with_inputs = [sheet for sheet in sheets if "input" in map(role_of, sheet.header)]
    longer = (sheet for sheet in sheets if len(sheet.rows) > len(sheets[0].rows) and not is_summary(sheet.name))
    opens_with_totals = is_summary(sheets[0].name) and len(sheets[0].rows) <= _LONGEST_SUMMARY
    first = next(longer, sheets[0]) if opens_with_totals else sheets[0]
    main = max(with_inputs, key=lambda sheet: filled(sheet.header), default=first)
    columns = set(map(normal, main.header))
    return [sheet for sheet in sheets if len(columns & set(map(normal, sheet.header))) >= _NEARLY_ALL * len(columns)]


def _sheets(file: File) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if file.head.startswith(ZIP):
            _check_size(file)
        with file.plain.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        return [Sheet(name, _rows(book.get_sheet_by_name(name, load_merged_cells=True))) for name in book.sheet_names]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError) as error:
        raise InputError(
            f"{file.path} is cut off, or is not a workbook or a log that promptlab reads ({error}). "
            "Copy it again, or export it as CSV."
        ) from None


def _check_size(file: File) -> None:
    with zipfile.ZipFile(file.plain) as archive:
        check_expansion(file.path, sum(member.file_size for member in archive.infolist()))
        check_extents(file.path, archive)


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    """A formula's error is its text, such as `#REF!`. A cell merged down several rows belongs to each of them."""
    from python_calamine import CellError

    rows = [
        [cell.value if isinstance(cell, CellError) else _text(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _text(value: object) -> str:
    """A workbook keeps the number 7 as 7.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
