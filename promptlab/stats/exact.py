"""Exact tests. Each is the tail of a sum of small independent discrete variables."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from promptlab.stats.intervals import Floats, Ints

EXACT_UP_TO = 2_000
"""Informative cases, past which the normal approximation takes over."""
MAX_DENOMINATOR = 1_000


def significant(p: ArrayLike) -> Any:
    """p ≤ 1/20, where a p of exactly 1/20 counts although floating point may put it a hair above."""
    return np.asarray(p) <= 0.05 * (1 + 1e-9)


def normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def tails(variables: Sequence[tuple[Floats, int]], observed: int) -> tuple[float, float]:
    """P(S ≤ observed) and P(S ≥ observed). Each variable is a distribution on 0, 1, ... and how many have it."""
    variables = [(pmf, int(copies)) for pmf, copies in variables]
    mean = variance = 0.0
    for pmf, copies in variables:
        values = np.arange(len(pmf))
        centre = float(pmf @ values)
        mean += copies * centre
        variance += copies * float(pmf @ (values - centre) ** 2)
    if variance < 1e-12:
        return float(observed >= round(mean)), float(observed <= round(mean))
    lower, upper = (normal_tail((gap - 0.5) / math.sqrt(variance)) for gap in (mean - observed, observed - mean))
    if sum(copies for _, copies in variables) > EXACT_UP_TO:
        return lower, upper
    sums = [pmf for pmf, copies in variables for _ in range(copies)]
    while len(sums) > 1:
        sums = [_convolve(*sums[i : i + 2]) for i in range(0, len(sums), 2)]
    exact = float(sums[0][: observed + 1].sum()), float(sums[0][observed:].sum())
    # Below this the rounding of a Fourier transform is larger than the tail.
    floor = 1e-11 if len(sums[0]) > 2 * _DIRECT else 0
    lower, upper = (p if p >= floor else min(rough, floor) for p, rough in zip(exact, (lower, upper), strict=True))
    return min(lower, 1), min(upper, 1)


_DIRECT = 2_048


def _convolve(first: Floats, second: Floats | None = None) -> Floats:
    if second is None:
        return first
    size = len(first) + len(second) - 1
    if size <= 2 * _DIRECT:
        return np.convolve(first, second)
    padded = 1 << size.bit_length()
    return np.fft.irfft(np.fft.rfft(first, padded) * np.fft.rfft(second, padded), padded)[:size]


def sign_flip(differences: Floats) -> float:
    """P(|Σ ±d| ≥ |Σ d|) under fair signs. With one attempt a case, this is McNemar's exact test."""
    sizes, index = np.unique(np.abs(differences).round(12), return_inverse=True)
    denominator = 1
    for size in sizes.tolist():
        denominator = math.lcm(denominator, _denominator(size))
        if denominator >= MAX_DENOMINATOR:
            denominator = MAX_DENOMINATOR
            break
    steps = np.rint(sizes * denominator).astype(np.int64)
    if not steps.any():
        return 1.0
    steps = (steps // np.gcd.reduce(steps))[index]
    variables = [(_coin(step), copies) for step, copies in enumerate(np.bincount(steps).tolist()) if step and copies]
    return min(1.0, 2 * min(tails(variables, int(steps[differences > 0].sum()))))


@lru_cache(maxsize=4096)
def _denominator(value: float) -> int:
    fraction = Fraction(value).limit_denominator(MAX_DENOMINATOR)
    return fraction.denominator if abs(fraction - value) < 1e-9 else MAX_DENOMINATOR


def _coin(step: int) -> Floats:
    pmf = np.zeros(step + 1)
    pmf[[0, step]] = 0.5
    return pmf


def within_cases(xa: Ints, ka: Ints, xb: Ints, kb: Ints) -> float:
    """The two-sided p-value from dealing each case's passes out again between the versions."""
    pooled = xa + xb
    informative = (pooled > 0) & (pooled < ka + kb)
    tables = Counter(zip(*(part[informative].tolist() for part in (pooled, ka, kb)), strict=True))
    variables = [(deal(*table), copies) for table, copies in tables.items()]
    return min(1.0, 2 * min(tails(variables, int(xb[informative].sum()))))


@lru_cache(maxsize=4096)
def deal(passes: int, ka: int, kb: int) -> Floats:
    """P(the candidate has 0, 1, ... kb of a case's pooled passes) if the versions are alike: hypergeometric."""
    x = np.arange(max(0, passes - ka), min(passes, kb) + 1)
    ratios = (passes - x[:-1]) * (kb - x[:-1]) / (x[1:] * (ka - passes + x[1:]))
    logs = np.concatenate([[0], np.cumsum(np.log(ratios))])
    pmf = np.zeros(kb + 1)
    pmf[x] = np.exp(logs - logs.max())
    return pmf / float(pmf.sum())


def holm(p: Floats) -> Floats:
    """Holm's adjustment over the p-values that are not NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
