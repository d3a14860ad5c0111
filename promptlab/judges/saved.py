"""A calibration as it is saved, for a policy to name."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from promptlab.errors import InputError
from promptlab.judges.agreement import accuracy
from promptlab.judges.binary import Binary
from promptlab.judges.calibration import Calibration, study_of
from promptlab.judges.saved_means import FORMAT, SavedMeans, means_of
from promptlab.judges.study import Basis
from promptlab.read.files import open_file
from promptlab.read.roles import role_of
from promptlab.stats.misclassification import Accuracy
from promptlab.wording.phrases import shorten
from promptlab.write.atomic import write_atomic
from promptlab.write.checksum import checksum


@dataclass(frozen=True, kw_only=True)
class Saved:
    """Counts, not rates, so that their uncertainty travels with them. It holds no case's text or id."""

    format: Literal[1]
    judge: str
    pin: str | None
    basis: Basis
    pass_at: float | None = None
    counts: Accuracy
    uneven: tuple[str, ...] = ()
    families: dict[str, Accuracy] = field(default_factory=dict)
    """Each family's own counts, where the whole set's do not carry across them."""
    on_trust: bool = False
    """Whether some labels may be of other outputs than the verdicts that they were counted against."""


@dataclass(frozen=True)
class _Stated:
    format: Literal[1, "means-1"]


def save(result: Calibration, path: Path) -> None:
    """Replaces an earlier calibration that nobody has changed, and no other file."""
    if result.sample == "picked":
        raise InputError(f"Nothing was saved. {result.problem}")
    if result.sealed:
        raise InputError("Nothing was saved: a calibration is made on the held-out labels. Give --held-out.")
    content = asdict(_counts_of(result) if isinstance(result.kind, Binary) else means_of(result))
    if path.exists():
        _check_unchanged(path)
    write_atomic(path, json.dumps(content | {"checksum": checksum(content)}, indent=2) + "\n")


def _counts_of(result: Calibration) -> Saved:
    if result.request.log_paths and role_of(result.judge) not in ("passed", "score"):
        raise InputError(
            f"Nothing was saved: a calibration corrects a log's passed, and this one is of {result.judge}. "
            f"Give --column passed={result.judge} --judge passed."
        )
    # A policy's pass_at is the worst score that passes, which the lowest flagged one is not.
    flags_scores = result.flagged and "judge_score" in result.labels
    return Saved(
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


def _families(result: Calibration) -> dict[str, Accuracy]:
    slices = result.slices
    return {row["slice"]: accuracy(row) for row in slices[slices["by"] == "family"].to_dict("records")}


def read(path: Path) -> Saved | SavedMeans:
    """A file that `save` wrote."""
    from pydantic import TypeAdapter, ValidationError

    text = open_file(path).read_text()
    try:
        has_means = TypeAdapter(_Stated).validate_json(text).format == FORMAT
        return TypeAdapter(SavedMeans).validate_json(text) if has_means else TypeAdapter(Saved).validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
    if first["loc"] == ("format",) and first["type"] != "missing":
        raise InputError(f"{path}: calibration format {shorten(repr(first['input']))}. Upgrade promptlab.")
    cause = ": ".join([*map(str, first["loc"]), first["msg"]])
    raise InputError(f"{path} is not a calibration ({shorten(cause)}). Make it with promptlab calibrate --save.")
