"""Verbs that measure a judge against people's labels."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from promptlab.api.options import Options, door_to, several
from promptlab.api.verb import verb
from promptlab.errors import InputError, wrong_object
from promptlab.holdout.door import Door, open_door
from promptlab.judges import sheet
from promptlab.judges.binary import Binary
from promptlab.judges.calibration import Calibration
from promptlab.judges.kind import Kind, Sample
from promptlab.judges.labels import Source
from promptlab.judges.pairwise import Pairwise
from promptlab.judges.request import USUAL_PRECISION, USUAL_SAMPLE, Request
from promptlab.judges.study import make_study
from promptlab.policy import File, PolicyLike, find_policy
from promptlab.read.roles import role_of

if TYPE_CHECKING:
    from promptlab.read.sources import Logs

Names = str | Sequence[str] | None


@verb
def calibrate(
    labels: Source | Sequence[Source],
    judge: Names = None,
    human: Names = None,
    by: Names = None,
    *,
    log: Logs | None = None,
    version: str | None = None,
    flagged: bool = False,
    pass_at: float | None = None,
    swapped: str | None = None,
    lengths: Sequence[str] | None = None,
    sample: Sample = USUAL_SAMPLE,
    precision: float = USUAL_PRECISION,
    pin: str | None = None,
    policy: PolicyLike = None,
    columns: Mapping[str, str] | None = None,
    split: File = None,
    ledger: File = None,
    held_out: bool = False,
    override: str | None = None,
    text: bool = True,
) -> Calibration:
    """How often a judge catches the failures, and accepts the passes, that people found.

    Args:
        labels: A file or DataFrame with a row for each output, or a list of them.
        judge: The judge's column: by default `judge`, or a log's `passed`. Several are compared with the first.
        human: The labels' column, by default `human`. With several, the majority is the label.
        by: The columns to slice by, besides version, model and family.
        log: Where the judge's verdicts are, if not beside the labels.
        version: The only version of the log to use.
        flagged: Whether 1 marks a failure.
        pass_at: The threshold of a judge that gives scores. By default, the best on the dev labels.
        swapped: A pairwise judge's choice in the other order, mapped back.
        lengths: The columns of a pair's two outputs, or of their lengths.
        sample: How the labelled outputs were chosen. "random" adds PPI++, and "picked" by verdict corrects nothing.
        precision: The half-width wanted of each interval, for counting the labels still needed.
        pin: The judge's pin, if no `pin_judge` column has it.
        split: The file that seals held-out labels, in place of the policy's.
        held_out: Record a scoring in the ledger, and then show the held-out figures.

    Returns:
        A `lab.Calibration`, with `tpr`, `tnr` and `kappa`, and the tables `slices` and `disagreements`.

    Example:
        >>> result = lab.calibrate(lab.example("judge-labels.csv"), human=["first", "second"])
        >>> round(result.tpr, 2), round(result.tnr, 2)
        (0.84, 0.87)
        >>> chart = lab.plot.confusion(result)
    """
    for source in _listed(labels):
        if not isinstance(source, str | os.PathLike | pd.DataFrame):
            raise wrong_object("lab.calibrate", "labels as a path or a DataFrame, or a list of them", source)
    judges = tuple(several(judge)) or ("judge" if log is None else "passed",)
    if swapped and (len(judges) > 1 or log is not None or flagged):
        raise InputError("--swapped takes one --judge, and neither --log nor --flagged.")
    request = Request(
        label_paths=_paths(labels),
        log_paths=_paths(log),
        kind=_kind(flagged, swapped, several(lengths)),
        judges=judges,
        humans=_humans(human),
        by=tuple(several(by)),
        version=version,
        sample=sample,
        precision=precision,
        pin=pin,
        policy=find_policy(policy, columns=columns, pass_at=pass_at, split=split, ledger=ledger),
        held_out=held_out,
        override=override,
        text=text,
    )
    door = None if log is None else _door(log, request)
    return Calibration(make_study(_listed(labels), door, request))


def blind_sheet(
    log: Logs,
    size: int,
    done: Calibration | None = None,
    *,
    human: Names = None,
    version: str | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """`size` outputs to label, from those of the log, or of one `version`, that `done` has no label for."""
    if sheet.split_by_column(done):  # Then it is labels that are held out, and none of the log's cases.
        options["held_out"] = False
        options["override"] = None
    return sheet.draw(door_to(log, options), size, done, _humans(human), version)


def _kind(flagged: bool, swapped: str | None, lengths: Sequence[str]) -> Kind:
    if lengths and not (swapped and len(lengths) == 2):
        raise InputError("Give --length twice, with --swapped.", in_python="lengths= takes two columns, with swapped=.")
    return Pairwise(swapped, tuple(lengths)) if swapped else Binary(flagged)


def _door(log: Logs, request: Request) -> Door:
    """It is the judge that is measured, so no review overturns its verdicts."""
    needs_verdicts = "passed" in map(role_of, request.judges)
    return open_door(log, replace(request.policy, reviews=None), graded=needs_verdicts)


def _humans(names: Names) -> tuple[str, ...]:
    return tuple(several(names)) or ("human",)


def _listed(given: Any) -> list[Any]:
    if isinstance(given, list | tuple):
        return list(given)
    return [] if given is None else [given]


def _paths(given: object) -> tuple[str | None, ...]:
    return tuple(os.fspath(one) if isinstance(one, str | os.PathLike) else None for one in _listed(given))
