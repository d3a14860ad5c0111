"""Saving a notebook's decisions. Each is merged, under a lock, with what the files hold at that moment."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from promptlab.errors import InputError
from promptlab.read.review_rows import Review, output_of, read_reviews, review_files, standing
from promptlab.read.review_sheet import COLUMNS, Sheet
from promptlab.wording.phrases import plural, shorten
from promptlab.write.atomic import write_atomic

Cells = Mapping[str, str]
_EDITED = ("verdict", "note", "reviewed_at")
_LOCK_SECONDS = 20


@dataclass(frozen=True)
class ReviewStore:
    given: tuple[Path, ...]
    """The files and folders that the comparison was made with. A row in one of them is changed where it is."""
    file: Path
    """Where new rows go. It is made by the first decision."""

    @classmethod
    def beside(cls, given: Sequence[Path], file: Path | None = None) -> ReviewStore:
        """Unless a `file` is named: the first CSV file or folder given, else the working folder."""
        places = [file] if file else [*(path for path in given if path.is_dir() or Sheet.at(path)), Path()]
        return cls(tuple(given), _sheet_in(places[0]) if places[0].is_dir() else places[0])

    @property
    def paths(self) -> tuple[Path, ...]:
        """What to apply, so that every decision counts."""
        known = {file.resolve() for file in review_files(self.given)}
        is_new = self.file.exists() and self.file.resolve() not in known
        return (*self.given, self.file) if is_new else self.given

    def read(self) -> list[Review]:
        return standing(read_reviews(self.paths))

    def decide(self, cells: Cells, seen: Cells | None) -> None:
        """Add or change a reviewer's row or, if it has no verdict, withdraw it.

        `seen` is that row as the reviewer last saw it. If it has changed since, nothing is written.
        """
        output, reviewer = output_of(cells), cells["reviewer"]
        if not reviewer and cells["verdict"] not in ("", cells["graded"]):
            raise InputError("An overturn needs a name. Enter yours.")
        with self._locked(reviewer):
            own = [row for row in read_reviews(self.paths) if (row.output, row.reviewer) == (output, reviewer)]
            current = next(iter(standing(own)), None)
            if _content(current.cells if current else None) != _content(seen):
                raise InputError("This review was changed in another tab or notebook, and that change was kept.")
            if not cells["verdict"]:
                self._withdraw(own)
            elif current and Sheet.at(current.file):
                self._change(current, cells)
            else:
                self._add(cells)

    def rename(self, old: str, new: str, outputs: Collection[tuple[str, ...]]) -> None:
        """Correct a reviewer's name on some outputs."""
        with self._locked(old):
            reviews = [review for review in read_reviews(self.paths) if review.output in outputs]
            taken = {review.output for review in reviews if review.reviewer == new}
            if taken:
                raise InputError(f"{shorten(new)} has reviewed {plural(len(taken), 'of these', 'of these')} already.")
            sheets = {review.file: _sheet(review.file) for review in reviews if review.reviewer == old}
            for file, sheet in sheets.items():
                for row in _rows_of(sheet, old, outputs):
                    sheet.fill(row, {"reviewer": new})
                _save(file, sheet)

    def _add(self, cells: Cells) -> None:
        sheet = _sheet(self.file) if self.file.exists() else Sheet()
        sheet.rows.append([])
        sheet.fill(sheet.rows[-1], {name: cells.get(name, "") for name in COLUMNS})
        _save(self.file, sheet)

    def _change(self, review: Review, cells: Cells) -> None:
        sheet = _sheet(review.file)
        rows = _rows_of(sheet, review.reviewer, [review.output])
        latest = max(reversed(rows), key=lambda row: sheet.cells(row)["reviewed_at"].strip())
        sheet.fill(latest, {name: cells[name] for name in _EDITED})
        _save(review.file, sheet)

    def _withdraw(self, reviews: Sequence[Review]) -> None:
        """The reviewer's earlier rows go too, or one of them would hold again."""
        sheets = {review.file: _sheet(review.file) for review in reviews}
        for file, sheet in sheets.items():
            withdrawn = _rows_of(sheet, reviews[0].reviewer, [reviews[0].output])
            sheet.rows = [row for row in sheet.rows if row not in withdrawn]
            _save(file, sheet)

    @contextmanager
    def _locked(self, reviewer: str) -> Iterator[None]:
        """Keep other writers out of the files that a reviewer's decision could change."""
        files = [self.file, *(review.file for review in read_reviews(self.paths) if review.reviewer == reviewer)]
        with locked(files):
            yield


@contextmanager
def locked(files: Collection[Path]) -> Iterator[None]:
    """Keep other notebooks from writing `files`. All lock in one order."""
    with ExitStack() as locks:
        for file in sorted({file.resolve() for file in files}):
            try:
                locks.enter_context(FileLock(file.with_name(f".{file.name}.lock"), timeout=_LOCK_SECONDS))
            except OSError as error:
                reason = error.strerror or "another program is writing it"
                raise InputError(f"{file} cannot be written: {reason}.") from None
        yield


def _sheet_in(folder: Path) -> Path:
    """The first of reviews.csv, reviews-2.csv, ... that is free or is a review sheet."""
    path = folder / "reviews.csv"
    number = 1
    while os.path.lexists(path) and not Sheet.at(path):
        number += 1
        path = folder / f"reviews-{number}.csv"
    return path


def _sheet(file: Path) -> Sheet:
    sheet = Sheet.at(file)
    if sheet is None:
        raise InputError(f"{file} was left as it is. Save it as CSV in UTF-8, with the column names on the first line.")
    return sheet


def _save(file: Path, sheet: Sheet) -> None:
    write_atomic(file.resolve(), sheet.text())


def _rows_of(sheet: Sheet, reviewer: str, outputs: Collection[tuple[str, ...]]) -> list[list[str]]:
    named = [(row, sheet.cells(row)) for row in sheet.rows]
    return [row for row, cells in named if cells["reviewer"].strip() == reviewer and output_of(cells) in outputs]


def _content(cells: Cells | None) -> list[list[str]] | None:
    """What a reviewer can change, whichever line ends the file has."""
    return None if cells is None else [cells.get(name, "").strip().splitlines() for name in _EDITED]
