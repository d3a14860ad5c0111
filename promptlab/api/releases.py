"""Verbs that decide on a release: compare, gate, explore, plan and accept."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, Unpack

from promptlab.api.options import Options, door_to
from promptlab.api.verb import verb
from promptlab.errors import InputError
from promptlab.holdout import accepting
from promptlab.holdout.admitted import Admitted
from promptlab.holdout.disguising import disguised_asked, real_asked, real_policy
from promptlab.holdout.door import Door
from promptlab.holdout.versions import Asked, asking_for_sides
from promptlab.policy import File, Policy, PolicyLike, find_policy
from promptlab.read.account import Account
from promptlab.read.discretion import hiding_names, quoting_nothing

if TYPE_CHECKING:
    from promptlab.analysis.comparison import Comparison
    from promptlab.analysis.plan import Plan
    from promptlab.holdout.ledger import Entry
    from promptlab.judges.correction import Corrected
    from promptlab.read.sources import Logs
    from promptlab.rules.verdict import Verdict
    from promptlab.view.widget import Explorer

    Compared: TypeAlias = Comparison | Verdict | Explorer


@verb
def compare(
    logs: Logs,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    rerun: str | None = None,
    metric: str | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """What changed from one version to another, case by case.

    Given paths, it holds only per-case sums in memory.

    Args:
        metric: The headline, which changes no verdict. By default `passed`, else the first score.

    Returns:
        A `lab.Comparison`, whose `cases`, `families` and `results` are DataFrames. Give it to
        `lab.gate` for the verdict, to `lab.explore` to read its cases, or to a chart in `lab.plot`.

    Example:
        >>> diff = lab.compare(lab.example("assistant.csv"), baseline="v7", candidate="v8")
        >>> diff.counts["fixed"], diff.counts["broke"]
        (9, 4)
        >>> diff.cases.query("protected and change == 'broke'")["case_id"].tolist()
        ['OA-010', 'OA-011']
        >>> chart = lab.plot.intervals(diff)
    """
    asked = _asked(baseline, candidate, rerun, metric)
    door = door_to(logs, options, (asked.baseline, asked.candidate))
    return _compare(door, asked)


def _asked(*names: object) -> Asked:
    """A version may be given as a number."""
    return Asked(*(None if name is None else str(name) for name in names))


def _compare(door: Door, asked: Asked, portable: bool = False) -> Comparison:
    """Files → observations → sums, through the door; then sums → results."""
    with asking_for_sides(asked):
        admitted = door.admit(asked, portable)
    return compared(door, asked, admitted)


def compared(door: Door, asked: Asked, admitted: Admitted) -> Comparison:
    """The comparison of what `door` has let out."""
    from promptlab.analysis import reviewed
    from promptlab.analysis.comparison import Comparison
    from promptlab.analysis.evidence import Evidence

    asked, shown = disguised_asked(asked, door.disguise), door.shown_policy
    evidence = Evidence(admitted, asked, shown, _corrected(admitted, shown))
    if reviewed.can_be_undone(evidence):
        graded = reviewed.undone(admitted)
        evidence = replace(evidence, as_graded=Evidence(graded, asked, shown, _corrected(graded, shown)))
    evidence = reviewed.with_flips_counted(evidence)
    evidence.headline  # noqa: B018  Bad input is refused here, and not by whichever table is read first.
    return Comparison(evidence, partial(_compare_again, door, shown))


def _corrected(admitted: Admitted, policy: Policy) -> Corrected | None:
    """The grade that the policy's calibration corrects. The file is read here, so that rules and views agree."""
    if not policy.calibration:
        return None
    from promptlab.judges.corrected_means import corrected_mean_of
    from promptlab.judges.corrected_rates import corrected_rate_of
    from promptlab.judges.saved import SavedCounts, read

    saved = read(policy.calibration)
    if isinstance(saved, SavedCounts):
        return corrected_rate_of(admitted, policy, saved)
    return corrected_mean_of(admitted, policy, saved)


def _compare_again(door: Door, shown: Policy, asked: Asked, policy: Policy) -> Comparison:
    """A comparison without text has its policy as it is `shown`, while the door needs the real names."""
    with quoting_nothing(door.text):
        real = real_policy(policy, shown, door.policy)
        return _compare(door if real is door.policy else replace(door, policy=real), asked)


@verb
def gate(diff: Compared, policy: PolicyLike = None) -> Verdict:
    """Whether the candidate can ship: pass, warn, inconclusive or block.

    Args:
        policy: A policy file or a `lab.Policy`, under which the comparison is first made again. By default the one
            that it was made under.

    Returns:
        A `lab.Verdict`, with its `verdict`, `ships`, `exit_code` and `findings`, worst first.

    Example:
        >>> diff = lab.compare(lab.example("assistant.csv"), baseline="v7", candidate="v8")
        >>> verdict = lab.gate(diff)
        >>> verdict.verdict, verdict.ships
        ('block', False)
        >>> verdict.findings[0].cases
        ['OA-010', 'OA-011']
    """
    from promptlab.analysis.comparison import compare_again, evidence_of
    from promptlab.rules.verdict import judge

    diff = _comparison(diff, "lab.gate")
    made = evidence_of(diff).policy
    other = made if policy is None else find_policy(policy)
    if other != made:
        diff = compare_again(diff, evidence_of(diff).asked, _on_the_same_rows(other, made, evidence_of(diff).account))
    return judge(diff)


