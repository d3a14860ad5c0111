"""Saving a notebook's labels. Each is merged, under a lock, with what the file holds at that moment."""

from dataclasses import dataclass
from pathlib import Path

from promptlab.errors import InputError
from promptlab.holdout.roster import LABEL_ID
from promptlab.judges.label_names import SAMPLE
from promptlab.read.review_sheet import Sheet, column_name
from promptlab.read.review_store import locked
from promptlab.wording.phrases import listing, shorten
from promptlab.write.atomic import write_atomic


@dataclass(frozen=True)
class LabelStore:
    """A row for each output, and a column for each person."""

    file: Path
    human: str
    choices: tuple[str, ...]

    def read(self) -> dict[str, dict[str, str]]:
        """This person's `label` and its `sample`, by `label_id`."""
        return self._own(self._sheet())

    def save(self, label_id: str, label: str, sample: str, seen: str) -> None:
        """Write a label or, if it is blank, withdraw it. If the file no longer has what was `seen`, nothing changes."""
        column = column_name(self.human)
        with locked([self.file]):
            sheet = self._sheet()
            if self._own(sheet).get(label_id, {}).get("label", "") not in (seen, label):
                raise InputError("That output was labelled in another tab or notebook, and that label was kept.")
            rows = [row for row in sheet.rows if sheet.cells(row)[LABEL_ID].strip() == label_id]
            if not rows:
                rows = [[]]
                sheet.rows += rows
            for row in rows:
                sheet.fill(row, {LABEL_ID: label_id, column: label, SAMPLE: sheet.cells(row).get(SAMPLE) or sample})
                if not any(text for name, text in sheet.cells(row).items() if name not in (LABEL_ID, SAMPLE)):
                    sheet.rows.remove(row)
            write_atomic(self.file, sheet.text())

    def _sheet(self) -> Sheet:
        if not self.file.exists() or not self.file.stat().st_size:
            return Sheet([LABEL_ID, self.human, SAMPLE])
        sheet = Sheet.at(self.file, [LABEL_ID])
        if sheet is None:
            raise InputError(f"{self.file} is not a CSV file of labels in UTF-8, so it stays. Give another save_to=.")
        for row in sheet.rows:
            row += [""] * (len(sheet.headers) - len(row))
        return sheet

    def _own(self, sheet: Sheet) -> dict[str, dict[str, str]]:
        spelt = {choice.lower(): choice for choice in self.choices} | {choice: choice for choice in self.choices}
        labels = {}
        for cells in map(sheet.cells, sheet.rows):
            word = cells.get(column_name(self.human), "").strip()
            label = spelt.get(word) or spelt.get(word.lower())
            if label:
                labels[cells[LABEL_ID].strip()] = {"label": label, SAMPLE: cells.get(SAMPLE, "")}
            elif word:
                raise InputError(
                    f"{self.file} has the label {shorten(word)!r}, where these are {listing(self.choices)}. "
                    "Correct it or, if it answers another question, give another save_to=."
                )
        return labels
