"""What a change saves once its failures are priced."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from promptlab.analysis import error_types
from promptlab.analysis.evidence import Evidence
from promptlab.stats import means
from promptlab.stats.intervals import Floats, Z, shrunk
from promptlab.stats.samples import Estimate

PER = 1_000


@dataclass(frozen=True)
class Price:
    """Savings per 1,000 requests like the paired cases. A negative saving is a loss."""

    net: float
    lower: float
    upper: float
    calls: float | None
    """The part that comes from the calls' own cost; None if the log has none."""
    failures: float
    unpriced: tuple[str, ...]
    """Types of failure whose number changed and that have no cost in the policy, so are not in `net`."""
    break_even: tuple[str, float] | None
    """The type that rose at the greatest expense, and its cost at which the change would just pay."""


def price(evidence: Evidence) -> Price | None:
    costs = {name: kind.cost for name, kind in evidence.policy.error_types.items() if kind.cost is not None}
    paired = evidence.primary.both
    if not costs or not evidence.verdicts or not paired.any():
        return None
    shares, types = error_types.shares(evidence), error_types.totals(evidence)

    def mean(savings: Floats) -> Estimate:
        known = paired & ~np.isnan(savings)
        return means.plain_mean(savings[known], evidence.whole[known])

    def saved(prices: Mapping[str, float]) -> Floats:
        """On each case, by failures that have these `prices`."""
        spent = (rows["share"] * rows["error_type"].map(prices).astype(float).fillna(0) for rows in shares)
        before, after = (np.bincount(rows["case"], own, len(paired)) for rows, own in zip(shares, spent, strict=True))
        return np.asarray(PER * (before - after), float)

    cost = evidence.on("cost")
    calls = -PER * cost.delta if cost else np.full(len(paired), np.nan)
    on_calls, failures = float(mean(calls).estimate[0]), saved(costs)
    # A case whose cost is unknown saves on calls what the others do.
    net = mean(failures + np.where(np.isnan(calls), np.nan_to_num(on_calls), calls))

    # Where a costly failure is rare, the cases that happened to agree would make the saving look certain.
    dearest_seen = float(np.nan_to_num(types["cost"].max()))
    least_margin = Z * shrunk(0, 0, net.size, PER * dearest_seen)[1]
    lower, upper = np.fmin(net.lower, net.estimate - least_margin), np.fmax(net.upper, net.estimate + least_margin)

    break_even = None
    expense = (types["delta"] * types["cost"]).fillna(0)
    if expense.gt(0).any():
        dearest = types["error_type"][expense.idxmax()]
        per_unit = float(mean(saved({dearest: 1})).estimate[0])
        paying = costs[dearest] - float(net.estimate[0]) / per_unit if per_unit < 0 else -1
        break_even = (dearest, paying) if paying >= 0 else None
    return Price(
        net=float(net.estimate[0]),
        lower=float(lower[0]),
        upper=float(upper[0]),
        calls=None if np.isnan(on_calls) else on_calls,
        failures=float(mean(failures).estimate[0]),
        unpriced=tuple(types["error_type"][types["cost"].isna() & types["delta"].ne(0)]),
        break_even=break_even,
    )
