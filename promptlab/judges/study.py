"""The outputs that a calibration may be measured on. Held-out ones are left out, or first entered in the ledger.

A row is one output. It has the people's `truth`, whether it is `held` out, and a `unit` that related outputs share.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from promptlab.errors import InputError, advice
from promptlab.holdout.door import Door
from promptlab.holdout.roster import OUTPUT_DIGEST, AttemptRoster
from promptlab.judges import held_out, verdicts
from promptlab.judges.disguising import disguise_of, without_text
from promptlab.judges.joining import ON_TRUST, join_labels
from promptlab.judges.kind import SAMPLE
from promptlab.judges.labels import without_a_log
from promptlab.judges.request import Request
from promptlab.judges.run_prints import run_prints
from promptlab.judges.saved import Basis
from promptlab.metrics.sides import group_codes
from promptlab.read.hidden import hidden, names_from_text
from promptlab.wording.phrases import listing, plural


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    """No field holds a sealed row, or a way back to one."""

    request: Request
    by: tuple[str, ...]
    """The columns that the request's `by` names."""
    labels: pd.DataFrame
    """The labelled outputs behind the headline, with the first judge's `verdict`."""
    dev_labels: pd.DataFrame
    """Those beside a held-out headline."""
    run: pd.DataFrame
    """The judged outputs whose pass rate is wanted."""
    prints: dict[str, str]
    """Where a mean can be corrected: the fingerprint of each version of the log."""
    on_trust: int
    """How many of the measured labels only a case id ties to the log. They may be of another run's outputs."""
    basis: Basis
    sealed: int
    pin: str | None
    thresholds: dict[str, float]
    notes: tuple[str, ...]


def make_study(tables: Sequence[pd.DataFrame], door: Door | None, request: Request) -> Study:
    """The labels in `tables`, against the verdicts beside them or, given a `door`, those in its log."""
    roster = door.attempts() if door else None
    if roster:
        request = replace(request, log_is_split=bool(roster.attempts["held_out"].any()))
    log_columns = door.columns if door else []
    outputs, notes = _outputs(tables, roster, log_columns, request)
    basis, sealed = _basis(outputs, request)
    pin = _pin(outputs, request.pin)
    caveats = _caveats(outputs, basis, sealed)

    outputs = _unsealed(outputs, request)
    if door and roster:
        judged = verdicts.from_log(outputs, door, roster, request, tested=basis != "all")
    else:
        judged = verdicts.from_columns(outputs, request, tested=basis != "all")
    notes += judged.notes
    headline = _in_headline(judged.rows, basis)
    if request.held_out:
        standing = held_out.record_judges(judged.rows[headline], pin, request)
        notes.append(held_out.recorded_note(standing, request))
        if judged.door_note:
            notes.append(judged.door_note)
        else:
            held_out.record_labelled_versions(judged.rows[headline], request)
        if standing.overridden:
            basis = "dev"

    rows = _for_keeping(judged.rows, request)
    run, run_notes = _run(rows, pin, request)
    on_trust = int(judged.rows[headline & rows[SAMPLE].ne("picked")][ON_TRUST].sum()) if door else 0
    if on_trust:
        notes.append(
            f"Only a case id ties {plural(on_trust, 'label')} to the log, so they may be of another run. "
            "For a gate to rely on them, add the output that was labelled."
        )
    has_means = len(run) and request.kind.name in ("rating", "pairwise")
    study = Study(
        request=request,
        by=judged.by,
        labels=rows[headline],
        dev_labels=rows[rows["truth"].notna() & ~headline],
        run=run,
        prints=run_prints(door.dev().shown(), request.judge) if door and has_means else {},
        on_trust=on_trust,
        basis=basis,
        sealed=sealed,
        pin=pin,
        thresholds=judged.thresholds,
        notes=(*notes, *caveats, *run_notes, f"Policy: {request.policy.name}."),
    )
    return study if request.text else _without_text(study, rows, door)


def _without_text(study: Study, rows: pd.DataFrame, door: Door | None) -> Study:
    """`rows` are all that the study's tables were taken from."""
    of_the_log = replace(door, text=False).disguise if door else None
    disguise = disguise_of(rows, of_the_log.whole if of_the_log else names_from_text(study.request.policy.columns))
    hide = partial(without_text, disguise=disguise, log_columns=door.columns if door else (), by=study.by)
    request, pin = study.request, study.pin and hidden(study.pin)
    return replace(
        study,
        request=replace(request, version=disguise.version(request.version), pin=request.pin and pin),
        labels=hide(study.labels),
        dev_labels=hide(study.dev_labels),
        run=hide(study.run),
        prints={disguise.name("version", name): run for name, run in study.prints.items()},
        pin=pin,
        notes=tuple(map(disguise.message, study.notes)),
    )


