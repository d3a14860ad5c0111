"""95% intervals for a rate, a paired change and a mean."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Z = 1.959963984540054


def wilson(rate: ArrayLike, n: ArrayLike) -> tuple[Any, Any]:
    """Wilson's bounds for a rate seen in `n` independent units; NaN where there are none."""
    p, size = np.asarray(rate, float), np.where(np.asarray(n, float) > 0, n, np.nan)
    centre = (p * size + Z**2 / 2) / (size + Z**2)
    half = Z * np.sqrt(size * np.maximum(p * (1 - p), 0) + Z**2 / 4) / (size + Z**2)
    return np.clip(centre - half, 0, p), np.clip(centre + half, p, 1)


def shrunk(change: ArrayLike, discordance: ArrayLike, n: ArrayLike) -> tuple[Any, Any]:
    """The mean of `n` paired differences and its standard error, after adding one gain and one loss.

    `discordance` is the differences' mean square.
    """
    size = np.where(np.asarray(n, float) > 0, n, np.nan)
    centre = size * np.asarray(change, float) / (size + 2)
    return centre, np.sqrt(((size * np.asarray(discordance, float) + 2) / (size + 2) - centre**2) / (size + 2))


def bonett_price(change: ArrayLike, discordance: ArrayLike, n: ArrayLike) -> tuple[Any, Any]:
    """Bonett and Price's bounds for a paired change."""
    centre, error = shrunk(change, discordance, n)
    return np.clip(centre - Z * error, -1, 1), np.clip(centre + Z * error, -1, 1)


def cases_for(threshold: float) -> float:
    """The fewest units whose Wilson lower bound can reach `threshold`, which takes all of them passing."""
    return math.ceil(Z**2 * threshold / (1 - threshold)) if threshold < 1 else math.inf


def mean_interval(values: Floats) -> tuple[float, float]:
    """Student's bounds for a mean; NaN under four values, where the series for t is not accurate to 1%."""
    df = len(values) - 1
    if df < 3:
        return math.nan, math.nan
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    t = Z + sum(term / df**power for power, term in enumerate(terms, 1))
    half = t * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return float(np.mean(values)) - half, float(np.mean(values)) + half
