"""Both sides of the lines that the rules and statistics draw."""

import math
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import promptlab as lab
from promptlab.judges.saving import save
from promptlab.stats import flips
from tests.logs import compare, findings, log, write


def judged(frame, policy=None, **options):
    """Each finding's rule, level and cases."""
    return [(f.rule, f.level, list(f.cases)) for f in lab.gate(compare(frame, policy, **options)).findings]


def test_a_protected_case_gets_one_finding():
    frame = log(["+++", "+--", "+++", "+++"], ["---", "+--", "++-", "+++"], protected=True)
    assert [found for found in judged(frame) if found[0].startswith("protected")] == [
        ("protected_broke", "block", ["c0"]),
        ("protected_fails", "block", ["c1"]),
        ("protected_unstable", "warn", ["c2"]),
    ]


@pytest.mark.parametrize(
    ("old", "new", "level"),
    [
        (["+++", "+++", "+", "+"], ["---", "---", "+", "+"], "block"),
        (["+++", "+++", "+", "+", "+"], ["---", "---", "-", "+", "+"], None),
    ],
)
def test_two_breaks_are_a_collapse_once_half_the_cases_have_three_attempts(old, new, level):
    assert findings(log(old, new)).get("family_collapsed") == level


def test_nothing_rises_without_a_baseline():
    frame = log([], "+" * 30 + "-", error_type="wrong")
    assert findings(frame, "thresholds.overall = 0.5\nerror_types.wrong.silent = true") == {}


def test_missing_evidence_names_its_cases_once():
    assert judged(log("+" * 40, "?" + "+" * 39)) == [("unscored_cases", "warn", ["c0"])]
    assert judged(log(["+++"] * 3, ["+++", "+??", "+++"])) == [("unscored_attempts", "inconclusive", ["c1"])]


def test_a_single_cached_attempt_hides_no_noise():
    assert findings(log("+++", "+++", cached=True)) == {}


def test_a_family_with_no_scored_case_cannot_meet_its_threshold():
    frame = log("+" * 40, "?" + "+" * 39, family=lambda v, i: "rest" if i else "rare")
    assert findings(frame, "thresholds.family.rare = 0.1", scope="fixed")["threshold"] == "inconclusive"


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (["+++", "++-", "++?"], []),
        (["++?", "+++", "+++"], [("invariant", "inconclusive", ["c0"])]),
        (["", "+++", "+++"], [("invariant", "inconclusive", ["c0"])]),
    ],
)
def test_the_protected_invariant_needs_every_attempt_of_those_cases_and_no_others(new, expected):
    found = judged(log(["+++"] * 3, new), 'protected = ["c0"]\ninvariants.protected = true')
    assert [finding for finding in found if finding[0] == "invariant"] == expected


@pytest.mark.parametrize(("broke", "level"), [(1, "inconclusive"), (2, "block")])
def test_too_few_cases_excuse_only_a_drop_within_the_allowance(broke, level):
    frame = log("+" * 10, "-" * broke + "+" * (10 - broke))
    assert findings(frame, "allowed_drop.overall = 0.1")["allowed_drop"] == level


def test_a_lower_bound_exactly_at_the_allowed_drop_is_within_it():
    frame = log("+" * 50, "-" + "+" * 49)
    drop = -float(compare(frame).overall["delta_lower"])
    assert "allowed_drop" not in findings(frame, f"allowed_drop.overall = {drop!r}")


def test_a_relative_budget_needs_a_baseline():
    policy = "thresholds.overall = 0.5\nbudgets.cost.max_increase = 0.1"
    assert findings(log([], "+" * 30, cost=1.0), policy) == {"budget": "inconclusive"}


@pytest.mark.parametrize(("model", "days", "level"), [("m", 90, "warn"), ("m", 91, None), ("other", 1, None)])
def test_notice_is_ninety_days_and_only_for_the_model_in_use(model, days, level):
    policy = f"retirements.{model} = {date.today() + timedelta(days)}"
    assert findings(log("+", "+", pin_model="m"), policy).get("model_retires") == level


