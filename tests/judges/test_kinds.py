"""Ratings, classes and pairwise choices, and the first screen of every kind."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from statsmodels.stats.inter_rater import cohens_kappa

import promptlab as lab
from promptlab.holdout.ledger import read_ledger
from promptlab.view.sections.calibration import as_json, as_text
from tests.logs import table

RATINGS, RUN = (str(lab.example(f"judge-{name}.csv")) for name in ("ratings", "ratings-run"))
VALUES = {"rating": [1, 2, 3, 4, 5], "class": ["billing", "refund", "none"], "pairwise": ["1", "2", "tie"]}
EVERY = VALUES | {"binary": ["pass", "fail"]}


def labels(kind, size=240, right=0.85, seed=0, **more):
    chance, values = np.random.default_rng(seed), EVERY[kind]
    human = np.resize(values, size)
    judge = np.where(chance.random(size) < right, human, chance.choice(values, size))
    return pd.DataFrame({"case_id": [f"c{n}" for n in range(size)], "human": human, "judge": judge}).assign(**more)


def screen(result):
    return " ".join(repr(lab.show.calibration(result)).split())


@pytest.mark.parametrize(
    ("human", "judge", "kind"),
    [
        ([1, 0], [1, 0], "binary"),
        ([1.0, 2.0, 4.0], [1, 2, 3], "rating"),
        ([1, 2], [1, 5], "rating"),
        ([0.2, 0.9], [0.1, 0.7], "rating"),
        ([1, 2], ["1", "Tie"], "pairwise"),
        (["A", "B"], ["a", "b"], "pairwise"),
        (["model_a", "model_b", "tie (bothbad)"], ["A", "B", "draw"], "pairwise"),
        (["A", "B", "C"], ["a", "b", "c"], "class"),
        (["Billing", "refund "], ["billing", "Refund"], "class"),
    ],
)
def test_the_values_tell_the_kind(human, judge, kind):
    result = lab.calibrate(pd.DataFrame({"human": human * 5, "judge": judge * 5}))
    found = json.loads(as_json(result))
    assert found["kind"] == kind
    assert {"labels", "missing", "agreement", "kappa"} <= set(found)
    assert as_text(result)


@pytest.mark.parametrize("values", [[1, 2], [0, 1, 2]])
def test_two_readings_are_each_a_command_that_runs(cli, values):
    pd.DataFrame({"human": values * 9, "judge": values * 9}).to_csv("l.csv", index=False)
    asked = cli("calibrate", "l.csv", "--format", "json")
    commands = [shlex.split(line)[1:] for line in asked.err.splitlines() if line.startswith("  promptlab")]
    assert asked.code == 2
    assert [json.loads(cli(*words).out)["kind"] for words in commands] == ["pairwise", "rating"]


@pytest.mark.parametrize(("kind", "stray"), [("binary", "pas"), ("rating", "four"), ("pairwise", "left")])
def test_a_stray_label_is_a_mistake_and_not_another_kind(kind, stray):
    table = labels(kind).astype(str)
    table.loc[3, "human"] = stray
    with pytest.raises(lab.InputError, match=f"human is '{stray}'"):
        lab.calibrate(table)


def test_ratings_against_scipy_and_statsmodels():
    table = labels("rating", right=0.5)
    result = lab.calibrate(table)
    assert result.spearman == pytest.approx(spearmanr(table["human"], table["judge"]).statistic)
    assert result.kappa == pytest.approx(
        cohens_kappa(pd.crosstab(table["human"], table["judge"]), wt="quadratic").kappa
    )
    assert result.bias == pytest.approx((table["judge"] - table["human"]).mean())


@pytest.mark.parametrize("kind", ["class", "pairwise"])
def test_kappa_against_statsmodels(kind):
    table = labels(kind, right=0.5)
    result = lab.calibrate(table)
    assert result.kappa == pytest.approx(cohens_kappa(pd.crosstab(table["human"], table["judge"]).to_numpy()).kappa)
    assert result.confusions["labels"].sum() == 240
    assert sum(cell["cases"] for cell in lab.plot.confusion(result).data["values"]) == 240


@pytest.mark.parametrize("kind", VALUES)
def test_copies_of_a_label_do_not_narrow_an_interval(kind):
    table, name = labels(kind, right=0.5), "spearman" if kind == "rating" else "kappa"
    once, often = (lab.calibrate(pd.concat([table] * copies)).overall[f"{name}_lower"] for copies in (1, 5))
    assert often == pytest.approx(once, abs=0.02)


@pytest.mark.parametrize("kind", EVERY)
def test_people_are_the_ceiling_and_a_better_judge_is_named(cli, kind):
    table = labels(kind, right=0.5)
    table.assign(second=table["human"], best=table["human"]).to_csv("l.csv", index=False)
    result = lab.calibrate("l.csv", ["judge", "best"], ["human", "second"])
    assert result.people[["kappa", "judge_kappa"]].iloc[0].tolist() == pytest.approx([1, result.kappa])
    assert "next Use best" in screen(result)
    assert "USABLE" in cli(*shlex.split(repr(lab.show.calibration(result)).splitlines()[-1])[1:]).out


@pytest.mark.parametrize("kind", VALUES)
def test_slices_that_differ(kind):
    stuck = labels(kind, family="b").assign(judge=EVERY[kind][0])
    assert lab.calibrate(pd.concat([labels(kind, family="a"), stuck])).uneven == ["family"]
    assert lab.calibrate(pd.concat([labels(kind, family="a"), labels(kind, family="b")])).uneven == []


@pytest.mark.parametrize("kind", VALUES)
def test_held_out_labels_are_sealed_and_scored_once(kind):
    table = labels(kind, split=["dev"] * 120 + ["held_out"] * 120)
    sealed = lab.calibrate(table, ledger="l.jsonl")
    assert (sealed.sealed, len(sealed.labels)) == (120, 120)
    assert "held_out=True" in json.loads(as_json(sealed))["next"]
    for rows in table, table[::-1]:
        scored = lab.calibrate(rows, ledger="l.jsonl", held_out=True)
        assert set(scored.disagreements["case_id"]) <= set(table["case_id"][:120])
    assert len(read_ledger(Path("l.jsonl"))) == 1
    with pytest.raises(lab.InputError, match="already scored"):
        lab.calibrate(table.assign(judge=table["human"]), ledger="l.jsonl", held_out=True)


def test_each_aspect_is_asked_for_and_has_its_own_scoring():
    parts = [labels("rating", seed=seed, aspect=name, split="held_out") for seed, name in enumerate(["tone", "facts"])]
    table = pd.concat(parts)
    with pytest.raises(lab.InputError, match=r"where=\{'aspect': 'facts'\}"):
        lab.calibrate(table)
    with pytest.raises(lab.InputError, match="Did you mean 'tone'"):
        lab.calibrate(table, where={"aspect": "tones"})
    assert list(lab.calibrate(table, by="aspect").slices["slice"]) == ["facts", "tone"]
    for part in parts:
        result = lab.calibrate(table, where={"aspect": part["aspect"][0]}, ledger="l.jsonl", held_out=True)
        assert result.spearman == lab.calibrate(part).spearman


@pytest.mark.parametrize("kind", EVERY)
def test_eight_labels_are_not_usable(kind):
    found = screen(lab.calibrate(labels(kind, 8, right=1)))
    assert found.startswith(("TOO FEW LABELS", "UNUSABLE"))
    assert "next Label about" in found
    assert screen(lab.calibrate(labels(kind, right=1))).startswith("USABLE")


@pytest.mark.parametrize("swapped", [None, "other"])
@pytest.mark.parametrize("human", [[1, 2], [1]])
def test_a_pairwise_judge_that_is_always_wrong_is_unusable(human, swapped):
    pairs = pd.DataFrame({"human": human * 60})
    result = lab.calibrate(
        pairs.assign(judge=3 - pairs["human"], other=3 - pairs["human"]), kind="pairwise", swapped=swapped
    )
    assert screen(result).startswith("UNUSABLE")
    assert "worse than chance" in result.problem


@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("judge", ["blank", "constant"])
def test_a_judge_that_says_nothing_is_unusable(kind, judge):
    result = lab.calibrate(labels(kind).assign(judge=None if judge == "blank" else VALUES[kind][0]))
    assert "UNUSABLE" in as_text(result)
    assert json.loads(as_json(result))["problem"]


def test_the_next_step_of_a_few_labels_is_a_command_that_runs(cli):
    pd.read_csv(RATINGS)[:8].to_csv("l.csv", index=False)
    words = shlex.split(cli("calibrate", "l.csv", "--log", RUN).out.splitlines()[-1])
    assert words[:2] == ["promptlab", "label"]
    assert cli(*words[1:]).code == 0


def test_a_range_is_that_of_its_table_and_text_has_every_slice():
    big = [labels("binary", 400, right, family=name) for name, right in (("low", 0.1), ("high", 0.97))]
    table = pd.concat([*big, *(labels("binary", 4, 1, family=f"f{n}") for n in range(50))]).drop(columns="case_id")
    result = lab.calibrate(table)
    assert "to 100.0% (f0 and 49 more)" in screen(result)
    assert all(f"\n{name} " in as_text(result) for name in result.slices["slice"])


def test_rows_say_how_they_were_sampled():
    picked = labels("binary", 100, sample="picked").assign(human="pass", judge="fail")
    plain = labels("binary")
    result = lab.calibrate(pd.concat([plain, picked]))
    assert result.overall == lab.calibrate(plain).overall
    assert len(result.disagreements) == len(lab.calibrate(plain).disagreements) + 100
    assert lab.calibrate(plain.assign(sample="blind"), sample="picked").problem is None
    assert lab.calibrate(plain.assign(sample=range(240))).sample == "blind"
    with pytest.raises(lab.InputError, match="sample is 'randon'"):
        lab.calibrate(plain.assign(sample=["random", "randon"] * 120))


def test_disagreements_are_worst_first_in_a_persons_words():
    def first(human, judge):
        return lab.calibrate(pd.DataFrame({"human": human, "judge": judge})).disagreements[["truth", "verdict"]]

    assert first([1, 0, 1], [0, 1, 1]).to_numpy().tolist() == [["fail", "pass"], ["pass", "fail"]]
    assert first([3, 1, 2], [4, 5, 2]).to_numpy().tolist() == [[1, 5], [3, 4]]
    assert first(["tie", "A"], ["A", "B"]).to_numpy().tolist() == [["1", "2"], ["tie", "1"]]


def test_bias_by_version_and_by_length_and_the_wrong_sign():
    result = lab.calibrate(RATINGS, log=RUN)
    assert result.uneven == ["version", "output length"]
    change = result.changes.iloc[0]
    assert change["wrong_sign"] and change["corrected_upper"] < 0 < change["raw_lower"]
    assert screen(result).startswith("MISLEADING: The judge gets the sign wrong")
    assert len(lab.plot.bias(result, by="output length").data["values"]) == 4
    assert sum(row.get("labels", 0) for row in lab.plot.ratings(result).data["values"]) == 100


@pytest.mark.parametrize("kind", ["class", "pairwise"])
def test_no_text_hides_both_outputs_and_a_class_that_is_a_sentence(kind):
    secret = "The secret plan is to leave at dawn, and to tell nobody about it."
    table = labels(kind, output_1="secret", output_2="a secret").replace({"billing": secret})
    result = lab.calibrate(table, text=False)
    assert "secret" not in as_json(result) + as_text(result) + result.labels.to_csv()
    assert result.kappa == lab.calibrate(table).kappa


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([-1, 0, 0, 1], "rating"),
        (["correct", "correct", "incorrect", "partially_correct"], "class"),
        (["A", "B", "Tie(A)", "tie (both good)"], "pairwise"),
    ],
)
def test_a_third_value_that_the_judge_uses_too_is_no_mistake(values, kind):
    result = lab.calibrate(pd.DataFrame({"human": values * 10, "judge": values * 10}))
    assert (result.kind.name, result.overall["labels"], result.kappa) == (kind, 40, 1)


def test_the_ceiling_is_of_all_the_people_in_any_order():
    rows = labels("class", right=1)
    rows = rows.assign(second=rows["human"], third=rows["human"].mask(rows.index % 2 == 0, "other"))
    for humans in (["human", "second", "third"], ["third", "human", "second"]):
        assert f"and {humans[-1]} agree with each other on 66.7%" in screen(lab.calibrate(rows, human=humans))


def test_a_weak_judge_of_classes_is_to_be_mended():
    result = lab.calibrate(labels("class", right=0.3))
    assert not result.problem
    assert json.loads(as_json(result))["next"].startswith("Read the disagreements")


@pytest.mark.parametrize(("name", "how"), [("Total", "sum"), ("Average", "mean")])
def test_a_row_that_sums_up_the_ratings_is_refused(name, how):
    rows = labels("rating", aspect="overall")
    assert lab.calibrate(rows).overall["labels"] == 240
    last = pd.DataFrame([{"case_id": name, **rows[["human", "judge"]].agg(how)}])
    with pytest.raises(lab.InputError, match="sums up the other rows' human"):
        lab.calibrate(pd.concat([rows, last], ignore_index=True))


def test_a_rating_far_off_the_scale_is_refused():
    ratings = pd.DataFrame({"case_id": range(60), "human": [1, 2, 3, 4, 5] * 12, "judge": [1, 3, 3, 4, 5] * 12})
    assert lab.calibrate(ratings.assign(human=ratings["human"] * 20, judge=ratings["judge"] * 20)).spearman > 0.9
    ratings.loc[7, "human"] = 44
    with pytest.raises(lab.InputError, match="human is '44'"):
        lab.calibrate(ratings)


def test_a_log_may_give_its_preferences_as_codes():
    log = table("log.csv", 40, id=str, winner=lambda i: ["1", "2", "Tie", "garbage"][i % 4])
    labels = table("labels.csv", 40, id=str, human=lambda i: ["1", "1", "tie", "2"][i % 4])
    result = lab.calibrate(labels, log=log, kind="pairwise", columns={"preference": "winner==1|2|Tie"})
    assert "Opposite choices: 10" in repr(lab.show.disagreements(result))
