"""Running a suite: its dev cases freely, its held-out cases through the ledger."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from promptlab.errors import InputError
from promptlab.holdout.door import open_door
from promptlab.holdout.ledger import case_key, read_ledger
from promptlab.holdout.scorings import earlier, version_scoring
from promptlab.metrics.reduction import summed
from promptlab.policy import File, Policy, PolicyLike
from promptlab.record.attempt import Row
from promptlab.record.runner import Job, Progress, Runner
from promptlab.wording.phrases import plural


@dataclass(frozen=True)
class Run:
    """`rows` are the run's attempts. Held-out ones are withheld until the ledger has the scoring."""

    log: Path
    rows: list[Row]
    errors: list[str]
    """Why each unscored attempt is so."""
    notes: list[str]


def run(
    suite: str | os.PathLike[str],
    *,
    versions: Sequence[str] = (),
    out: File = None,
    regrade: bool = False,
    policy: PolicyLike = None,
    split: File = None,
    ledger: File = None,
    held_out: bool = False,
    override: str | None = None,
    progress: Progress | None = None,
) -> Run:
    """Make the attempts that the suite's log lacks, for `versions` or for all."""
    runner = Runner(Path(suite), policy, progress, split=split, ledger=ledger)
    if out:
        runner.log = Path(out)
    log, rules = runner.log, runner.policy
    if override is not None and not (held_out and override.strip()):
        raise InputError("--override is for a second held-out scoring. Give it a reason and --held-out, or omit it.")
    cases = runner.held_out if held_out else runner.dev
    if not cases:
        side = "held-out" if held_out else "dev"
        raise InputError(f"{suite} has no {side} case. Check --split, or `split` in the policy ({rules.name}).")
    if regrade and not log.exists():
        raise InputError(f"{log} does not exist, so there is nothing to regrade. Use `promptlab run` first.")
    targets = {name: runner.target(name) for name in versions or runner.suite.versions}
    jobs = runner.plan(targets, cases)
    admit = partial(_admit, rules.ledger_path, jobs) if held_out and not override else None
    rows = runner.record(jobs, log, regrade=regrade, admit=admit)
    errors = [row["error"] for row in rows if row["passed"] is None]
    if not held_out:
        left_out = plural(len(runner.held_out), "held-out case")
        source = runner.split.source
        notes = [f"{left_out} sealed by {source} and not run."] if source else []
        if runner.has_unkeyed_hashes:
            notes.append(f"The hashes in {log} have no key, so a short text can be guessed. A new log gets one.")
        return Run(log, rows, errors, notes)
    if errors:
        note = "The held-out run is unfinished, so no scoring is recorded and no result is shown."
        return Run(log, [], [error.partition(": ")[0] for error in errors], [note])
    shown = open_door(log, rules, held_out=True, override=override).shown([*targets])
    return Run(log, rows, [], [*shown.known.notes])


def _admit(ledger: Path, jobs: Sequence[Job], todo: Sequence[Job]) -> None:
    """Refuse to spend calls on a case for which the candidate has had its one scoring."""
    entries = read_ledger(ledger)
    rows = pd.DataFrame([job.planned | {"passed": False} for job in jobs]).drop(columns="split", errors="ignore")
    planned = summed(open_door(rows, Policy()).shown(), portable=True)
    pending = {
        name: {case_key(job.key.case_id) for job in todo if job.key.version == name} for name in planned.versions
    }
    # Versions with nothing left to do go first: they are about to be recorded as they stand.
    for name in sorted(pending, key=lambda name: len(pending[name])):
        new = version_scoring(planned, name)
        for old in earlier(entries, new):
            if pending[name] & old.scored.keys():
                rival = f"{ledger} has {old.describe()}" if old.results else f"{old.name!r} has the same pins"
                raise InputError(
                    f"{name!r} has no scoring left on these held-out cases: {rival}. Nothing was run. "
                    "Go back to dev, or give --override REASON, which is recorded and makes them dev results."
                )
        entries.append(replace(new, results=None))
