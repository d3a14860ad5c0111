"""Writing a split, and never over anything that a split's two columns would lose."""

from __future__ import annotations

import codecs
from pathlib import Path
from typing import TYPE_CHECKING

from promptlab.errors import InputError
from promptlab.holdout.ledger import Entry, appending
from promptlab.holdout.splits import read_split
from promptlab.read.sources import ENDINGS
from promptlab.write.atomic import replacing
from promptlab.write.spreadsheet import ESCAPED, to_csv

if TYPE_CHECKING:
    import pandas as pd

_OWN_HEADERS = (b"case_id,split", f"case_id,split,{ESCAPED}".encode())
_NOT_CSV = {*ENDINGS, ".xlsm", ".xlsb", ".ods", ".gz", ".zst", ".zip"} - {".csv"}


def write_split(split: pd.DataFrame, path: Path, ledger: Path, retirement: Entry | None = None) -> None:
    """Without the strata, which could tell how the held-out cases did.

    A `retirement` unseals cases, so the ledger has it before the file changes.
    """
    if path.exists() and read_split(path) == dict(zip(split["case_id"], split["split"], strict=True)):
        return
    _check_nothing_is_lost(path)
    with replacing(path) as draft:
        draft.write_bytes(to_csv(split[["case_id", "split"]]).encode())
        if retirement:
            with appending(ledger) as (_, added):
                added.append(retirement)


def _check_nothing_is_lost(path: Path) -> None:
    if path.exists() and _first_line(path) not in _OWN_HEADERS:
        message = (
            f"{path} is not a plain CSV of case_id and split, so rewriting it would lose its other columns or its "
            f"format. Nothing was changed. Give --split {path} --out FILE.csv to carry its split into a new file, "
            "and use that one from then on."
        )
        keywords = f'extend={str(path)!r}, out="FILE.csv"'
        raise InputError(message, in_python=message.replace(f"--split {path} --out FILE.csv", keywords))
    if path.suffix.lower() in _NOT_CSV:
        raise InputError(f"A split is written as CSV, which {path} would not be. Give --out a name that ends in .csv.")


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(100).removeprefix(codecs.BOM_UTF8).rstrip()
