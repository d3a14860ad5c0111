"""The metrics that a log has, which of them is the headline, and whether a policy names only what is there."""

from collections.abc import Collection, Sequence

from promptlab.errors import InputError, unknown
from promptlab.metrics.kinds import KINDS
from promptlab.metrics.metric import Metric
from promptlab.metrics.sums import Sums
from promptlab.policy import Policy, measure_of
from promptlab.read.hidden import hidden
from promptlab.schema import CHECK, grade_name, kind_of, normal


def metrics_of(sums: Sums, policy: Policy) -> list[Metric]:
    """Every metric, the default headline first: `passed`, else the first score, else the preference."""
    found = [metric for kind in KINDS for metric in kind.found_in(sums, policy)]
    return sorted(found, key=lambda metric: (not metric.judged, metric.kind == "check"))


def headline_of(metrics: Sequence[Metric], name: str | None) -> Metric:
    """The metric that `name` means. A check that shares a score's name goes by its column, `check_NAME`."""
    if name is None:
        return metrics[0]
    by_column = [metric for metric in metrics if metric.column == normal(name)]
    # Without text a check may go by a hash, and either name finds it.
    spellings = {hidden(normal(name)), hidden(name)}
    by_name = [metric for metric in metrics if metric.name == normal(name) or hidden(metric.name) in spellings]
    if by_column or by_name:
        return (by_column or by_name)[0]
    raise unknown("metric", name, dict.fromkeys(metric.name for metric in metrics), "The log")


def check_names(policy: Policy, sums: Sums, sealed_families: Collection[str], sealed_cases: Collection[str]) -> None:
    """Refuse a policy that names what the log lacks: a misspelt name would guard nothing."""
    where = f"{policy.name} names what is not there: the log"

    def require(kind: str, names: Collection[str], known: Collection[str]) -> None:
        lacking = sorted(set(names).difference(known))
        if lacking:
            raise unknown(kind, lacking[0], sorted(set(known)), where)

    limited = [*policy.thresholds.by_column.items(), *policy.allowed_drop.by_column.items()]
    families = {*sealed_families, *(sums.cases["family"].dropna().unique() if "family" in sums.cases else ())}
    require("family", [family for _, limits in limited for family in limits if family is not None], families)

    columns = [metric.column for metric in metrics_of(sums, policy)]
    named = [column for column, _ in limited] + [CHECK + name for name in policy.invariants.checks]
    named += [*policy.score_specs, *map(measure_of, policy.budgets)]
    if "passed" in named and "passed" not in columns:
        raise InputError(
            f"{policy.name} has a limit on the pass rate, and no attempt in this log passes or fails. "
            "Put the limit on a score, as in score = { NAME = 3.5 }, or give --pass-at."
        )
    for word, kind in ("check", "verdict"), ("score", "score"), ("preference", "choice"), ("measure", "number"):
        wanted, present = ([c for c in group if kind_of(c) == kind and c != "passed"] for group in (named, columns))
        require(word, list(map(grade_name, wanted)), list(map(grade_name, present)))

    change = policy.change
    cases = [*policy.protected, *(case for patch in change.patches for case in patch.cases)]
    # A held-out log need not hold the dev cases that the policy names.
    if (cases or change.targets) and not sums.account.held_out:
        ids = {*sealed_cases, *sums.cases["case_id"].unique().tolist()}
        require("case", cases, ids)
        require("family or case", change.targets, families | ids)