def _comparison(given: Compared, taker: str) -> Comparison:
    from promptlab.view.subjects import subject

    diff: Comparison = subject(given, ["Comparison"], taker)
    return diff


def _on_the_same_rows(policy: Policy, made: Policy, account: Account) -> Policy:
    """`policy`, reading and sealing the log as the one that a comparison was `made` under did."""
    rereads = policy.columns.items() - made.columns.items() or policy.reading.bars.items() - made.reading.bars.items()
    # Verdicts that came from a score followed the direction and range that it had then.
    barred = [column for column, spec in account.scores.items() if spec.pass_at is not None]
    turned = [column for column in barred if policy.score_specs.get(column) not in (None, made.score_specs.get(column))]
    regraded = policy.passing.items() - made.passing.items()
    if rereads or turned or regraded or policy.pass_at not in (None, made.pass_at):
        raise InputError(f"{policy.name} reads the log differently. Pass it to load or compare as policy=.")
    sealing = policy if policy.split and not (policy.split_is_default and made.split) else made
    return replace(
        policy,
        columns=made.columns,
        pass_at=made.pass_at,
        split=sealing.split,
        split_is_default=sealing.split_is_default,
        passing=made.passing,
        reviews=policy.reviews or made.reviews,
        ledger=policy.ledger or (made.ledger_path if made.ledger_path.exists() else made.ledger),
    )


@verb
def explore(diff: Compared, *, save_to: File = None) -> Explorer:
    """Read a comparison's cases in Jupyter: filter, compare outputs, review verdicts and switch versions.

    Args:
        save_to: The CSV file that decisions go to. By default the comparison's own reviews file, else `reviews.csv`.
            What it already holds is applied.

    Returns:
        A `lab.Explorer`, which shows as a cell's last line. `selection` is the cases that its filters
        leave, `reviews` the decisions, and `verdict` the verdict with them applied.

    Example:
        >>> diff = lab.compare(lab.example("assistant.csv"), baseline="v7", candidate="v8")
        >>> explorer = lab.explore(diff)
        >>> explorer.selection["case_id"].head(2).tolist()
        ['OA-010', 'OA-011']
    """
    from promptlab.view.widget import Explorer

    return Explorer(_comparison(diff, "lab.explore"), save_to)


@verb
def plan(diff: Compared, *, change: float | None = None, failure_rate: float = 0.05) -> Plan:
    """With a comparison as a pilot: what the suite can detect, and what detecting less would take.

    Args:
        change: The change to detect in the headline: a share for a rate, and in its own units for a score. By default
            a twentieth of the scale.
        failure_rate: The rate of a rare failure that you want to see at least once.

    Returns:
        A `lab.Plan`. Its `options` table has the cases needed at each number of repeats.

    Example:
        >>> diff = lab.compare(lab.example("assistant.csv"), baseline="v7", candidate="v8")
        >>> plan = lab.plan(diff, change=0.03, failure_rate=0.01)
        >>> plan.detectable > plan.change, plan.attempts_needed
        (True, 299)
    """
    from promptlab.analysis.comparison import evidence_of
    from promptlab.analysis.plan import plan

    return plan(evidence_of(_comparison(diff, "lab.plan")), change, failure_rate)


@verb
def accept(
    logs: Logs,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    rerun: str | None = None,
    reason: str | None = None,
    **options: Unpack[Options],
) -> Entry:
    """Store the candidate as the baseline of later comparisons, and record that in the ledger.

    Args:
        reason: Why, if the gate stops the candidate. The ledger keeps it.
        held_out: Refused, since a release is accepted on its dev cases.
        override: Refused, as `held_out` is.

    Returns:
        The ledger's new `lab.Entry`.

    Example:
        >>> entry = lab.accept(lab.example("assistant.csv"), baseline="v7", candidate="v9")
        >>> entry.name, len(entry.protected)
        ('v9', 20)
    """
    from promptlab.analysis.comparison import evidence_of
    from promptlab.rules.finding import STOPPING

    asked = _asked(baseline, candidate, rerun)
    door = door_to(logs, options, (asked.baseline, asked.candidate))
    if door.held_out:
        raise InputError("A release is accepted on its dev cases. Leave out --held-out.")
    verdict = gate(_compare(door, asked, portable=True))
    evidence = evidence_of(verdict.comparison)
    # A first release has nothing to be compared with, and needs no excuse for that.
    findings = [finding for finding in verdict.findings if finding.rule != "nothing_to_judge_by"]
    stops = [finding for finding in findings if finding.level in STOPPING]
    if stops and not (reason and reason.strip()):
        raise InputError(
            f"The verdict on {evidence.candidate} is {verdict.verdict}. {stops[0].message} "
            "To accept it all the same, give --reason, which the ledger keeps."
        )
    if verdict.turned:
        reason = f"{reason} ({verdict.turned})" if reason else str(verdict.turned)
    disguise = door.disguise
    if disguise:  # A release is stored under its real names.
        asked, door = real_asked(asked, disguise), replace(door, text=True)
        evidence = evidence_of(_compare(door, asked, portable=True))
    protected = evidence.ids_where(evidence.protected)
    with hiding_names(disguise):
        return accepting.accept(
            door, evidence.sums, evidence.candidate, verdict=verdict.verdict, reason=reason, protected=protected
        )
