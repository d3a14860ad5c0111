"""Logs of which version a judge preferred."""

import pandas as pd
import pytest
from scipy.stats import binomtest

import promptlab as lab
from tests.logs import compare, findings, log, scored, table, write


def judged(wins, losses, ties, names=("new", "old"), **columns):
    choices = [names[0]] * wins + [names[1]] * losses + ["Tie"] * ties
    return pd.DataFrame({"case_id": [f"c{i}" for i in range(len(choices))], "preference": choices, **columns})


@pytest.mark.parametrize(
    ("frame", "named"),
    [
        (judged(30, 12, 8), {"baseline": "old", "candidate": "new"}),
        (judged(30, 12, 8), {"baseline": "old"}),
        (judged(30, 12, 8), {"candidate": "new"}),
        (judged(30, 12, 8, ("candidate", "Baseline")), {}),
        (judged(30, 12, 8, ("candidate", "baseline")), {"baseline": "old", "candidate": "new"}),
        (judged(30, 12, 8, ("candidate", "baseline"), version="new"), {}),
        (pd.concat([judged(30, 12, 8, version=name) for name in ("old", "new")]), {"baseline": "old"}),
        (
            pd.concat([judged(30, 12, 8, version="new"), judged(50, 0, 0, (None, None), version="old")]),
            {"baseline": "old"},
        ),
    ],
)
def test_each_way_of_writing_it_gives_one_result(frame, named):
    diff = lab.compare(frame, **named)
    found = diff.preferences
    assert found[["wins", "losses", "ties", "win_rate"]].tolist() == [30, 12, 8, pytest.approx(0.68)]
    assert found["p_value"] == pytest.approx(binomtest(30, 42).pvalue)
    assert 0.5 < found["lower"] < 0.68 < found["upper"]
    assert (len(diff.broke), len(diff.fixed), lab.gate(diff).verdict) == (12, 30, "pass")


def test_the_words_name_versions_that_are_called_by_them():
    frame = pd.concat([judged(5, 30, 0, ("candidate", "baseline"), version=name) for name in ("baseline", "candidate")])
    assert lab.rates(frame)["win_rate"].tolist() == pytest.approx([30 / 35, 5 / 35])


def test_losing_blocks_and_a_tie_does_not():
    assert lab.gate(lab.compare(judged(12, 30, 8), baseline="old")).findings[0].rule == "preference_worse"
    assert lab.gate(lab.compare(judged(100, 100, 8), baseline="old")).verdict == "pass"


def test_a_version_that_never_wins_has_to_be_named():
    with pytest.raises(lab.InputError, match="only prefers 'old'"):
        lab.compare(judged(0, 9, 1))
    assert lab.gate(lab.compare(judged(0, 9, 1), baseline="old", candidate="new")).verdict == "block"


@pytest.mark.parametrize("version", [{}, {"version": "new"}])
def test_a_third_name_is_refused(version):
    frame = pd.concat([judged(5, 5, 0, **version), pd.DataFrame([{"case_id": "x", "preference": "odl", **version}])])
    with pytest.raises(lab.InputError, match="odl"):
        lab.compare(frame, candidate="new")


def test_a_case_broke_only_if_the_baseline_won_every_attempt():
    frame = scored([], [["baseline"] * 2, ["baseline", "tie"], ["candidate"] * 2], "preference")
    diff = compare(frame)
    assert (diff.broke, diff.fixed, diff.preferences["win_rate"]) == (["c0"], ["c2"], pytest.approx(1.25 / 3))


def test_unjudged_cases_never_pass():
    frame = judged(30, 12, 8)
    frame.loc[:9, "preference"] = None
    assert lab.gate(lab.compare(frame, baseline="old")).verdict == "inconclusive"


def test_a_preference_is_judged_beside_verdicts_and_a_customers_is_not():
    frame = log("+" * 20, "+" * 20, preference=lambda version, _: "old" if version == "new" else None)
    assert findings(frame) == {"preference_worse": "block"}
    assert compare(log("+" * 20, "+" * 20, preference="vegan")).preferences is None


def test_a_preference_for_the_other_file_is_judged_beside_verdicts():
    paths = [table("old.csv", case_id=str, passed=True), table("new.csv", case_id=str, passed=True, preference="old")]
    assert lab.gate(lab.compare(paths)).verdict == "block"


@pytest.mark.parametrize(
    ("policy", "level"),
    [("thresholds.preference = 0.55", "pass"), ("thresholds.preference = 0.6", "block")],
)
def test_a_threshold_is_on_the_win_rates_lower_bound(policy, level):
    assert lab.gate(lab.compare(judged(30, 12, 8), baseline="old", policy=write("p.toml", policy))).verdict == level


def test_each_side_keeps_its_own_output():
    diff = lab.compare(judged(2, 1, 0, old_output="Before", output_new="After"), baseline="old")
    assert diff.attempts("c0")[["version", "output"]].to_numpy().tolist() == [["new", "After"], ["old", "Before"]]


def test_rates_history_plans_and_the_ledger(cli):
    judged(30, 12, 8).to_csv("log.csv", index=False)
    rows = cli("rates", "log.csv", "--format", "json").json()
    assert {row["version"]: row["win_rate"] for row in rows} == pytest.approx({"new": 0.68, "old": 0.32})
    assert "of 5 points" not in cli("plan", "log.csv", "--baseline", "old").err
    assert cli("accept", "log.csv", "--baseline", "old").code == 0
    assert lab.history().overall[["version", "win_rate"]].to_numpy().tolist() == [["new", pytest.approx(0.68)]]

    write("split.csv", "case_id,split\nc0,dev\nc1,held_out\n")
    options = {"baseline": "old", "split": "split.csv", "held_out": True}
    assert lab.compare("log.csv", **options).preferences["wins"] == 1
    with pytest.raises(lab.InputError, match="already scored"):
        lab.compare(judged(1, 12, 8), **options)


@pytest.mark.parametrize("codes", [(2, 1, 1.5), ("B", "A", "tie")])
def test_codes_are_not_counted_as_losses_to_other_versions(codes):
    won, lost, tied = codes
    choices = [won] * 12 + [lost] * 6 + [tied] * 2
    logs = [table(f"{name}.csv", id=str, preference=choices.__getitem__) for name in ("small", "large")]
    with pytest.raises(lab.InputError, match="No preference names the version"):
        lab.rates(logs)
    with pytest.raises(lab.InputError, match=r"LOST\|WON\|TIED"):
        lab.rates(logs, text=False)
    rates = lab.rates(logs, columns={"preference": f"preference=={lost}|{won}|{tied}"})
    assert list(rates["win_rate"]) == pytest.approx([0.65, 0.65])
