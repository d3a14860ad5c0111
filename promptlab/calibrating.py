"""Calibrating a judge: labels are read, joined to a log, sealed or recorded, and only then measured."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias, get_args

import pandas as pd

from promptlab.analysis.judge import Basis, Calibration, Sample, best_threshold, majority
from promptlab.analysis.sides import group_codes
from promptlab.api import File, load
from promptlab.errors import InputError, listing, plural, unknown
from promptlab.policy import Policy, PolicyLike, find_policy
from promptlab.read.labels import LABEL_ID, TEXTS, Wanted, attempts_of, label_ids, read_judged, read_labels
from promptlab.read.log import open_log
from promptlab.read.roles import column_named, find, role_of
from promptlab.read.tables import read_table
from promptlab.release.ledger import fingerprint, read_ledger, remembered
from promptlab.release.scoring import WORN_AT, record, scoring
from promptlab.release.splits import DEV, HELD_OUT, held_out_cases, read_split, sides
from promptlab.schema import KEY

Table: TypeAlias = str | PathLike[str] | pd.DataFrame
Names = str | Sequence[str] | None


def _several(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def calibrate(
    labels: Table | Sequence[Table], judge: Names = None, human: Names = None, by: Names = None, *,
    log: Any = None, version: str | None = None, flagged: bool = False, pass_at: float | None = None,
    swapped: str | None = None, lengths: Sequence[str] | None = None, sample: Sample = "blind",
    precision: float = 0.05, pin: str | None = None, policy: PolicyLike = None,
    columns: Mapping[str, str] | None = None, split: File = None, ledger: File = None,
    held_out: bool = False, override: str | None = None, text: bool = True,
) -> Calibration:  # fmt: skip
    """How often the `judge` column catches the failures, and accepts the passes, of the `human` column.

    Either may be several columns. With a `log`, the judge is a column of that, by default `passed`.
    `flagged` says that 1 marks a failure. `swapped` is a pairwise judge's choice in the other
    order, mapped back, and `lengths` are the two outputs or their lengths. Only a `sample` declared "random"
    gets PPI++, and one "picked" by the judge's verdict corrects nothing.
    """
    options = dict(locals()) | {"labels": _several(labels), "log": _several(log)}
    judges = _several(judge) or ["judge" if log is None else "passed"]
    wanted = Wanted(judges, _several(human) or ["human"], _several(by), swapped, _several(lengths), flagged)
    _check(wanted, options)
    rules = find_policy(policy, columns=columns, pass_at=pass_at, split=split, ledger=ledger)
    rows, notes = _read(options["labels"], log, version, wanted, rules)
    known = rows.columns[~rows.columns.str.match("(judge|human):")]
    wanted = replace(wanted, by=[column_named(name, known, "The log with its labels") for name in wanted.by])
    if not text:
        for name in (name for name in wanted.by if name in TEXTS):
            raise InputError(f"Slices by {name} would show its text. Leave out --by {name} or --no-text.")
        rows = rows.drop(columns=list(TEXTS), errors="ignore")

    rows["truth"], rows["tied"] = majority(rows[[f"human:{name}" for name in wanted.humans]])
    labelled, held = rows["truth"].notna(), _held(rows, rules)
    if not labelled.any():
        raise InputError(f"No row has a label in {listing(wanted.humans)}. Fill some in, or give another --human.")
    guarded, split_up = bool(rules.split or rules.ledger or held_out), bool((held & labelled).any())
    if held_out and not split_up:
        raise InputError("No label is held out. Give a --split that holds some out, or add a split column.")
    sealed = int((held & labelled).sum()) if guarded and not held_out else 0
    dev = labelled & ~held
    if sealed and not dev.any():
        raise InputError(f"All {plural(sealed, 'label')} are held out. To score the judge on them, give --held-out.")
    basis: Basis = "dev" if sealed else "held_out" if split_up else "all"
    shown = labelled & held if basis == "held_out" else dev

    thresholds = {} if swapped else _decide(rows, judges, dev & split_up, rules.pass_at, flagged, notes)
    rows["verdict"] = rows[f"judge:{judges[0]}"]
    pin = _pin(rows[labelled], pin)
    _number(rows)
    if held_out and _record(rows[shown], wanted, pin, rules, override, notes):
        basis = "dev"
    notes += _caveats(rows, shown, dev, sealed)
    run = rows[~(held & guarded)]
    if "pin_judge" in run and (other := run["pin_judge"].notna() & run["pin_judge"].str.strip().ne(pin)).any():
        notes.append(f"Graded by another judge, and so in no pass rate: {plural(int(other.sum()), 'output')}.")
        run = run[~other]
    return Calibration(
        wanted, rows[shown], rows[dev & ~shown], run, basis, sealed, pin, thresholds, sample, precision,
        [*notes, f"Policy: {rules.name}."], options | {"policy": rules.path, "split": rules.split},
    )  # fmt: skip


def _check(wanted: Wanted, options: Mapping[str, Any]) -> None:
    pairwise_with = wanted.judges[1:] or options["log"] or options["flagged"]
    for wrong, message in (
        (not options["labels"], "No labels were given. Name a label file, or make one with --log and --sheet."),
        (options["sample"] not in get_args(Sample), f"The sample is one of: {listing(get_args(Sample))}."),
        (not 0.005 <= options["precision"] < 0.5, "The precision is a share from 0.005 to 0.5. Try 0.05."),
        (options["override"] is not None and not options["held_out"], "--override needs --held-out."),
        (options["version"] is not None and not options["log"], "--version chooses from a log. Give --log."),
        (wanted.swapped and pairwise_with, "--swapped takes one --judge, and neither --log nor --flagged."),
        (len(wanted.lengths) not in (0, 2 * bool(wanted.swapped)), "Give --length twice, with --swapped."),
    ):
        if wrong:
            raise InputError(message)


def _read(
    sources: Sequence[Table], logs: Any, version: str | None, wanted: Wanted, policy: Policy
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each of the tables' outputs or, given a log, for each of its attempts; and notes."""
    notes: list[str] = []
    log, parts = None, list[pd.DataFrame]()
    if logs is not None:
        opened = open_log(logs, policy.columns, policy.pass_at, judged="passed" in map(role_of, wanted.judges))
        log = opened.frame()
        notes += opened.about.notes
        if version is not None and version not in (known := log["version"].unique()):
            raise unknown("version", version, known, "The log")
        log = read_judged(log if version is None else log[log["version"] == version].reset_index(drop=True), wanted)
    for table in map(read_table, sources):
        where = table.attrs["label"]
        for name in filter(None, policy.given.get("columns", {}).values() if log is None else ()):
            column_named(name, table, where)
        rows = read_labels(table, wanted, policy.columns, judged=log is None)
        labelled = rows.filter(regex="^human:").notna().any(axis=1)
        notes += table.attrs["notes"]
        if header := find("split", list(table)):
            table[header] = table[header].fillna(DEV).where(table[header].notna() | ~labelled)
            rows["held"] = sides(table, header) == HELD_OUT
        if log is not None:
            rows = rows[labelled & (rows["version"].eq(version) if version and "version" in rows else True)]
            attempts = attempts_of(rows, table, log)
            if lost := len(rows) - len(attempts):
                first = table.attrs["place"](rows.index.difference(attempts.index)[0])
                notes.append(f"Left out {plural(lost, 'label')} that the log has no attempt for, from {first}.")
            rows = rows.loc[attempts.index].set_axis(attempts.to_numpy())
        elif "case_id" not in rows:
            if policy.split and not header:
                raise InputError(f"{where} has no case_id to look up in {policy.split}. Give --column case_id=NAME.")
            rows["case_id"] = [f"#{n + sum(map(len, parts))}" for n in range(1, len(rows) + 1)]
        parts.append(rows)
    rows = pd.concat(parts, ignore_index=log is None)
    if log is not None:
        for attempt in rows.index[rows.index.duplicated()][:1]:
            raise InputError(
                f"An attempt at case {log['case_id'][attempt]!r} "
                f"of {log['version'][attempt]} is labelled twice. "
                "Keep one row, with a --human column for each person."
            )
        rows = log.drop(columns="held", errors="ignore").pipe(
            lambda own: own.join(rows[rows.columns.difference(own.columns)])
        )
    return rows, notes


