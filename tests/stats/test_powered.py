import numpy as np
import pytest
from scipy.stats import linregress

from promptlab.stats import concordance
from promptlab.stats.powered import powered_mean


def test_the_estimate_is_scipys_regression_at_the_runs_mean():
    chance = np.random.default_rng(0)
    judged = chance.normal(3, 0.5, 300)
    truth = 1 + 0.6 * judged[:50] + chance.normal(0, 0.3, 50)
    line = linregress(judged[:50], truth)
    mean = powered_mean(truth, judged[:50], np.ones(50), judged, (1, 5))
    assert mean.value == pytest.approx(line.intercept + line.slope * judged.mean())
    assert powered_mean(truth, -judged[:50], np.ones(50), -judged, (1, 5)).value == pytest.approx(truth.mean())


@pytest.mark.parametrize("labels", [20, 60])
@pytest.mark.parametrize(
    ("values", "shares"),
    [
        ([1, 2, 3, 4, 5], [0.2] * 5),
        ([1, 4, 5], [0.05, 0.05, 0.9]),
        ([0, 0.5, 1], [0.3, 0.1, 0.6]),
        ([0, 1], [0.1, 0.9]),
    ],
)
def test_coverage_of_ratings_and_win_rates(values, shares, labels):
    chance, covered = np.random.default_rng(0), []
    for _ in range(1000):
        truth = chance.choice(values, 200, p=shares).astype(float)
        judged = np.where(chance.random(200) < 0.7, truth, chance.choice(values, 200))
        mean = powered_mean(truth[:labels], judged[:labels], np.ones(labels), judged, (values[0], values[-1]))
        covered.append(mean.lower <= np.dot(values, shares) <= mean.upper)
    assert np.mean(covered) >= 0.93


def test_slices_with_one_bias_seldom_differ():
    chance, alarms = np.random.default_rng(0), []
    for _ in range(500):
        slices = [concordance.grouped_mean(chance.normal(1, 1, size), np.arange(size)) for size in (3, 20, 80)]
        alarms += list(concordance.means_against_rest(*np.array(slices).T) <= 0.05)
    assert np.mean(alarms) <= 0.055
