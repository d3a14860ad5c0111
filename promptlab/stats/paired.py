"""Rates and paired changes for many slices of cases at once, in both scopes.

`population` asks about cases like these, so a unit is one observation however often it was attempted.
`fixed` asks about these very cases run again, so attempts count.
"""

from functools import cached_property
from typing import Any

import numpy as np

from promptlab.stats.exact import normal_tail, sign_flip, within_cases
from promptlab.stats.intervals import Floats, Ints, bonett_price, shrunk, wilson


class Slices:
    """Cases sorted into `count` slices. Within a slice, the cases of one group are averaged into one unit."""

    def __init__(self, slices: Ints, count: int, groups: Ints | None = None) -> None:
        self.of_case, self.count = slices, count
        if groups is None:
            self.unit, self.of_unit = np.arange(len(slices)), slices
        else:
            _, first, self.unit = np.unique(groups * count + slices, return_index=True, return_inverse=True)
            self.of_unit = slices[first]
        self.cases = np.bincount(slices, minlength=count)
        self.units = np.bincount(self.of_unit, minlength=count)
        self._unit_size = np.bincount(self.unit)

    @cached_property
    def weights(self) -> Floats:
        """Each case's share of its slice."""
        return 1 / (self._unit_size[self.unit] * self.units[self.of_case])

    def by_unit(self, values: Floats) -> Floats:
        return np.bincount(self.unit, values) / self._unit_size

    def total(self, values: Floats) -> Floats:
        return np.where(self.cases > 0, np.bincount(self.of_case, values, self.count), np.nan)

    def mean(self, unit_values: Floats) -> Floats:
        return np.bincount(self.of_unit, unit_values, self.count) / np.where(self.units, self.units, np.nan)

    def members(self, of: Ints) -> list[Ints]:
        """The positions in `of` that belong to each slice."""
        return np.split(np.argsort(of, kind="stable"), np.cumsum(np.bincount(of, minlength=self.count))[:-1])


def rate(x: Ints, k: Ints, slices: Slices) -> dict[str, Floats]:
    """The mean of the cases' pass rates, with Wilson's bounds and the effective size in each scope."""
    mean = slices.mean(slices.by_unit(x / k))
    result: dict[str, Any] = {"rate": mean}
    for scope, size in ("population", slices.units * 1.0), ("fixed", 1 / slices.total(slices.weights**2 / k)):
        result[f"{scope}_lower"], result[f"{scope}_upper"] = wilson(mean, size)
        result[f"{scope}_size"] = size
    return result


def change(xa: Ints, ka: Ints, xb: Ints, kb: Ints, slices: Slices, scope: str) -> dict[str, Floats]:
    """The mean of the cases' differences, its Bonett–Price bounds and its exact two-sided p-value."""
    ya, yb = xa / ka, xb / kb
    differences = slices.by_unit((xb * ka - xa * kb) / (ka * kb))
    delta = slices.mean(differences).round(14) + 0.0
    if scope == "fixed":
        u = slices.weights**2 * (1 / ka + 1 / kb) / 2
        size: Any = 1 / slices.total(u)
        discordance = np.maximum(np.abs(delta), slices.total(u * (ya * (1 - yb) + yb * (1 - ya))) * size)
        lower, upper = bonett_price(delta, discordance, size)
        p = np.array([within_cases(xa[i], ka[i], xb[i], kb[i]) for i in slices.members(slices.of_case)])
    else:
        size, discordance = slices.units * 1.0, slices.mean(differences**2)
        lower, upper = bonett_price(delta, discordance, size)
        moved = np.abs(differences) > 1e-12
        nonzero = differences[moved]
        p = np.array([sign_flip(nonzero[i]) for i in slices.members(slices.of_unit[moved])])
        # With unequal repeats a difference is not symmetric about 0, and flipping signs alone false-alarms.
        z = np.abs(np.divide(*shrunk(delta, discordance, size)))
        uneven = slices.total((ka != kb) * 1.0) > 0
        p[uneven] = np.maximum(p[uneven], [2 * normal_tail(value) for value in z[uneven]])
    p_value = np.where(slices.cases > 0, p, np.nan)
    return {"delta": delta, "delta_lower": lower, "delta_upper": upper, "p_value": p_value, "paired_size": size}