def calibrated(frame, policy, pin="j1"):
    """The rules and levels under a judge that catches 40 of 50 failures and accepts 91 of 100 passes."""
    rows = [(0, 0)] * 40 + [(0, 1)] * 10 + [(1, 0)] * 9 + [(1, 1)] * 91
    save(lab.calibrate(pd.DataFrame(rows, columns=["human", "judge"]), pin="j1"), Path("c.json"))
    return [found[:2] for found in judged(frame.assign(pin_judge=pin), f'calibration = "c.json"\n{policy}')]


def test_a_corrected_drop_passes_within_its_allowance_and_is_not_judged_under_another_judge():
    frame = log(*["+" * 96 + "-" * 24] * 2)
    assert calibrated(frame, "allowed_drop.overall = 0.1") == []
    assert calibrated(frame, "allowed_drop.overall = 0.1", pin="j2") == [("calibration_unusable", "inconclusive")]


def test_a_corrected_rate_wholly_under_its_threshold_blocks_however_few_the_labels():
    assert calibrated(log([], "+" * 60 + "-" * 60), "thresholds.overall = 0.95") == [("threshold", "block")]


def hold_out_c2():
    write("split.csv", "case_id,split\nc0,dev\nc1,dev\nc2,held_out\n")
    return {"split": "split.csv"}


def test_a_held_out_verdict_needs_the_protected_cases_scored():
    frame = log("+++", "?++", protected=lambda v, i: i == 0)
    assert findings(frame, held_out=True, **hold_out_c2()) == {"protected_unscored": "inconclusive"}


def test_a_baseline_that_is_wholly_sealed_is_not_just_left_out():
    with pytest.raises(lab.InputError, match="'old' has no dev case"):
        compare(log(["", "", "+"], "+++"), **hold_out_c2())


@pytest.mark.parametrize(("new", "code"), [("+", 0), ("-", 1), ("?", 3)])
def test_exit_codes(new, code):
    assert lab.gate(compare(log("+", new, protected=True))).exit_code == code


def test_with_unequal_repeats_p_is_the_z_tests_when_that_is_larger():
    """Eight of forty cases go from 3/3 to 2/4, for which flipping signs alone gives 2/256."""
    row = compare(log(["+++"] * 40, ["++--"] * 8 + ["++++"] * 32)).overall
    centre = -4 / 42
    error = math.sqrt((4 / 42 - centre**2) / 42)
    assert row["p_value"] == pytest.approx(2 * stats.norm.cdf(centre / error))


def test_a_family_with_no_scored_case_has_no_size():
    families = compare(log("++", "?+", family=lambda v, i: "ab"[i]), scope="fixed").families
    assert families[["candidate_fixed_size", "paired_size"]].iloc[0].isna().all()


def test_the_noise_floor_counts_only_breaks_and_its_tail_is_binomial():
    """Thirty cases at 10/20 on both sides. Dealt again, a candidate with at most 5 has dropped by a half."""
    x, k = np.full(30, 10), np.full(30, 20)
    chance = stats.hypergeom.cdf(5, 40, 20, 20)
    assert flips.noise_floor(x, k, x, k, 2) == pytest.approx((30 * chance, stats.binom.sf(1, 30, chance)))


def test_two_cases_are_enough_for_a_variance():
    plan = lab.plan(compare(log("++", "+-")))
    assert (plan.between, plan.within) == (0.5, 0)


def test_cases_that_always_pass_do_not_push_the_exact_test_into_its_approximation():
    row = compare(log("+" * 2_105, "-" * 5 + "+" * 2_100), scope="fixed").overall
    assert row["p_value"] == pytest.approx(2 / 2**5)


@pytest.mark.parametrize(
    ("old", "words"),
    [("??", "Neither version has a verdict for 2 of"), ("+?", "old also has none for 1"), ("++", "Run it on them.")],
)
def test_cases_with_no_verdict_are_laid_at_the_right_door(old, words):
    found = lab.gate(compare(log([*old, *"+" * 8], [*"??", *"+" * 8]))).findings
    [finding] = [one for one in found if one.rule == "unscored_cases"]
    assert finding.level == "inconclusive" and words in finding.message
