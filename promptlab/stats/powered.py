"""A mean from a few labels and a judge's value on everything: prediction-powered inference, PPI++."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from promptlab.stats.intervals import Floats, student

FEWEST_LABELS = 20
"""Under this many independent labels, their spread is too uncertain for an interval to be trusted."""


@dataclass(frozen=True)
class Mean:
    """A mean with its 95% bounds, and the number of independent labels that it rests on."""

    value: float
    lower: float
    upper: float
    size: float
    p_value: float
    """Two-sided, for a mean of 0."""


def powered_mean(truth: Floats, judged: Floats, weights: Floats, run: Floats, ends: tuple[float, float]) -> Mean:
    """The labels' mean, moved by how far the judge's mean on the whole `run` is from its mean on the labels.

    `truth` and `judged` are of units drawn at random from `run`, and `weights` are the shares of each that have a
    label. The move is scaled by the slope of truth on judged, kept from 0 to 1, so a useless judge changes nothing.
    For the bounds, half a label is added at each of the scale's `ends`: a small sample may lack the rare extremes.
    """
    size = float(weights.sum() ** 2 / (weights @ weights))
    spread = np.cov(truth, judged, aweights=weights, ddof=0)
    slope = float(np.clip(spread[0, 1] / spread[1, 1], 0, 1)) if spread[1, 1] > 1e-12 else 0.0
    move = slope * (run.mean() - np.average(judged, weights=weights))
    value = float(np.clip(np.average(truth, weights=weights) + move, *ends))

    explained = 2 * slope * spread[0, 1] - slope**2 * spread[1, 1]
    centre, variance = _padded(value, spread[0, 0] - explained, size, ends)
    error = math.sqrt(variance + explained / len(run))
    half = float(student(size - 2)) * error
    p_value = 2 * float(scipy.special.stdtr(size - 2, -abs(centre) / error)) if error else 1.0
    lower, upper = np.clip(centre - half, ends[0], value), np.clip(centre + half, value, ends[1])
    return Mean(value, float(lower), float(upper), size, p_value)


def least_reach(value: float, size: float, ends: tuple[float, float]) -> tuple[float, float]:
    """The bounds that `powered_mean` would give if all of `size` labels had this `value`."""
    if size < 3:
        return math.nan, math.nan
    centre, variance = _padded(value, 0, size, ends)
    half = float(student(size - 2)) * math.sqrt(variance)
    return centre - half, centre + half


def _padded(mean: float, variance: float, size: float, ends: tuple[float, float]) -> tuple[float, float]:
    """A mean and its own variance, after adding half an observation at each end."""
    centre = (size * mean + sum(ends) / 2) / (size + 1)
    squares = size * (max(variance, 0) + (mean - centre) ** 2) + sum((end - centre) ** 2 for end in ends) / 2
    return centre, squares / (size - 1) / (size + 1)
