"""A gate on a mean, a change or a win rate that random labels have corrected."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import promptlab as lab
from promptlab.judges.saving import save
from promptlab.view.verdicts import as_json, text

STORED = Path(__file__).parents[1] / "fixtures/stored/calibration-means-1.json"
RUN, LABELS = (pd.read_csv(lab.example(f"judge-{name}.csv")) for name in ("ratings-run", "ratings"))
DROP = "allowed_drop.score = { helpfulness = 0.2 }"


def calibrate(labels=LABELS, log=RUN, **options):
    result = lab.calibrate(labels, log=log, **options)
    save(result, Path("c.json"))
    return result


def gate(policy="", log=RUN, baseline="v1", candidate="v2", **options):
    Path("promptlab.toml").write_text(f'calibration = "c.json"\n{policy}')
    return lab.gate(lab.compare(log, baseline=baseline, candidate=candidate, **options))


def levels(verdict):
    return {finding.rule: finding.level for finding in verdict.findings}


@pytest.mark.parametrize("text", [True, False])
def test_a_change_that_the_judge_gets_backwards_blocks(text):
    assert lab.gate(lab.compare(RUN, baseline="v1", candidate="v2")).ships
    change = calibrate(text=text).changes.iloc[0]
    verdict = gate(log=RUN[::-1], text=not text)
    assert levels(verdict)["corrected_worse"] == "block"
    row = json.loads(as_json(verdict))["corrected"]["overall"]
    assert [row["delta"], row["delta_upper"]] == pytest.approx([change["corrected"], change["corrected_upper"]])


def test_the_change_the_other_way_round():
    calibrate()
    found = levels(gate(DROP, baseline="v2", candidate="v1"))
    assert found["calibration_wrong_sign"] == "warn"
    assert not {"allowed_drop", "corrected_worse"} & set(found)


@pytest.mark.parametrize(("limit", "level"), [(2.2, None), (3.2, "block")])
def test_a_threshold_is_on_the_corrected_bound(limit, level):
    """As judged the lower bound is over 3.2, and corrected it is under 3."""
    row = calibrate().runs.iloc[1]
    verdict = gate(f"thresholds.score = {{ helpfulness = {limit} }}", RUN.query("version == 'v2'"), None)
    assert levels(verdict).get("threshold") == level
    assert f"{row['corrected']:.2f} ({row['corrected_lower']:.2f}–" in text(verdict)


@pytest.mark.parametrize(
    ("log", "candidate", "words"),
    [
        (RUN.replace({"v2": "v3"}), "v3", "labels are of other versions"),
        (RUN.assign(output=RUN["output"].mask(RUN.index == 299, "New.")), "v2", "not those that the labels"),
        (RUN.assign(score_helpfulness=RUN["score_helpfulness"].clip(2)), "v2", "not those that the labels"),
        (RUN[:-1], "v2", "not those that the labels"),
        (RUN.rename(columns={"score_helpfulness": "score_tone"}), "v2", "does not have"),
    ],
)
def test_labels_of_another_run_are_inconclusive(log, candidate, words):
    calibrate()
    verdict = gate(log=log, candidate=candidate)
    assert verdict.verdict == "inconclusive"
    assert words in verdict.findings[0].message
    assert "INCONCLUSIVE" in text(verdict)


def test_a_change_needs_the_same_cases_labelled_in_both():
    calibrate(LABELS[35:])
    assert levels(gate(DROP))["allowed_drop"] == "inconclusive"
    assert not gate().ships
    assert levels(gate(baseline="v2", candidate="v1"))["calibration_unusable"] == "inconclusive"


def test_a_baseline_that_changed_leaves_only_the_candidates_mean():
    mean = calibrate().runs["corrected"][1]
    verdict = gate(DROP, RUN.assign(output=RUN["output"].mask(RUN.index == 0, "New.")))
    assert verdict.verdict == "inconclusive"
    assert json.loads(as_json(verdict))["corrected"]["overall"]["rate"] == pytest.approx(mean)


def test_a_family_is_corrected_by_its_own_labels():
    log = RUN.assign(family=np.where(RUN["case_id"] > "R-130", "rare", "usual"))
    calibrate(log=log)
    verdict = gate("thresholds.score.helpfulness.family = { rare = 1.5, usual = 1.5 }", log)
    assert [(f.level, "rare" in f.message) for f in verdict.findings if f.rule == "threshold"] == [
        ("inconclusive", True)
    ]


@pytest.mark.parametrize(
    ("labels", "log", "words"),
    [
        (LABELS.drop(columns="sample"), RUN, "not known to be random"),
        (LABELS.assign(sample="picked"), RUN, "picked by the judge"),
        (LABELS[::4], RUN, "under 20 cases"),
        (
            RUN.query("score_helpfulness == 5").assign(human=lambda rows: 2 + rows.index % 3, sample="random"),
            RUN,
            "unlike the rest",
        ),
        (LABELS, None, "--log"),
    ],
)
def test_labels_that_cannot_correct_are_not_saved(labels, log, words):
    with pytest.raises(lab.InputError) as caught:
        calibrate(labels, log)
    assert words in caught.value.message
    assert not Path("c.json").exists()


def test_a_win_rate():
    """The judge gives v2 about 70%, and people about 35%."""
    chance = np.random.default_rng(0)
    truth = chance.random(400) < 0.35
    judged = truth | (chance.random(400) < 0.55)
    cases = pd.DataFrame({"case_id": [f"c{n}" for n in range(400)]})
    log = pd.concat([cases.assign(version="v1"), cases.assign(version="v2", preference=np.where(judged, "v2", "v1"))])
    log["output"] = "By " + log["version"]
    labels = cases.assign(human=np.where(truth, 2, 1), output_1="By v1", output_2="By v2")[:150]
    row = calibrate(labels, log, judge="preference", sample="random").runs.iloc[0]
    assert row["corrected_lower"] < truth.mean() < row["corrected_upper"] < 0.5 < row["raw_lower"]
    found = levels(gate("thresholds.preference = 0.55", log))
    assert (found["threshold"], found["corrected_worse"]) == ("block", "block")

    turned = labels.assign(
        human=3 - labels["human"], version_1="v2", version_2="v1", output_1="By v2", output_2="By v1"
    )
    again = lab.calibrate(turned, "preference", log=log, sample="random").runs.iloc[0]
    assert again["corrected"] == row["corrected"]


def test_the_first_format_of_means_opens_and_knows_its_run():
    Path("c.json").write_bytes(STORED.read_bytes())
    assert levels(gate())["corrected_worse"] == "block"
    assert "R-0" not in STORED.read_text()
