"""The public verbs. Each finds the policy, opens the log under it, and hands over to one analysis."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, TypedDict, Unpack

from promptlab.analysis.counts import count
from promptlab.errors import InputError
from promptlab.policy import Policy, PolicyLike, Scope, find_policy
from promptlab.read.log import Log, open_log

if TYPE_CHECKING:
    import pandas as pd

    from promptlab.analysis.comparison import Comparison
    from promptlab.analysis.plan import Plan
    from promptlab.read.sources import Logs
    from promptlab.release.verdict import Verdict


class Options(TypedDict, total=False):
    """What every verb that reads a log accepts. All but the first and last override the policy's key."""

    policy: PolicyLike
    columns: Mapping[str, str] | None
    pass_at: float | None
    scope: Scope | None
    executor: Executor | None


def _open(logs: Logs | Log, options: Options) -> tuple[Log, Policy]:
    if unknown := set(options) - set(Options.__annotations__):
        raise TypeError(f"Unknown option {unknown.pop()!r}. Use: {', '.join(Options.__annotations__)}.")
    keys = {key: value for key, value in options.items() if key not in ("policy", "executor")}
    policy = find_policy(options.get("policy"), **keys)
    return open_log(logs, policy.columns, policy.pass_at, options.get("executor")), policy


def load(logs: Logs, **options: Unpack[Options]) -> pd.DataFrame:
    """The observation table: one row for each attempt at a case by a version.

    `logs` is a file, folder, pattern or DataFrame, a list of them, or a mapping from version names to them.
    What had to be interpreted is listed in `attrs["promptlab"]["notes"]`.
    """
    log, policy = _open(logs, options)
    frame = log.frame()
    if policy.protected:
        frame["protected"] = frame["case_id"].isin(policy.protected) | frame.get("protected", False)
    return frame


def rates(logs: Logs, by: str | Sequence[str] = (), **options: Unpack[Options]) -> pd.DataFrame:
    """Each version's pass rate, for each value of `by`: the mean of its cases' rates, with Wilson's 95% bounds."""
    from promptlab.analysis.rates import rates

    log, policy = _open(logs, options)
    return rates(log, [by] if isinstance(by, str) else by or (), policy)


def compare(
    logs: Logs,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    rerun: str | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """What changed from `baseline` to `candidate`. `rerun` is the baseline run again, to measure noise.

    Given paths rather than a loaded frame, it holds only per-case counts in memory.
    """
    log, policy = _open(logs, options)
    return _compare(
        log, policy, *(None if name is None else str(name) for name in (baseline, candidate, rerun))
    )


def _compare(
    log: Log, policy: Policy, baseline: str | None, candidate: str | None, rerun: str | None
) -> Comparison:
    counts = count(log)

    from promptlab.analysis.comparison import Comparison
    from promptlab.analysis.sides import choose_versions
    from promptlab.release.verdict import check_names

    baseline, candidate = choose_versions(counts, baseline, candidate, rerun)
    check_names(policy, counts)
    return Comparison(baseline, candidate, rerun, policy, log, counts)


def gate(diff: Comparison, policy: Policy | str | PathLike[str] | None = None) -> Verdict:
    """The verdict on a comparison, by the policy that it was made under.

    Given another `policy`, the comparison is first made again under that one.
    """
    from promptlab.release.verdict import judge

    if policy is not None and (other := find_policy(policy)) != diff.policy:
        made = diff.policy
        if other.pass_at not in (None, made.pass_at) or other.columns.items() - made.columns.items():
            raise InputError(
                f"{other.name} reads the log differently. Pass it to load or compare as policy=."
            )
        other = replace(other, columns=made.columns, pass_at=made.pass_at)
        diff = _compare(diff.log, other, diff.baseline, diff.candidate, diff.rerun)
    return judge(diff)


def plan(diff: Comparison, *, change: float = 0.05, failure_rate: float = 0.05) -> Plan:
    """With `diff` as a pilot: what the suite can detect, and what detecting `change` would take."""
    from promptlab.analysis.plan import plan

    return plan(diff, change, failure_rate)
