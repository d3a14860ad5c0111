"""Calibrating a judge."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from click import IntRange

import promptlab as lab
from promptlab.cli.common import Options, report, takes, tell, working
from promptlab.cli.options import BY, HELD_OUT, PAGE, command, formats, one_of, option, repeated, several, switch
from promptlab.errors import InputError
from promptlab.report import shipped
from promptlab.wording.phrases import plural
from promptlab.write.atomic import write_atomic
from promptlab.write.spreadsheet import to_csv

if TYPE_CHECKING:
    import pandas as pd

    from promptlab.judges.calibration import Calibration
    from promptlab.judges.kind import KindName

FIRST_SHEET = 100


@command
@several("labels", "LABELS", required=False)
@repeated("--judge", "COLUMN", "Default: the one named like it, or a log's grade. May be repeated.")
@repeated("--human", "COLUMN", "Default: the one named like it. Repeat it for each person.")
@BY
@one_of("--kind", "binary rating class pairwise", "Default: what the labels' values show.")
@repeated("--where", "COLUMN=VALUE", "Use only these rows, such as one aspect's.")
@repeated("--log", "LOG", "Take the judge's verdicts from this log.")
@option("--version", "VERSION", "Use only this version of the log.")
@switch("--flagged", "1 marks a failure, not a pass.")
@option("--swapped", "COLUMN", "A pairwise judge's choice in the other order.")
@repeated("--length", "COLUMN", "The output or its length; twice for a pair.")
@one_of(
    "--sample",
    "blind random picked",
    "Labelled outputs were chosen blind to the judge's verdict, at random from the run, or by it.",
    default="blind",
)
@option("--precision", "NUMBER", "The half-width wanted of each interval.", default=0.05)
@option("--pin", "TEXT", "The judge's pin, if no pin_judge column has it.")
@option("--save", "FILE.json", "Write the calibration for a policy.", type=Path)
@option("--sheet", "FILE.csv", "Write a blind sheet of outputs to label.", type=Path)
@option("--rows", "NUMBER", "The sheet's size. Default: what the precision takes.", type=IntRange(1))
@formats("json")
@PAGE
@takes("policy", "columns", "pass_at", "split", "ledger", *HELD_OUT, "no_text")
def calibrate(
    labels: list[str] | None,
    judge: list[str] | None,
    human: list[str] | None,
    by: list[str] | None,
    kind: "KindName | None",
    where: list[str] | None,
    log: list[str] | None,
    version: str | None,
    flagged: bool,
    swapped: str | None,
    length: list[str] | None,
    sample: str,
    precision: float,
    pin: str | None,
    save: Path | None,
    sheet: Path | None,
    rows: int | None,
    format: str,
    out: Path | None,
    options: Options,
) -> None:
    """Measure a judge against people's labels. Exits 0 once it is measured, however it did.

    Example: promptlab calibrate data/judge-labels.csv --judge judge --human first --human second
    """
    from promptlab.api.judges import blind_sheet
    from promptlab.view.sections.calibration import as_json, as_text

    if sheet:
        _check_sheet(sheet, has_outputs=bool(log) and options.get("text", True))
    arguments: Options = {
        "labels": labels or [],
        "judge": judge,
        "human": human,
        "by": by,
        "kind": kind,
        "where": _conditions(where or []),
        "log": log,
        "version": version,
        "flagged": flagged,
        "swapped": swapped,
        "lengths": length,
        "sample": sample,
        "precision": precision,
        "pin": pin,
        **options,
    }
    printing = format == "json" or not out
    # A first sheet has no labels to measure, and a page alone is measured by its notebook.
    measuring = bool(labels) if sheet else printing
    shown, written = "", []
    with working("Calibrating"):
        result = lab.calibrate(**arguments) if measuring or save else None
        if result and printing:
            shown = as_json(result, save) if format == "json" else as_text(result, save)
        if result and save:
            written.append(_save(result, save))
        if sheet and log:
            size = rows or _usual_size(result)
            if size:
                table = blind_sheet(log, size, result, human=human, version=version, kind=kind, judge=judge, **options)
                written.append(_write_sheet(table, sheet))
            else:
                written.append(
                    "No sheet was written: the labels reach that precision already. To get one, give --rows."
                )
    if shown:
        print(shown)
    if out:
        with redirect_stdout(sys.stderr if format == "json" else sys.stdout):
            report(shipped.notebook("judge_calibration"), arguments, out)
    tell(written)


def _conditions(given: list[str]) -> dict[str, str] | None:
    parts = [condition.partition("=") for condition in given]
    found = {name: value for name, _, value in parts if name and value}
    if len(found) < len(given):
        raise InputError("--where takes COLUMN=VALUE, such as aspect=coherence, once for each column.")
    return found or None


def _save(result: "Calibration", path: Path) -> str:
    """Write the calibration, and say what to do with it."""
    from promptlab.judges.saving import save

    save(result, path)
    return f'Wrote {path}. To apply it, set calibration = "{path.as_posix()}" in the policy.'


def _check_sheet(path: Path, has_outputs: bool) -> None:
    if path.exists():
        raise InputError(f"{path} exists. Give --sheet a new name, so that no label is lost.")
    if path.suffix.lower() != ".csv":
        raise InputError(f"A sheet is written as CSV, so {path} should end in .csv. Any spreadsheet opens it.")
    if not has_outputs:
        raise InputError("A sheet is drawn from a log's outputs. Give --log, and leave out --no-text.")


def _usual_size(result: "Calibration | None") -> int:
    """The draw that the precision takes, once there are labels to tell that by."""
    return int(result.needed["draw"]) if result else FIRST_SHEET


def _write_sheet(table: "pd.DataFrame", path: Path) -> str:
    """Write the sheet, and say what to do with it."""
    # Without the byte order mark, Excel reads UTF-8 as another encoding.
    write_atomic(path, to_csv(table).encode("utf-8-sig"), new=True)
    return f"Wrote {plural(len(table), 'output')} to {path}. Label them from the top."
