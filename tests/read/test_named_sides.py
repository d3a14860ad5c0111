"""Constructed wide tables whose headers have the names of the versions that were asked for."""

import pytest

import promptlab as lab
from tests.logs import table

SIDES = {"baseline": "no_rag", "candidate": "rag"}


def test_each_version_has_several_metrics():
    metrics = {"depth_no_rag": lambda i: 3 + i % 3, "depth_rag": lambda i: 2 + i % 3, "f1_no_rag": 0.5, "f1_rag": 0.5}
    log = table("wide.csv", 40, id=lambda i: i, **metrics)
    comparison = lab.compare(log, **SIDES)
    assert (comparison.cases["candidate_score_depth"] - comparison.cases["baseline_score_depth"]).eq(-1).all()
    assert comparison.cases["candidate_score_f1"].eq(0.5).all()
    assert "inconclusive" in {finding.level for finding in lab.gate(comparison).findings}
    directed = lab.compare(log, **SIDES, columns={"score_depth": "depth"})
    assert "block" in {finding.level for finding in lab.gate(directed).findings}
    assert "candidate_score_depth" not in lab.compare(log, **SIDES, columns={"score_depth": ""}).cases
    with pytest.raises(lab.InputError, match="no column 'dept'"):
        lab.compare(log, **SIDES, columns={"score_dept": "dept"})


@pytest.mark.parametrize(("field", "level"), [("is_consistent", "block"), ("made_things_up", "inconclusive")])
def test_each_version_has_a_nested_flag(field, level):
    judges = {"judge_no_rag": {field: True}, "judge_rag": lambda i: {field: i < 10}, "judge_other": {field: True}}
    log = table("wide.jsonl", 40, image=lambda i: f"{i}.png", **judges)
    assert level in {finding.level for finding in lab.gate(lab.compare(log, **SIDES)).findings}


def test_columns_named_only_for_versions_stay_the_verdicts():
    log = table("wide.csv", id=lambda i: i, v1=1, v2=lambda i: i % 2, v1_steps=3, v2_steps=4)
    assert lab.compare(log, baseline="v1", candidate="v2").overall["candidate_rate"] == 0.5


def test_versions_with_names_of_different_lengths():
    log = table("wide.csv", id=str, gpt_4o_mini_f1=0.9, claude_f1=0.4, gpt_4o_mini_ms=1, claude_ms=2)
    assert lab.rates(log).set_index("version")["mean"].to_dict() == pytest.approx({"gpt_4o_mini": 0.9, "claude": 0.4})


def test_a_loose_name_has_no_direction_until_it_is_chosen():
    log = table("wide.csv", 40, id=str, old_drift_score=0.1, new_drift_score=0.9)
    sides = {"baseline": "old", "candidate": "new"}
    assert lab.gate(lab.compare(log, **sides)).verdict == "inconclusive"
    assert lab.gate(lab.compare(log, **sides, columns={"score": "drift_score"})).ships


def test_headers_as_versions_leaves_out_what_only_one_column_has():
    log = table("wide.csv", id=str, terse_sim=0.9, chatty_sim=0.4, difficulty=3, tokens=str)
    assert set(lab.load(log, columns={"version": "@headers"})["version"]) == {"terse", "chatty"}


@pytest.mark.parametrize("headers", [("terse", "chatty"), ("terse_answer", "chatty_answer")])
def test_an_answer_for_each_version_is_matched(headers):
    answers = dict(zip(headers, ("A", lambda i: "AB"[i > 4]), strict=True))
    diff = lab.compare(table("wide.csv", id=str, gold="A", **answers), baseline="terse", candidate="chatty")
    assert diff.overall["candidate_rate"] == 0.25


def test_each_version_has_categories():
    log = table("wide.csv", id=str, no_rag_grade="good", rag_grade=lambda i: "good" if i < 5 else "poor")
    assert lab.compare(log, **SIDES, columns={"passed": "grade==good"}).overall["candidate_rate"] == 0.25
