"""Rankings against published answers, and against simulated suites whose true order is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import promptlab as lab
from promptlab.analysis.pairs import adjusted
from promptlab.metrics.kinds.pass_rate import PassRate
from promptlab.stats import rates
from promptlab.stats.exact import holm, sign_flip
from promptlab.stats.ranks import paired_changes, rank_ranges
from promptlab.stats.samples import Observed


def test_swe_bench(corpus):
    ranking = lab.rank(corpus / "real/swe-bench/observations.csv")
    table = ranking.versions
    assert table["estimate"].tolist() == pytest.approx([0.706, 0.650, 0.648, 0.598])
    assert table["cost"].tolist() == pytest.approx([0.558, 0.280, 0.371, 0.035], abs=6e-4)
    assert table[["rank_best", "rank_worst"]].to_numpy().tolist() == [[1, 1], [2, 3], [2, 3], [4, 4]]
    assert table["on_frontier"].tolist() == [True, True, False, True]
    assert set(table["cases"]) == {500}
    first, second = table["version"][:2]
    pair = ranking.pairs.set_index(["a", "b"]).loc[first, second]
    assert (pair["p_value"], pair["p_adjusted"]) == pytest.approx((0.0020, 0.0081), abs=6e-5)
    assert (ranking.best, ranking.tied, ranking.recommended) == (first, [], first)


def test_alpaca_eval(corpus):
    ranking = lab.rank(corpus / "real/alpaca-eval/observations.csv")
    could_be_first = {"claude-2", "claude", "claude-instant-1.2", "claude-2.1"}
    assert set(ranking.versions.query("rank_best == 1")["version"]) == could_be_first
    assert {ranking.best, *ranking.tied} == could_be_first
    assert (len(ranking.versions), len(ranking.left_out), set(ranking.versions["cases"])) == (10, 1, {804})


@pytest.mark.parametrize("skills", [[0] * 8, [0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5], np.arange(8) * 0.05, np.arange(8) * 0.3])
def test_all_rank_ranges_hold_together(skills):
    """Equal versions could be in any order, so each one's range has to hold every rank of its tie."""
    random, skills, held = np.random.default_rng(17), np.array(skills), []
    first, second = np.triu_indices(len(skills), 1)
    true_best, true_worst = rank_ranges(skills[:, None] > skills)
    for _ in range(500):
        passed = 1.0 * (skills[:, None] + random.normal(size=300) + random.normal(size=(len(skills), 300)) > 0)
        values = [Observed(np.ones(300, np.int64), own, own) for own in passed]
        found = paired_changes(values, first, second, None, lambda *pairs: rates.change(*pairs, "population"))
        direction = adjusted(pd.DataFrame(vars(found)), PassRate("passed"), holm(found.p_value))["direction"]
        beats = np.zeros((len(skills), len(skills)), bool)
        beats[first, second], beats[second, first] = direction == "better", direction == "worse"
        best, worst = rank_ranges(beats)
        held.append((best <= true_best).all() and (worst >= true_worst).all())
    assert np.mean(held) >= 0.94


@pytest.mark.parametrize("scope", ["population", "fixed"])
def test_each_pair_is_its_comparison(scope, monkeypatch):
    monkeypatch.setattr("promptlab.stats.ranks._AT_ONCE", 150)
    random = np.random.default_rng(5)
    frame = pd.MultiIndex.from_product([list("abcd"), range(60), range(3)], names=["version", "case_id", "repeat"])
    frame = frame.to_frame(index=False).assign(passed=random.random(720) < 0.6, group=lambda rows: rows["case_id"] // 2)
    figures = ["delta", "delta_lower", "delta_upper", "p_value"]
    pairs = lab.rank(frame, scope=scope).pairs
    assert len(pairs) == 6
    for pair in pairs.to_dict("records"):
        overall = lab.compare(frame, baseline=pair["b"], candidate=pair["a"], scope=scope).overall
        assert [pair[name] for name in figures] == pytest.approx(overall[figures].tolist())


@pytest.mark.parametrize("gains, losses", [(0, 1), (3, 3), (7, 19), (900, 1000)])
def test_differences_of_one_size_get_scipys_binomial_test(gains, losses):
    expected = stats.binomtest(gains, gains + losses).pvalue
    assert sign_flip(np.array([0.5] * gains + [-0.5] * losses)) == pytest.approx(expected)
