"""Corrected means and changes as they are saved. Unlike a judge's error rates, they hold for one run only."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from promptlab.errors import InputError
from promptlab.judges import true_means
from promptlab.judges.calibration import Calibration, study_of
from promptlab.judges.rating import Rating
from promptlab.judges.study import Basis
from promptlab.metrics.sides import NO_FAMILY
from promptlab.schema import kind_of
from promptlab.stats.powered import Mean

FORMAT = "means-1"


@dataclass(frozen=True, kw_only=True)
class Corrected:
    """A version's mean or, with a `baseline`, its change from that one. No `family` is the whole set."""

    version: str
    baseline: str | None
    family: str | None
    mean: Mean | None
    declined: str
    """Why there is no `mean`."""


@dataclass(frozen=True, kw_only=True)
class SavedMeans:
    """It holds no case's text or id."""

    format: Literal["means-1"]
    column: str
    """The log's score or preference that it corrects."""
    basis: Basis
    ends: tuple[float, float]
    uneven: tuple[str, ...]
    runs: dict[str, str]
    """Each version's fingerprint."""
    figures: tuple[Corrected, ...]


def means_of(result: Calibration) -> SavedMeans:
    """What a gate needs of a study of ratings or of pairwise choices."""
    study, kind = study_of(result), result.kind
    run, labels = kind.values(study.run), kind.values(result.measured)
    if run is None or labels is None:
        raise InputError("Nothing was saved: a gate has no figure to correct for a judge of classes.")
    if not result.request.log_paths:
        raise InputError("Nothing was saved: a mean is corrected for the run that was labelled. Give that as --log.")
    if kind_of(result.judge) != ("score" if isinstance(kind, Rating) else "choice"):
        role = "score" if isinstance(kind, Rating) else "preference"
        raise InputError(
            f"Nothing was saved: a calibration corrects a log's {role}, and this one is of {result.judge}. "
            f"Give --column {role}={result.judge} --judge {role}."
        )
    if result.runs.empty or result.runs["corrected"].isna().all():
        reason = true_means.TOO_FEW if result.runs.empty else result.runs.sort_values("labels")["declined"].iloc[-1]
        raise InputError(
            f"Nothing was saved. Not even the version with most labels has a corrected mean: {reason}. "
            "Label a draw from promptlab label or, if these labels are a random one, give --sample random. "
            "Labels that were drawn before a rerun are not."
        )
    if study.on_trust:
        raise InputError(
            f"Nothing was saved: nothing shows that {study.on_trust:,} of the labels are about this run's outputs. "
            "Add the log's output to each, or output_1 and output_2 to a pair, or label a draw from promptlab label."
        )

    ends = kind.ends(pd.concat([run, labels]))
    parts: dict[str | None, tuple[pd.DataFrame, pd.DataFrame]] = {None: (run, labels)}
    if "family" in run:
        for family, own in labels.groupby(labels["family"].fillna(NO_FAMILY)):
            parts[str(family)] = run[run["family"].fillna(NO_FAMILY) == family], own
    figures = []
    for family, rows in parts.items():
        tables = [true_means.by_version(*rows, ends)]
        if isinstance(kind, Rating):
            tables.append(true_means.changes(*rows, ends).rename(columns={"candidate": "version"}))
        for row in (row for table in tables for row in table.to_dict("records")):
            numbers = [row[name] for name in ("corrected", "corrected_lower", "corrected_upper", "size", "p_value")]
            mean = None if row["declined"] else Mean(*numbers)
            about = {"version": row["version"], "baseline": row.get("baseline"), "declined": row["declined"]}
            if mean or family is None:
                figures.append(Corrected(**about, family=family, mean=mean))
    return SavedMeans(
        format="means-1",
        column=result.judge,
        basis=result.basis,
        ends=ends,
        uneven=tuple(result.uneven),
        runs=study.prints,
        figures=tuple(figures),
    )
