"""Rules about what reviewers did to the verdict. Review may lift a block, but only under a name, and never unseen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from promptlab.analysis.evidence import Evidence
from promptlab.analysis.reviewed import rulings_on, undone
from promptlab.read.decisions import Ruling, overturned, reviewers
from promptlab.rules.finding import LEVELS, STOPPING, Finding, Findings, Level
from promptlab.wording.phrases import and_listing, listing, plural, shorten

Rules = Callable[[Evidence], list[Finding]]
"""Every other rule's findings, worst first."""


@dataclass(frozen=True)
class Turned:
    """How review changed a verdict."""

    before: Level
    """The verdict on the grader's word alone."""
    reviewers: tuple[str, ...]
    """Who overturned something. Empty if the log came with its verdicts already overturned."""

    @property
    def whose(self) -> str:
        return f"by {and_listing(self.reviewers)}" if self.reviewers else "recorded in the log"

    def __str__(self) -> str:
        return f"Review {self.whose} changed the verdict from {self.before.title()}."


def weigh(evidence: Evidence, others: Sequence[Finding], rules: Rules) -> tuple[list[Finding], Turned | None]:
    """The findings that review adds to the `others`, and how it changed the verdict, if it did."""
    found = rulings_on(evidence)
    overturns = [ruling for ruling in found if ruling.overturned]
    findings = list(_disputed(found))
    if evidence.as_graded is None:
        return [*findings, *_untraceable(overturns)], None

    findings += _unsigned(evidence, overturns, _level(others), rules)
    as_graded = rules(evidence.as_graded)
    before, now = _level(as_graded), _level([*others, *findings])
    if before == now or (findings and before == _level(others)):
        return findings, None

    turned = Turned(before, tuple(reviewers(one for ruling in overturns for one in ruling.decisions)))
    message = f"The verdict was {before.title()} before the review {turned.whose}"
    message += f", with {overturned(overturns)}." if overturns else "."
    if as_graded:
        message += f" As graded: {as_graded[0].message}"
    level: Level = "warn" if now == "pass" and before in STOPPING else now
    return [Finding("review_changed_verdict", level, message, _cases(overturns)), *findings], turned


def _disputed(found: Sequence[Ruling]) -> Findings:
    disputes = [ruling for ruling in found if ruling.disputed]
    if not disputes:
        return
    first = disputes[0]
    said = ", ".join(f"{shorten(decision.reviewer)} says {decision.verdict}" for decision in first.decisions)
    message = (
        f"Reviewers disagree on {plural(len(disputes), 'output')}, where the grader's verdict stands: "
        f"{listing(_cases(disputes))}. On {shorten(first.output.case_id)} in {shorten(first.output.version)}, {said}. "
        "One of them must change or withdraw their review."
    )
    yield Finding("reviews_disagree", "inconclusive", message, _cases(disputes))


def _unsigned(evidence: Evidence, overturns: Sequence[Ruling], now: Level, rules: Rules) -> Findings:
    """What stops the release without the overturns that have no name still stops it."""
    unsigned = [ruling for ruling in overturns if not ruling.signed]
    if not unsigned:
        return
    without = rules(replace(evidence, admitted=undone(evidence.admitted, [ruling.output for ruling in unsigned])))
    level = _level(without)
    if level in STOPPING and LEVELS.index(level) < LEVELS.index(now):
        message = f"{without[0].message} {_needs_a_name(unsigned)}"
        yield Finding("review_unnamed", level, message, _cases(unsigned))


def _untraceable(overturns: Sequence[Ruling]) -> Findings:
    """A frame whose `before_review` was dropped remembers its overturns, but not which attempts they changed."""
    unsigned = [ruling for ruling in overturns if not ruling.signed]
    if unsigned:
        yield Finding("review_unnamed", "inconclusive", _needs_a_name(unsigned), _cases(unsigned))
    if overturns:
        who = and_listing(reviewers(decision for ruling in overturns for decision in ruling.decisions))
        message = (
            f"Review by {who} may have changed the verdict, with {overturned(overturns)}. "
            "To see from what, give compare the log itself, or a frame that still has before_review."
        )
        yield Finding("review_changed_verdict", "warn", message, _cases(overturns))


def _needs_a_name(unsigned: Sequence[Ruling]) -> str:
    return (
        f"A review with no name cannot clear a release, and nobody signed {overturned(unsigned)}. "
        "Fill in the reviewer column."
    )


def _level(findings: Sequence[Finding]) -> Level:
    return min((finding.level for finding in findings), key=LEVELS.index, default="pass")


def _cases(found: Sequence[Ruling]) -> list[str]:
    return sorted({ruling.output.case_id for ruling in found})
