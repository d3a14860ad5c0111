"""Moving worn held-out cases to dev, and holding out cases that nobody has seen in their place."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from promptlab.errors import InputError
from promptlab.holdout.baselines import releases, restore
from promptlab.holdout.dividing import divide
from promptlab.holdout.ledger import Entry, case_key, read_ledger, slice_key
from promptlab.holdout.roster import INPUT_DIGEST
from promptlab.holdout.scorings import input_key
from promptlab.holdout.splits import DEV, HELD_OUT
from promptlab.holdout.usage import cases_scored
from promptlab.wording.phrases import listing, plural

if TYPE_CHECKING:
    import pandas as pd

_ALMOST_NONE = 1e-9
"""A ratio has to be above zero."""


def retire(
    cases: pd.DataFrame, ratio: float, seed: int, protected: Collection[str], earlier: dict[str, str], ledger: Path
) -> pd.DataFrame:
    """As `divide`, with every case of `earlier` in dev.

    The ratio is of all the cases, old and new, so that it does not matter whether the old ones were given again.
    """
    retired = _held_out(earlier)
    if not retired:
        problem = "No case is held out, so there is none to retire. Give the earlier split"
        raise InputError(f"{problem}, with --split.", in_python=f"{problem}, with extend=.")
    is_new = ~cases["case_id"].isin(earlier)
    seen = cases["case_id"][is_new & _seen(cases, is_new, ledger)].tolist()

    wanted = (1 - ratio) * (len(earlier) + is_new.sum())
    own_ratio = max(1 - wanted / len(cases), _ALMOST_NONE)
    split = divide(cases, own_ratio, seed, {*protected, *seen}, dict.fromkeys(earlier, DEV))

    notes = []
    if seen:
        notes.append(f"Already seen, and so kept in dev: {plural(len(seen), 'new case')} ({listing(seen, 3)}).")
    replacements = int(split["split"].eq(HELD_OUT).sum())
    if 2 * replacements < len(retired):
        problem = (
            f"Retiring {plural(len(retired), 'held-out case')} takes at least half as many to replace them, and "
            f"{plural(int(is_new.sum()), 'new case')} would give {replacements:,}. Nothing was changed."
        )
        remedy = "Add new cases that no release or scoring has shown, and retire before you run them."
        raise InputError(" ".join([problem, *notes, remedy]))
    split.attrs["notes"] = notes + split.attrs["notes"]
    return split


def retirement(earlier: dict[str, str], split: pd.DataFrame, file: Path) -> Entry:
    """The ledger's entry for `split` having taken the place of `earlier`."""
    retired = tuple(map(case_key, _held_out(earlier)))
    replacement = tuple(map(case_key, sorted(split["case_id"][split["split"] == HELD_OUT])))
    return Entry(kind="retire", name=file.name, slice=slice_key(retired), cases=retired, replacement=replacement)


def _held_out(sides: dict[str, str]) -> list[str]:
    return sorted(case for case, side in sides.items() if side == HELD_OUT)


def _seen(cases: pd.DataFrame, is_new: pd.Series, ledger: Path) -> pd.Series:
    """Whether a release, a scoring or the earlier split has had each case, by its id or by its input."""
    entries = read_ledger(ledger)
    keys = cases_scored(entries, cases["case_id"].tolist())
    inputs = {marks[0] for entry in entries for marks in entry.inputs.values()}
    inputs |= _input_keys(cases[INPUT_DIGEST][~is_new])
    for release in _released_cases(entries, ledger):
        keys.update(map(case_key, release["case_id"]))
        if "input" in release:
            inputs |= _input_keys(release["input"])
    same_input = cases[INPUT_DIGEST].map(input_key, na_action="ignore").isin(inputs)
    return cases["case_id"].map(case_key).isin(keys) | same_input


def _released_cases(entries: Sequence[Entry], ledger: Path) -> list[pd.DataFrame]:
    return [restore(ledger, entry, entry.name).cases for entry in releases(entries)]


def _input_keys(digests: pd.Series) -> set[str]:
    """An input that several cases share is a template, and tells none of them apart."""
    return set(map(input_key, digests.dropna().drop_duplicates(keep=False)))
