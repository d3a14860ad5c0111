"""How a user can say which way a score is better."""

from promptlab.metrics.metric import Metric
from promptlab.read.account import Account
from promptlab.read.directions import assumed_direction
from promptlab.schema import is_grade, normal


def how_to_declare(metric: Metric, account: Account) -> str:
    """To name a score with --column stops others from being inferred, so that is offered only where there are none."""
    where = f"under [scores.{normal(metric.name)}] in the policy"
    is_alone = set(filter(is_grade, account.inferred)) <= {metric.column} and "match" not in account.decided_by
    if is_alone and assumed_direction(metric.name) == "higher":
        as_higher = f"If higher is better, give --column {metric.column}={metric.name}"
        return f'{as_higher}; otherwise set better = "lower" {where}'
    return f'Set better = "lower" or "higher" {where}'
