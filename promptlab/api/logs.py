"""Verbs that describe a log."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from promptlab.api.options import Options, door_to, several
from promptlab.api.verb import verb
from promptlab.errors import unknown
from promptlab.holdout.baselines import accepted_sums
from promptlab.holdout.disguising import disguised_policy, disguised_sums, with_policy, with_stored
from promptlab.metrics.reduction import summed
from promptlab.policy import find_policy
from promptlab.read.disguise import Disguise
from promptlab.wording.phrases import naturally

if TYPE_CHECKING:
    import pandas as pd

    from promptlab.analysis.history import History
    from promptlab.read.sources import Logs


@verb
def load(logs: Logs, **options: Unpack[Options]) -> pd.DataFrame:
    """The observation table: one row for each attempt at a case by a version.

    Args:

    Returns:
        A plain DataFrame. `attrs["promptlab"]["notes"]` lists what had to be interpreted or was sealed.

    Example:
        >>> obs = lab.load(lab.example("assistant.csv"))
        >>> obs[["version", "case_id", "repeat", "passed"]].head(2)
          version case_id  repeat  passed
        0      v7  OA-001       0    True
        1      v7  OA-001       1    True
    """
    door = door_to(logs, options)
    frame = door.shown().frame()
    if door.policy.protected:
        frame["protected"] = frame["case_id"].isin(door.shown_policy.protected) | frame.get("protected", False)
    return frame


@verb
def rates(
    logs: Logs, by: str | Sequence[str] | None = None, *, metric: str | None = None, **options: Unpack[Options]
) -> pd.DataFrame:
    """Each version's pass rate, mean score or win rate, with its 95% interval.

    It is the mean over cases, so a case with many attempts counts no more than another.

    Args:
        by: A column to slice by, or a list of them.
        metric: What to estimate. By default `passed`, else the first score.

    Returns:
        A DataFrame with a row for each version and slice: its counts, its `rate`, `mean` or
        `win_rate`, and the bounds `lower` and `upper`.

    Example:
        >>> table = lab.rates(lab.example("assistant.csv"), by="family")
        >>> table.query("version == 'v8' and family == 'final_sale'")["rate"].item()
        0.75
    """
    from promptlab.analysis.estimates import estimates

    door = door_to(logs, options)
    return estimates(door.shown(), several(by), metric, door.shown_policy)


@verb
def history(
    logs: Logs | None = None,
    *,
    versions: str | Sequence[str] | None = None,
    metric: str | None = None,
    **options: Unpack[Options],
) -> History:
    """The accepted releases over time or, given `logs`, their versions side by side.

    Args:
        logs: As for `lab.load`. Leave it out for the releases that `lab.accept` stored.
        versions: Which to show, in order. By default all.

    Returns:
        A `lab.History`, with the tables `overall`, `families` and `states`, and the `chronic` cases.

    Example:
        >>> history = lab.history(lab.example("router.csv"), versions=["v1", "v3"])
        >>> history.overall[["version", "rate"]].round(2)
          version  rate
        0      v1  0.51
        1      v3  0.84
        >>> chart = lab.plot.case_map(history)
    """
    from promptlab.analysis.history import history

    versions = [str(version) for version in several(versions)]
    if logs is None:
        keys = {key: options.get(key) for key in ("scope", "split", "ledger")}
        policy = find_policy(options.get("policy"), **keys)
        sums, known = accepted_sums(policy)
        if not options.get("text", True):
            disguise = with_stored(with_policy(Disguise(), policy), sums)
            policy, sums = disguised_policy(policy, disguise), disguised_sums(sums, disguise)
            known = [disguise.name("version", version) for version in known]
    else:
        door = door_to(logs, options)
        policy, sums = door.shown_policy, summed(door.shown(versions or None))
        if door.disguise:
            versions = [door.disguise.name("version", version) for version in versions]
        first_path = dict(sorted(sums.account.origins, reverse=True))
        known = sorted(sums.versions, key=lambda version: (first_path.get(version, 0), naturally(version)))
    lacking = [version for version in versions if version not in known]
    if lacking:
        raise unknown("version", lacking[0], known, "The ledger" if logs is None else "The log")
    return history(sums, list(dict.fromkeys(versions or known)), policy, metric, releases=logs is None)
