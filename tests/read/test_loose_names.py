"""Constructed tables whose headers only hint at their roles."""

import pytest

import promptlab as lab
from promptlab.errors import Ambiguous
from tests.logs import compare, findings, pass_rates, scored, table


def test_a_ranked_accuracy_is_the_verdict():
    grades = {"top1_accuracy": lambda i: float(i < 5), "overlap_score": lambda i: i / 40}
    log = table("run.csv", id=lambda i: i, predicted_1="a", true_1="b", true_2="a", **grades)
    assert pass_rates(log) == {"run": 0.25}


def test_a_combined_score_is_better_when_higher():
    assert "block" in findings(scored([0.9, 0.8] * 20, [0.2, 0.3] * 20, "combined_score")).values()


def test_numbers_that_describe_the_cases_are_left_out_beside_one_that_moves():
    frame = scored([3, 4] * 10, [4, 2] * 10, "depth", year=2025, marks=lambda _, i: i)
    assert list(compare(frame).cases.filter(regex="candidate_.*(depth|year|marks)")) == ["candidate_score_depth"]
