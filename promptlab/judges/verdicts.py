"""Each judge's verdict on the outputs that may be seen: from the log's door if there is one, and by a threshold."""

from dataclasses import dataclass, replace

import pandas as pd

from promptlab.errors import InputError
from promptlab.holdout.door import Door
from promptlab.holdout.roster import OUTPUT_DIGEST, AttemptRoster
from promptlab.judges import thresholds
from promptlab.judges.binary import Binary
from promptlab.judges.joining import ON_TRUST, join_results
from promptlab.judges.labels import TEXTS
from promptlab.judges.request import Request
from promptlab.read.roles import column_named, role_of
from promptlab.wording.phrases import listing

_BOOKKEEPING = (OUTPUT_DIGEST, ON_TRUST, "held_out", "held", "truth", "verdict", "tied", "case", "unit")


@dataclass(frozen=True, eq=False)
class Judged:
    """Outputs with a verdict in each `judge:NAME`, and all else that the request names in them."""

    rows: pd.DataFrame
    by: tuple[str, ...]
    thresholds: dict[str, float]
    notes: list[str]
    door_note: str | None = None
    """Where the door recorded the versions' scorings, if it opened held-out cases."""


def from_log(rows: pd.DataFrame, door: Door, roster: AttemptRoster, request: Request, tested: bool) -> Judged:
    """As `from_columns`, with the log's results. For held-out cases, the door first records what the gate would."""
    versions = None if request.version is None else [request.version]
    shown = []
    if not rows["held_out"].all():
        shown.append(roster.align(door.dev().shown().frame(versions)))
        # What the dev cases show to be wrong is refused here, before a scoring is spent.
        judged = from_columns(join_results(rows, shown[0], request), request, tested)
        if not rows["held_out"].any():
            return judged

    labelled_versions = rows["version"][rows["held"]].unique().tolist()
    log = replace(door, held_out=request.held_out, override=request.override).shown(labelled_versions)
    shown.append(roster.align(log.frame()))
    judged = from_columns(join_results(rows, pd.concat(shown), request), request, tested)
    return replace(judged, door_note=log.known.notes[-1])


def from_columns(rows: pd.DataFrame, request: Request, tested: bool) -> Judged:
    """Scores become verdicts at the policy's threshold, or else at the best one on the dev labels.

    One is chosen only if it can be `tested`, which takes some held-out labels.
    """
    by = _slice_columns(rows, request)
    pass_at, flagged = request.policy.pass_at, request.flagged
    dev_truth = rows["truth"][~rows["held"] & tested].dropna()
    rows = request.kind.completed(rows.copy())
    chosen, notes = {}, []
    for name in request.judges:
        column = f"judge:{name}"
        if isinstance(request.kind, Binary) and rows[column].dtype != "boolean":
            scores = rows[column].astype(float)
            threshold = thresholds.best_threshold(name, scores, dev_truth, flagged) if pass_at is None else pass_at
            chosen[name] = threshold
            rows[column] = thresholds.verdicts(scores, threshold, flagged)
            if name == request.judge:
                rows["judge_score"] = scores
            how = ": a threshold chosen on the dev labels" if pass_at is None else ""
            notes.append(f"In {name}, {threshold} or more {'is flagged' if flagged else 'passes'}{how}.")
        elif request.log_paths and pass_at is not None and role_of(name) == "passed":
            chosen[name] = pass_at  # It was applied as the log was read.
    return Judged(rows, by, chosen, notes)


def _slice_columns(rows: pd.DataFrame, request: Request) -> tuple[str, ...]:
    taken = [name for name in request.by if name in _BOOKKEEPING and role_of(name) != "case_id"]
    if taken:
        raise InputError(f"A study has a column of its own called {taken[0]!r}. To slice by yours, rename it.")
    graders = rows.filter(regex="^(judge|human|verdict|label|length):")
    known = [column for column in rows if column not in graders and column not in _BOOKKEEPING]
    by = tuple(column_named(name, known, "The log with its labels") for name in request.by)
    texts = [name for name in by if name in TEXTS]
    if texts and not request.text:
        raise InputError(f"Slices by {listing(texts)} would show its text. Leave out that --by, or --no-text.")
    return by
