"""A calibration as it is saved, for a policy to name. It holds no case's text or id."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from promptlab.errors import InputError
from promptlab.read.files import open_file
from promptlab.stats.misclassification import Accuracy
from promptlab.stats.powered import Mean
from promptlab.wording.phrases import shorten

Basis = Literal["all", "dev", "held_out"]
"""Which labels a headline is on, or counts as being on."""


@dataclass(frozen=True, kw_only=True)
class SavedCounts:
    """A pass/fail judge's errors. They are counts, not rates, so that their uncertainty travels with them."""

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


@dataclass(frozen=True, kw_only=True)
class SavedMean:
    """A version's mean or, with a `baseline`, its change from that one. No `family` is the whole set."""

    version: str
    baseline: str | None
    family: str | None
    mean: Mean | None
    declined: str
    """Why there is no `mean`."""


@dataclass(frozen=True, kw_only=True)
class SavedMeans:
    """Corrected means and changes. Unlike a judge's error rates, they hold for one run only."""

    format: Literal["means-1"]
    column: str
    """The log's score or preference that it corrects."""
    basis: Basis
    ends: tuple[float, float]
    uneven: tuple[str, ...]
    runs: dict[str, str]
    """Each version's fingerprint."""
    figures: tuple[SavedMean, ...]


@dataclass(frozen=True)
class _Stated:
    format: Literal[1, "means-1"]


def read(path: Path) -> SavedCounts | SavedMeans:
    """A file that `calibrate --save` wrote."""
    from pydantic import TypeAdapter, ValidationError

    text = open_file(path).read_text()
    try:
        has_means = TypeAdapter(_Stated).validate_json(text).format == "means-1"
        return (
            TypeAdapter(SavedMeans).validate_json(text) if has_means else TypeAdapter(SavedCounts).validate_json(text)
        )
    except ValidationError as error:
        first = error.errors()[0]
    if first["loc"] == ("format",) and first["type"] != "missing":
        raise InputError(f"{path}: calibration format {shorten(repr(first['input']))}. Upgrade promptlab.")
    cause = ": ".join([*map(str, first["loc"]), first["msg"]])
    raise InputError(f"{path} is not a calibration ({shorten(cause)}). Make it with promptlab calibrate --save.")
