"""Shares and paired differences of labelled outputs, for any kind of judge. Outputs of one `unit` are related."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from promptlab.stats.exact import sign_flip
from promptlab.stats.intervals import bonett_price, wilson
from promptlab.stats.misclassification import DECLINED, effective_size

Figures = dict[str, Any]
"""One row of a table of results, by column."""

Difference = tuple[Sequence[float], float]
"""A paired difference with its bounds, and its p-value."""


def bounded(name: str, estimate: Sequence[float]) -> Figures:
    """A value and its bounds, as `name`, `name_lower` and `name_upper`."""
    value, lower, upper = estimate
    return {name: float(value), f"{name}_lower": float(lower), f"{name}_upper": float(upper)}


def with_wilson(name: str, rate: float, size: float) -> Figures:
    """A rate with Wilson's bounds, from its effective size."""
    return bounded(name, (rate, *wilson(rate, size)))


def share(values: pd.Series, units: pd.Series) -> tuple[float, float]:
    """The mean of some rows' `values`, and how many independent ones they are worth."""
    if values.empty:
        return math.nan, 0.0
    numbers = values.to_numpy(float)
    return float(numbers.mean()), effective_size(numbers, units[values.index].to_numpy())


def difference(changes: pd.Series, units: pd.Series) -> Difference:
    """The mean of some rows' paired differences. Its p-value is from flipping whole units."""
    if changes.empty:
        return DECLINED, math.nan
    mean, size = share(changes, units)
    values = changes.astype(float)
    bounds = bonett_price(mean, (values**2).mean(), size)
    totals = values.groupby(units[values.index]).sum().to_numpy()
    return (mean, *bounds), sign_flip(totals[totals != 0])


def more_often_right(rows: pd.DataFrame, other: str) -> Difference:
    """How much more often the column `other` matches the label than the first judge's verdict does."""
    other_right = (rows[other] == rows["truth"]).astype(int)
    first_right = (rows["verdict"] == rows["truth"]).astype(int)
    return difference(other_right - first_right, rows["unit"])
