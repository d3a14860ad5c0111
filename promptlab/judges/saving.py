"""Writing what a gate needs of a calibration to a file."""

import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from promptlab.errors import InputError
from promptlab.judges import true_means
from promptlab.judges.binary import Binary, accuracy
from promptlab.judges.calibration import Calibration, study_of
from promptlab.judges.rating import Rating
from promptlab.judges.saved import SavedCounts, SavedMean, SavedMeans, read
from promptlab.metrics.sides import NO_FAMILY
from promptlab.read.files import open_file
from promptlab.read.roles import role_of
from promptlab.schema import kind_of
from promptlab.stats.misclassification import Accuracy
from promptlab.stats.powered import Mean
from promptlab.write.atomic import write_atomic
from promptlab.write.checksum import checksum


def save(result: Calibration, path: Path) -> None:
    """Replaces an earlier calibration that nobody has changed, and no other file."""
    if result.sample == "picked":
        raise InputError(f"Nothing was saved. {result.problem}")
    if result.sealed:
        raise InputError("Nothing was saved: a calibration is made on the held-out labels. Give --held-out.")
    content = asdict(_counts_of(result) if isinstance(result.kind, Binary) else _means_of(result))
    if path.exists():
        _check_unchanged(path)
    write_atomic(path, json.dumps(content | {"checksum": checksum(content)}, indent=2) + "\n")


def _counts_of(result: Calibration) -> SavedCounts:
    if result.request.log_paths and role_of(result.judge) not in ("passed", "score"):
        raise _of_another_column("passed", result.judge)
    # A policy's pass_at is the worst score that passes, which the lowest flagged one is not.
    flags_scores = result.flagged and "judge_score" in result.labels
    return SavedCounts(
        format=1,
        judge=result.judge,
        pin=result.pin,
        basis=result.basis,
        pass_at=None if flags_scores else result.thresholds.get(result.judge),
        counts=accuracy(result.overall),
        uneven=tuple(result.uneven),
        families=_families(result) if "family" in result.uneven else {},
        on_trust=bool(study_of(result).on_trust),
    )


def _families(result: Calibration) -> dict[str, Accuracy]:
    slices = result.slices
    return {row["slice"]: accuracy(row) for row in slices[slices["by"] == "family"].to_dict("records")}


def _means_of(result: Calibration) -> SavedMeans:
    """What a gate needs of a study of ratings or of pairwise choices."""
    study, kind = study_of(result), result.kind
    run, labels = kind.values(study.run), kind.values(result.measured)
    if run is None or labels is None:
        raise InputError("Nothing was saved: a gate has no figure to correct for a judge of classes.")
    if not result.request.log_paths:
        raise InputError("Nothing was saved: a mean is corrected for the run that was labelled. Give that as --log.")
    is_rating = isinstance(kind, Rating)
    if kind_of(result.judge) != ("score" if is_rating else "choice"):
        raise _of_another_column("score" if is_rating else "preference", result.judge)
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
    figures = _saved_figures(run, labels, ends, None, with_changes=is_rating)
    if "family" in run:
        for family, own_labels in labels.groupby(labels["family"].fillna(NO_FAMILY)):
            own_run = run[run["family"].fillna(NO_FAMILY) == family]
            found = _saved_figures(own_run, own_labels, ends, str(family), with_changes=is_rating)
            figures += [figure for figure in found if figure.mean]
    return SavedMeans(
        format="means-1",
        column=result.judge,
        basis=result.basis,
        ends=ends,
        uneven=tuple(result.uneven),
        runs=study.prints,
        figures=tuple(figures),
    )


def _saved_figures(
    run: pd.DataFrame, labels: pd.DataFrame, ends: true_means.Ends, family: str | None, with_changes: bool
) -> list[SavedMean]:
    """Each version's mean in one family or in the whole set, and perhaps each change between two versions."""
    rows = true_means.by_version(run, labels, ends).to_dict("records")
    if with_changes:
        rows += true_means.changes(run, labels, ends).rename(columns={"candidate": "version"}).to_dict("records")
    figures = []
    for row in rows:
        numbers = [row[name] for name in ("corrected", "corrected_lower", "corrected_upper", "size", "p_value")]
        mean = None if row["declined"] else Mean(*numbers)
        about = {"version": row["version"], "baseline": row.get("baseline"), "declined": row["declined"]}
        figures.append(SavedMean(**about, family=family, mean=mean))
    return figures


def _of_another_column(role: str, judge: str) -> InputError:
    return InputError(
        f"Nothing was saved: a calibration corrects a log's {role}, and this one is of {judge}. "
        f"Give --column {role}={judge} --judge {role}."
    )


def _check_unchanged(path: Path) -> None:
    """A calibration with no checksum counts as changed only if it has keys that promptlab does not write."""
    try:
        known = asdict(read(path))
    except InputError:
        raise InputError(f"{path} exists and is not a calibration. Give --save another name.") from None
    content = json.loads(open_file(path).read_text())
    stated = content.pop("checksum", None)
    if content.keys() - known.keys() or stated not in (None, checksum(content)):
        raise InputError(f"{path} was changed after it was saved. Give --save another name, or move that file.")