def _outputs(
    tables: Sequence[pd.DataFrame], roster: AttemptRoster | None, log_columns: Sequence[str], request: Request
) -> tuple[pd.DataFrame, list[str]]:
    """The outputs on both sides of the split, with none of a log's results; and notes on reading them."""
    notes = [note for table in tables for note in table.attrs["notes"]]
    if roster:
        rows, left_out = join_labels(tables, roster.attempts, log_columns, request)
        notes = [*roster.notes, *notes, *left_out]
    else:
        rows = without_a_log(tables, request)

    rows["truth"], rows["tied"] = request.kind.combine(rows[[f"human:{name}" for name in request.humans]])
    if rows["truth"].isna().all():
        raise InputError(f"No row has a label in {listing(request.humans)}. Fill some in, or give another --human.")
    case = "case " + rows["case_id"]
    unit = ("group " + rows["group"].astype("str")).fillna(case) if "group" in rows else case
    return rows.assign(case=_numbered(case), unit=_numbered(unit)), notes


def _numbered(keys: pd.Series) -> np.ndarray:
    """Equal keys get one number, and each blank its own."""
    codes = group_codes(keys)
    return np.arange(len(keys)) if codes is None else codes


def _basis(rows: pd.DataFrame, request: Request) -> tuple[Basis, int]:
    """Which labels the headline is on, and how many are sealed."""
    held = rows["held"][rows["truth"].notna()]
    if not held.any():
        if request.held_out:
            raise InputError("No label is held out. Give a --split that holds some out, or add a split column.")
        return "all", 0
    if request.held_out or not request.seals:
        return "held_out", 0
    if held.all():
        raise InputError(f"All {plural(len(held), 'label')} are held out. To score the judge on them, give --held-out.")
    return "dev", int(held.sum())


def _in_headline(rows: pd.DataFrame, basis: Basis) -> pd.Series:
    side = rows["held"] if basis == "held_out" else ~rows["held"]
    return side & rows["truth"].notna()


def _pin(rows: pd.DataFrame, given: str | None) -> str | None:
    """The one judge that graded the labelled outputs."""
    found = rows["pin_judge"][rows["truth"].notna()].dropna().tolist() if "pin_judge" in rows else []
    # A page without text gives the pin by its hash.
    by_hash = {hidden(pin): pin for pin in {pin.strip() for pin in found}}
    named = (given or "").strip()
    pins = sorted({*by_hash.values(), by_hash.get(named, named)} - {""})
    if len(pins) > 1:
        raise InputError(
            f"The labelled outputs have {len(pins)} judge pins: {listing(map(repr, pins))}. Calibrate one at a time."
        )
    return pins[0] if pins else None


def _caveats(rows: pd.DataFrame, basis: Basis, sealed: int) -> list[str]:
    """What a reader should know of the labels. Of sealed ones, it only counts."""
    labelled = rows[rows["truth"].notna()]
    headline = rows[_in_headline(rows, basis)]
    units = headline["unit"].nunique()
    straddling = int((labelled.groupby("unit")["held"].nunique() > 1).sum())
    tied = int(headline["tied"].sum())
    blank = len(rows) - len(labelled)
    related = ("case or group", "cases or groups")

    notes = []
    if sealed:
        to_score = advice("To score the judge on them, once, give --held-out.")
        notes.append(f"{plural(sealed, 'held-out label')} sealed. {to_score}")
    if straddling:
        notes.append(f"{plural(straddling, *related)} on both sides of the split can flatter the judge.")
    if units < len(headline):
        notes.append(f"The {len(headline):,} labels share {plural(units, *related)}; the intervals allow for that.")
    if tied:
        notes.append(f"The people were evenly split on {plural(tied, 'output')}, so the first one named decides.")
    picked = int(headline[SAMPLE].eq("picked").sum())
    if 0 < picked < len(headline):
        notes.append(f"Picked by the judge's verdict, and so in no figure: {plural(picked, 'label')}.")
    if blank:
        notes.append(f"The figures leave out {plural(blank, 'output')} with no label.")
    return notes


def _unsealed(rows: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Without the held-out outputs, but for the labelled ones that are about to be scored."""
    if request.held_out:
        return rows[~rows["held"] | rows["truth"].notna()]
    return rows[~rows["held"]] if request.seals else rows


def _for_keeping(rows: pd.DataFrame, request: Request) -> pd.DataFrame:
    """With a `verdict` and a `version` on every row."""
    version = rows["version"].fillna("(blank)") if "version" in rows else "all"
    rows = rows.assign(version=version, verdict=rows[f"judge:{request.judge}"])
    rows.attrs = {}  # A table's `place` leads back to its whole file.
    return rows.drop(columns=[OUTPUT_DIGEST, ON_TRUST], errors="ignore")


def _run(rows: pd.DataFrame, pin: str | None, request: Request) -> tuple[pd.DataFrame, list[str]]:
    """The outputs that count in a pass rate, and a note of any that another judge graded."""
    run = rows[~rows["held"]] if request.seals else rows
    if "pin_judge" not in run:
        return run, []
    other = run["pin_judge"].notna() & run["pin_judge"].str.strip().ne(pin)
    if not other.any():
        return run, []
    return run[~other], [f"Graded by another judge, and so in no pass rate: {plural(int(other.sum()), 'output')}."]
