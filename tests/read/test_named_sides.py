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
