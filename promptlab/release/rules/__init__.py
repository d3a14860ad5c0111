"""A rule is a function from a comparison to findings. Add one by listing it here."""

from collections.abc import Callable

from promptlab.analysis.comparison import Comparison
from promptlab.release.finding import Findings
from promptlab.release.rules import control, evidence, judge, limits, records, regressions

RULES: tuple[Callable[[Comparison], Findings], ...] = (
    regressions.protected,
    regressions.worse,
    regressions.collapsed,
    regressions.severity,
    regressions.flips,
    limits.thresholds,
    limits.allowed_drops,
    limits.invariants,
    limits.budgets,
    evidence.something_to_judge_by,
    evidence.protected_scored,
    evidence.coverage,
    evidence.whole_families,
    evidence.same_inputs,
    evidence.same_checks,
    evidence.limited_checks,
    evidence.fresh_repeats,
    control.one_change,
    control.steady_model,
    control.retirement,
    control.on_target,
    records.still_protected,
    records.protected_seen,
    records.held_out_wear,
    judge.calibrated,
)
