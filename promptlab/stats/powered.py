"""A mean from a few labels and a judge's value on everything: prediction-powered inference, PPI++."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from promptlab.stats.intervals import Floats, student

FEWEST_LABELS = 20
"""Under this many independent labels, their spread is too uncertain for an interval to be trusted."""
_CORNER = 0.5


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
    A small sample may lack the rare extremes and flatter the judge. So the bounds are those after adding half a
    label at each of the scale's `ends`, both where the judge is lowest and where it is highest.
    """
    size = float(weights.sum() ** 2 / (weights @ weights))
    value = float(np.clip(_regressed(truth, judged, weights, run)[0], *ends))
    centre, error = _regressed(
        np.append(truth, np.repeat(ends, 2)),
        np.append(judged, [run.min(), run.max()] * 2),
        np.append(weights * size / weights.sum(), [_CORNER] * 4),
        run,
    )
    half = float(student(size - 2)) * error
    p_value = 2 * float(scipy.special.stdtr(size - 2, -abs(centre) / error)) if error else 1.0
    lower, upper = np.clip(centre - half, ends[0], value), np.clip(centre + half, value, ends[1])
    return Mean(value, float(lower), float(upper), size, p_value)


def _regressed(truth: Floats, judged: Floats, weights: Floats, run: Floats) -> tuple[float, float]:
    """The estimate and, if the `weights` count labels, its standard error."""
    size, spread = float(weights.sum()), np.cov(truth, judged, aweights=weights, ddof=0)
    slope = float(np.clip(spread[0, 1] / spread[1, 1], 0, 1)) if spread[1, 1] > 1e-12 else 0.0
    gap = run.mean() - np.average(judged, weights=weights)
    explained = 2 * slope * spread[0, 1] - slope**2 * spread[1, 1]
    # The further the labels are from the run, the more an error in the slope matters.
    leverage = gap**2 / spread[1, 1] if slope else 0
    variance = max(spread[0, 0] - explained, 0) * (1 + leverage) / max(size - 2, 1) + explained / len(run)
    return float(np.average(truth, weights=weights) + slope * gap), math.sqrt(variance)


def least_reach(value: float, size: float, ends: tuple[float, float]) -> tuple[float, float]:
    """The bounds that `powered_mean` would give if all of `size` labels had this `value`."""
    if size < 3:
        return math.nan, math.nan
    truth, weights = np.array([value, *ends]), np.array([size, 2 * _CORNER, 2 * _CORNER])
    centre, error = _regressed(truth, np.zeros(3), weights, np.zeros(1))
    half = float(student(size - 2)) * error
    return centre - half, centre + half
