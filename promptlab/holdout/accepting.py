"""Making a candidate the baseline, and releasing a case from protection."""

from collections.abc import Sequence
from dataclasses import replace

from promptlab.errors import InputError, unknown
from promptlab.holdout.baselines import store
from promptlab.holdout.door import Door
from promptlab.holdout.ledger import Entry, appending, remembered
from promptlab.holdout.splits import HELD_OUT
from promptlab.metrics.sums import Sums
from promptlab.policy import Policy
from promptlab.read.decisions import refuse_unsigned
from promptlab.wording.phrases import listing


def accept(door: Door, dev: Sums, version: str, *, verdict: str, reason: str | None, protected: Sequence[str]) -> Entry:
    """Store a version's `dev` sums, which are portable ones. Its held-out sums go too, if the ledger has them."""
    sums, held_out = dev.of(version), door.already_scored(version)
    for side in filter(None, (sums, held_out)):
        refuse_unsigned([one for one in side.account.decisions if one.version == version], "A release")
    if held_out:
        sums = sums.plus(replace(held_out, latency=held_out.latency.iloc[:0], pins=held_out.pins.iloc[:0]))
    ledger = door.policy.ledger_path
    with appending(ledger) as (_, added):
        file, results = store(ledger, sums)
        entry = Entry(
            kind="accept",
            name=version,
            reason=reason,
            verdict=verdict,
            pass_at=door.policy.pass_at,
            file=file,
            results=results,
            protected=tuple(protected),
            held_out=tuple(sorted(held_out.cases["case_id"] if held_out else door.split.on(HELD_OUT))),
        )
        added.append(entry)
    return entry


def unprotect(policy: Policy, cases: Sequence[str], reason: str, who: str | None) -> Entry:
    if not reason.strip():
        raise InputError(f"Say why {listing(cases)} no longer needs protecting, with --reason.")
    with appending(policy.ledger_path) as (entries, added):
        protected = remembered(entries)
        lacking = sorted(set(cases) - protected)
        if lacking:
            raise unknown("protected case", lacking[0], sorted(protected), str(policy.ledger_path))
        entry = Entry(kind="unprotect", reason=reason, protected=tuple(cases))
        added.append(replace(entry, who=who or entry.who))
    return added[0]
