from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import promptlab as lab
from promptlab.judges.true_means import looks_random
from promptlab.stats.powered import powered_mean


def test_nq301(corpus):
    path = corpus / "real/nq301/labels.csv"
    result = lab.calibrate(path, judge="judge_gpt4", human="human")
    counts = {"failures": 671, "failures_caught": 582, "passes": 816, "passes_accepted": 679, "missing": 3}
    rates = {"tpr": 0.8674, "tpr_lower": 0.8396, "tpr_upper": 0.8909, "kappa": 0.6951}
    rates |= {"tnr": 0.8321, "tnr_lower": 0.8049, "tnr_upper": 0.8562}
    assert {key: result.overall[key] for key in counts | rates} == pytest.approx(counts | rates, abs=5e-5)
    people = ["annotator_1", "annotator_2", "annotator_3"]
    grouped = lab.calibrate(path, "judge_gpt4", people, columns={"group": "question_id"})
    assert (grouped.tpr, grouped.tnr) == (result.tpr, result.tnr)
    assert all(grouped.overall[key] < rates[key] - 0.005 for key in ("tpr_lower", "tnr_lower"))


def test_xstest_does_not_carry_across_models(corpus):
    result = lab.calibrate(corpus / "real/xstest/labels.csv", "gpt4_refused", "human_refused", "model", flagged=True)
    assert [result.overall[key] for key in ("failures_caught", "failures", "missing")] == [811, 1159, 11]
    caught = result.slices.set_index("slice")["tpr"]
    assert list(caught[["gpt4", "mistralinstruct"]]) == pytest.approx([0.8727, 0.2105], abs=5e-5)
    assert result.problem
    assert "One calibration does not carry across model" in repr(lab.show.calibration(result))


def test_llmbar(corpus):
    path, keys = corpus / "real/llmbar/verdicts.csv", ["judge", "prompt", "family"]
    orders = ["judge_winner_original_order", "judge_winner_swapped_order"]
    found = lab.calibrate(path, orders[0], "human_winner", keys, swapped=orders[1]).slices.set_index("slice")
    # The source counts two missing verdicts as the same choice.
    silent = pd.read_csv(path).set_index(keys)[orders].isna().all(axis=1).groupby(keys).sum()
    for key, row in pd.read_csv(path.with_name("expected.csv")).set_index(keys).iterrows():
        ours = found.loc[
            " / ".join(key), ["labels", "original_count", "swapped_count", "both_count", "consistent_count"]
        ]
        assert list(ours) == [
            row.n,
            row.correct_original,
            row.correct_swapped,
            row.correct_both,
            row.same_verdict - silent[key],
        ]
    assert list(found.loc["ChatGPT / Vanilla / Neighbor", ["both_count", "labels"]]) == [7, 134]


EXPERTS = ["expert_1", "expert_2", "expert_3"]


@pytest.fixture
def coherence(corpus):
    ratings = pd.read_csv(corpus / "real/summeval/ratings.csv").query("aspect == 'coherence'")
    return ratings.sort_values(["system", "article"], ignore_index=True)


def test_summeval(corpus):
    path, where = corpus / "real/summeval/ratings.csv", {"aspect": "coherence"}
    result = lab.calibrate(path, "gpt4", EXPERTS, where=where)
    assert result.overall["labels"] - result.overall["missing"] == 1191
    assert (result.spearman, result.bias) == pytest.approx((0.446, 1.003), abs=0.0005)
    versions = result.slices.query("by == 'version'").set_index("slice").loc[["M9", "M20"]]
    assert list(versions["judge_mean"]) == pytest.approx([4.40, 2.95], abs=0.005)
    assert list(versions["people_mean"]) == pytest.approx([2.38, 3.66], abs=0.005)
    change = result.changes.set_index(["baseline", "candidate"]).loc["M9", "M20"]
    assert change["wrong_sign"] and change["raw_upper"] < 0 < change["corrected_lower"]
    assert "gets the sign wrong" in repr(lab.show.calibration(result))
    other = lab.calibrate(path, "gpt35", "expert_1", where=where)
    assert (other.kappa, other.spearman) == pytest.approx((0.389, 0.398), abs=0.001)


def test_forty_articles_correct_the_wrong_sign(coherence):
    rows = coherence[coherence["system"].isin(["M9", "M20"])].copy()
    drawn = rows["article"].drop_duplicates().sample(40, random_state=0)
    rows.loc[~rows["article"].isin(drawn), EXPERTS] = None
    result = lab.calibrate(rows, "gpt4", EXPERTS, sample="random")
    change = result.changes.iloc[0]
    assert (change["baseline"], change["candidate"], change["wrong_sign"]) == ("M9", "M20", True)
    assert "M9 → M20: the judge's change is −1." in repr(lab.show.calibration(result))
    # One random draw in 200 is declined for not looking random, and then the people's own change stands.
    assert change["people_lower" if change["declined"] else "corrected_lower"] > 0


def test_coverage_on_resampled_summeval(coherence):
    """Each run is 100 articles drawn from summeval's, with labels on 40. A declined figure counts as a miss."""
    rated = coherence.assign(truth=coherence[EXPERTS].mean(axis=1)).dropna(subset="gpt4")
    table = rated.pivot(index="article", columns="system", values=["truth", "gpt4"])
    systems, chance = sorted(rated["system"].unique()), np.random.default_rng(0)
    means = [(table["truth"][name], table["gpt4"][name]) for name in systems]
    changes = [(after[0] - before[0], after[1] - before[1]) for before, after in pairwise(means)]
    for populations, ends in (means, (1, 5)), (changes, (-4, 4)):
        covered = []
        for truth, judged in ((one.dropna().to_numpy(), other.dropna().to_numpy()) for one, other in populations):
            for run in chance.integers(len(truth), size=(300, 100)):
                mean = powered_mean(truth[run[:40]], judged[run[:40]], np.ones(40), judged[run], ends)
                random = looks_random(judged[run[:40]], judged[run[40:]])
                covered.append(random and mean.lower <= truth.mean() <= mean.upper)
        assert np.mean(covered) >= 0.93


def test_pandalm(corpus):
    people, judges = ["human_1", "human_2", "human_3"], ["gpt35", "pandalm"]
    table = pd.read_csv(corpus / "real/pandalm/verdicts.csv", dtype=str)
    [tie] = set(table[people].stack()) - {"1", "2"}
    for name in *people, *judges:
        table[name] = table[name].map({"1": "1", "2": "2", tie: "tie"})
    result = lab.calibrate(table, judges, people)
    found = result.judges.assign(judged=lambda rows: rows["labels"] - rows["missing"])
    assert found[["agreed", "judged"]].to_numpy().tolist() == [[697, 974], [667, 999]]
    assert list(found["kappa"]) == pytest.approx([0.4929, 0.4354], abs=5e-5)
    assert "71.6% of 974 pairs" in repr(lab.show.calibration(result))
    contest = result.runs.set_index("version").loc["llama-7b against bloom-7b"]
    assert list(contest[["wins", "losses", "ties"]]) == [72, 28, 11]