def _held(rows: pd.DataFrame, policy: Policy) -> pd.Series:
    """The rows that the split file or their own column holds out."""
    held = rows.get("held", pd.Series(False, rows.index)).fillna(False).astype(bool)
    if not policy.split:
        return held
    flags = rows["case_id"][rows["protected"].fillna(False)] if "protected" in rows else ()
    protected = {*flags, *policy.protected, *remembered(read_ledger(policy.ledger_path))}
    return held | rows["case_id"].isin(held_out_cases(read_split(policy.split), protected))


def _decide(
    rows: pd.DataFrame, judges: Sequence[str], dev: pd.Series, pass_at: float | None, flagged: bool,
    notes: list[str],
) -> dict[str, float]:  # fmt: skip
    """Turn each judge's scores into verdicts, and give the thresholds."""
    thresholds = {}
    for name in (name for name in judges if rows[f"judge:{name}"].dtype != "boolean"):
        scores = rows[f"judge:{name}"].astype(float)
        threshold = best_threshold(scores[dev], rows["truth"][dev], flagged) if pass_at is None else pass_at
        if threshold is None:
            raise InputError(
                f"{name} gives scores, from {scores.min():g} to {scores.max():g}. "
                "Give --pass-at, or a split with "
                "held-out labels to test a threshold on and dev labels of both classes to choose it on."
            )
        thresholds[name] = threshold
        rows[f"judge:{name}"] = ((scores >= threshold) != flagged).astype("boolean").mask(scores.isna())
        if name == judges[0]:
            rows["judge_score"] = scores
        how = ": a threshold chosen on the dev labels" * (pass_at is None)
        notes.append(f"In {name}, {threshold} or more {'is flagged' if flagged else 'passes'}{how}.")
    return thresholds


