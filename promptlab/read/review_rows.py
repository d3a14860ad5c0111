"""Reading review sheets: one row for each reviewer and output."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from promptlab.errors import InputError
from promptlab.read.recognise import read_table
from promptlab.read.review_sheet import COLUMNS, FORMAT, KEY, RENAMED, REQUIRED, Sheet, column_name
from promptlab.schema import FALSE_WORDS, TRUE_WORDS, composed
from promptlab.wording.phrases import listing, shorten

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Review:
    """One reviewer's decision on one output."""

    cells: Mapping[str, str]
    """Every one of `COLUMNS`, and any column that someone added."""
    file: Path

    @property
    def output(self) -> tuple[str, ...]:
        return output_of(self.cells)

    @property
    def case_id(self) -> str:
        return self.cells["case_id"]

    @property
    def reviewer(self) -> str:
        return self.cells["reviewer"]

    @property
    def signature(self) -> str:
        """How a row under a corrected name refers to this one."""
        return f"{self.cells['reviewed_at']} {self.reviewer}".strip()


def output_of(cells: Mapping[str, str]) -> tuple[str, ...]:
    version, case_id, fingerprint = (cells[name].strip() for name in KEY)
    return version, composed(case_id), fingerprint


def review_files(paths: Iterable[Path]) -> list[Path]:
    """The files that were named, and the CSV files of the folders."""
    files = []
    for path in paths:
        found = [path]
        if path.is_dir():
            # A file that is being saved has a draft beside it for a moment.
            found = sorted(file for file in path.glob("*.csv") if not file.name.startswith(".promptlab-"))
        if not found:
            raise InputError(f"{path} holds no CSV files. Put the exported reviews in it.")
        files += found
    return list(dict.fromkeys(files))


def read_reviews(paths: Iterable[Path]) -> list[Review]:
    """Every row of some files and folders."""
    return [review for file in review_files(paths) for review in _read_file(file)]


def standing(reviews: Sequence[Review]) -> list[Review]:
    """Each reviewer's last word on each output, without the rows that a corrected name has replaced."""
    in_order = sorted(reviews, key=lambda review: review.cells["reviewed_at"])
    latest = {(review.output, review.reviewer): review for review in in_order}
    renamed = {(review.output, line) for review in reviews for line in review.cells[RENAMED].splitlines()}
    return [review for review in latest.values() if (review.output, review.signature) not in renamed]


def _read_file(path: Path) -> list[Review]:
    sheet = Sheet.at(path)
    if sheet and not sheet.rows:  # Its last review was withdrawn.
        return []
    return reviews_in(read_table(path, ["fingerprint"]), path)


def reviews_in(table: pd.DataFrame, path: Path) -> list[Review]:
    """The rows of a review sheet that `read_table` has read."""
    table = table.rename(columns=column_name)
    lacking = [name for name in REQUIRED if list(table).count(name) != 1]
    if lacking:
        raise InputError(
            f"{path} needs one column each for {listing(lacking)}. Use a file that a report's 'Export reviews' wrote."
        )
    rows = table.fillna("").to_dict("records")
    return [Review(_checked(row, partial(table.attrs["place"], index)), path) for index, row in enumerate(rows)]


def _checked(row: Mapping[str, str], place: Callable[[], str]) -> dict[str, str]:
    """A row's cells, tidied but for the note. `place` is slow to find, and only an error needs it."""
    cells = {name: row.get(name, "").strip() for name in COLUMNS}
    cells["case_id"] = composed(cells["case_id"])
    blank = [name for name in REQUIRED if not cells[name]]
    if blank:
        raise InputError(f"{place()} has no {blank[0]}. Fill it in or remove the row.")
    if cells["format"].lower() not in ("", FORMAT):
        raise InputError(
            f"{place()}: format is {shorten(cells['format'])!r}, and this promptlab reads {FORMAT!r}. "
            "Upgrade it, or export the reviews again."
        )
    word = cells["verdict"].lower()
    if word not in TRUE_WORDS + FALSE_WORDS:
        raise InputError(f"{place()}: verdict is {shorten(cells['verdict'])!r}. Write pass or fail.")
    added = {name: text for name, text in row.items() if name not in COLUMNS}
    return cells | {"verdict": "pass" if word in TRUE_WORDS else "fail", "note": row.get("note", "")} | added