def _pin(labelled: pd.DataFrame, given: str | None) -> str | None:
    found = labelled["pin_judge"].dropna().tolist() if "pin_judge" in labelled else []
    pins = sorted({pin.strip() for pin in (*found, given) if pin})
    if pins[1:]:
        raise InputError(f"The labelled outputs have {len(pins)} judge pins: {listing(pins)}. Calibrate one at a time.")
    return pins[0] if pins else None


def _number(rows: pd.DataFrame) -> None:
    """Add `case` and `unit`: outputs of one group, or else of one case, are related."""
    rows["version"] = rows["version"].fillna("(blank)") if "version" in rows else "all"
    case = "case " + rows["case_id"]
    unit = ("group " + rows["group"].astype("str")).fillna(case) if "group" in rows else case
    for name, keys in ("case", case), ("unit", unit):
        rows[name] = range(len(rows)) if (codes := group_codes(keys)) is None else codes


def _record(
    rows: pd.DataFrame, wanted: Wanted, pin: str | None, policy: Policy, override: str | None, notes: list[str]
) -> bool:
    """Enter every judge's held-out scoring in the ledger. True if these count as dev results."""
    keys = rows[[name for name in KEY if name in rows]].astype("str").fillna("").agg("\0".join, axis=1)
    entries = []
    for name in wanted.judges:
        graded = ["truth", f"judge:{name}", *["judge:swapped order"] * bool(wanted.swapped)]
        results = rows[graded].astype(float).fillna(-1).agg(list, axis=1).groupby(keys).agg(sorted).to_dict()
        # A log calls every judge `passed`: only the pin tells a revised one from the same one run again.
        own = fingerprint(pin) if pin and name == wanted.judges[0] else None
        entries.append(scoring(f"{name} (pin {own[:8]})" if own else name, own, results, kind="judge_scoring"))
    standing = record(policy.ledger_path, entries, override)
    notes.append(
        f"Recorded in {policy.ledger_path}, "
        f"which has {plural(standing.candidates, 'judge')} scored on these labels."
        + " It is time to replace them." * (standing.candidates >= WORN_AT)
        + " These count as dev results: a second scoring was allowed." * bool(standing.overridden)
    )
    return bool(standing.overridden)


def _caveats(rows: pd.DataFrame, shown: pd.Series, dev: pd.Series, sealed: int) -> list[str]:
    labels, units = int(shown.sum()), rows["unit"][shown].nunique()
    tied, blank = int(rows["tied"][shown].sum()), int(rows["truth"].isna().sum())
    straddling = len(set(rows["unit"][dev]) & set(rows["unit"][rows["truth"].notna() & ~dev]))
    notes = {
        (
            f"{plural(sealed, 'held-out label')} sealed and left out. "
            "To score the judge on them, once, give --held-out."
        ): sealed,
        (
            f"{plural(straddling, 'case or group', 'cases or groups')} "
            "on both sides of the split can flatter the judge."
        ): straddling,
        (
            f"The {labels:,} labels share {plural(units, 'case or group', 'cases or groups')}; "
            "the intervals allow for that."
        ): units < labels,
        (f"The people were evenly split on {plural(tied, 'output')}, where the earliest --human column decides."): tied,
        f"No label, so in no error rate: {plural(blank, 'output')}.": blank,
    }
    return [note for note, applies in notes.items() if applies]


def blind_sheet(
    log: Any, size: int, done: Calibration | None = None, *, human: Names = None, version: str | None = None,
    **options: Any,
) -> pd.DataFrame:  # fmt: skip
    """`size` of the log's outputs that have no label in `done`, drawn and ordered by a hash.

    The draw ignores the judge's verdict, so the labels can feed a correction. `options` are `load`'s.
    """
    by_column = done is not None and not done.options["split"] and (done.sealed or done.basis != "all")
    if by_column:
        options.update(held_out=False, override=None)
    rows = load(log, **options)
    if version is not None and version not in (known := rows["version"].unique()):
        raise unknown("version", version, known, "The log")
    if "output" not in rows:
        raise InputError("The log has no output to label. If a column holds it, give --column output=NAME.")
    rows = rows[rows["output"].notna() & (version is None or rows["version"] == version)]
    rows = rows.assign(**{LABEL_ID: label_ids(rows)})
    if done:
        labelled = pd.concat([done.labels, done.dev_labels])
        rows = rows[~pd.MultiIndex.from_frame(rows[list(KEY)]).isin(pd.MultiIndex.from_frame(labelled[list(KEY)]))]
        if by_column and done.sealed:
            raise InputError("A sheet would show sealed outputs. Give the split as a file, or give --held-out.")
        if by_column:  # The new labels are to sharpen the held-out figures.
            rows = rows[~rows["case_id"].isin(done.dev_labels["case_id"])].assign(split=HELD_OUT)
    if rows.empty:
        raise InputError("Every output in the log has a label already. Run more cases.")
    kept = [name for name in (LABEL_ID, "input", "expected", "output") if name in rows] + ["split"] * bool(by_column)
    return rows.sort_values(LABEL_ID)[kept].head(size).assign(**dict.fromkeys(_several(human) or ["human"]))
