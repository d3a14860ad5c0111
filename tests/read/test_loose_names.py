"""Constructed tables whose headers only hint at their roles."""

import pandas as pd
import pytest

import promptlab as lab
from promptlab.errors import Ambiguous
from tests.logs import compare, findings, pass_rates, scored, table, write
from tests.reviews import decision, protected_breaks


def test_a_ranked_accuracy_is_the_verdict():
    grades = {"top1_accuracy": lambda i: float(i < 5), "overlap_score": lambda i: i / 40}
    log = table("run.csv", id=lambda i: i, predicted_1="a", true_1="b", true_2="a", **grades)
    assert pass_rates(log) == {"run": 0.25}


def test_a_combined_score_is_better_when_higher():
    assert "block" in findings(scored([0.9, 0.8] * 20, [0.2, 0.3] * 20, "combined_score")).values()


def test_numbers_that_describe_the_cases_are_left_out_beside_one_that_moves():
    frame = scored([3, 4] * 10, [4, 2] * 10, "depth", year=2025, marks=lambda _, i: i)
    assert list(compare(frame).cases.filter(regex="candidate_.*(depth|year|marks)")) == ["candidate_score_depth"]


def test_a_count_called_passed_and_an_id_of_two_columns_are_asked_about_at_once():
    columns = {
        "name": lambda i: f"n{i // 2}",
        "language": lambda i: ["go", "c"][i % 2],
        "input": lambda i: f"task {i // 4}",
        "prompt": lambda i: f"Write it.\nNumber {i}",
        "passed": lambda i: i % 7,
        "status": lambda i: "PASS" if i < 5 else "FAIL",
    }
    logs = [table(name, **columns) for name in ("a.jsonl", "b.jsonl")]
    with pytest.raises(Ambiguous) as asked:
        lab.rates(logs)
    choices = asked.value.choices
    assert choices[0].columns == {"passed": "status", "case_id": "name+language"}
    assert not any("version" in choice.columns for choice in choices)
    assert pass_rates(logs, **choices[0].keywords) == {"a": 0.25, "b": 0.25}


@pytest.mark.parametrize(
    ("output", "expected", "verdict"),
    [("generated_sql", "gold_sql", "execution_match"), ("predicted", "answer", "correct")],
)
def test_answers_beside_a_verdict_are_shown_and_decide_nothing(output, expected, verdict):
    columns = {output: "mine", expected: "right", verdict: lambda i: i < 5, "gold_success": True, "answer_length": 4}
    frame = lab.load(table("run.csv", id=lambda i: i, **columns))
    assert frame[["output", "expected", output]].iloc[0].tolist() == ["mine", "right", "mine"]
    assert frame["passed"].mean() == 0.25


def test_a_review_of_a_named_output_does_not_depend_on_a_guessed_expected_answer():
    frame = protected_breaks().assign(gold_sql="right")
    pd.DataFrame([decision(frame, "c0", "ana", "pass")]).to_csv("reviews.csv", index=False)
    for log in frame, lab.load(frame):
        assert compare(log, reviews="reviews.csv").broke == ["c1"]


@pytest.mark.parametrize(
    ("with_f1", "shift", "level"),
    [
        (1, 0.1, "warn"),
        (1, -0.1, "inconclusive"),
        (-1, -0.1, "warn"),
        (-1, 0.1, "inconclusive"),
        (0, 0.1, "inconclusive"),
    ],
)
def test_an_unknown_number_only_warns_where_it_moved_the_way_of_a_better_grade(with_f1, shift, level):
    def run(name, by):
        return table(
            name, 40, id=str, f1=lambda i: i / 40, style=lambda i: 0.5 + with_f1 * (i - 20) / 80 + i % 2 / 20 + by
        )

    verdict = lab.gate(lab.compare([run("v1.csv", 0), run("v2.csv", shift)]))
    assert {finding.rule: finding.level for finding in verdict.findings} == {"direction_unknown": level}


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_a_converted_table_keeps_its_scores_directions(cli, ending):
    def run(name, by):
        answers = {"output": "yes", "expected": "yes", "passed": True}
        return table(name, 40, id=str, **answers, score_steps=lambda i: i % 5 + by, score_errors=lambda i: i % 3)

    policy = write("lower.toml", 'scores.steps.better = "lower"\nscores.errors.better = "higher"')
    logs = [run("v1.csv", 0), run("v2.csv", 2)]
    assert cli("convert", *logs, "--policy", policy, "--out", f"once.{ending}").code == 0
    assert cli("convert", f"once.{ending}", "--out", f"twice.{ending}").code == 0
    diff = lab.compare(f"twice.{ending}", baseline="v1", candidate="v2")
    assert diff.scores.set_index("score")["better"].to_dict() == {"steps": "lower", "errors": "higher"}
    assert lab.gate(diff).verdict == "block"
    assert list(lab.load(f"twice.{ending}").filter(like="better")) == ["better_lower_steps", "better_higher_errors"]


def test_a_converted_table_keeps_a_number_of_unknown_direction(cli):
    logs = [table(f"v{n}.csv", 40, id=str, accuracy=1, style=lambda i, n=n: n + i % 5 / 10) for n in (1, 2)]
    assert cli("convert", *logs, "--out", "both.csv").code == 0
    assert cli("gate", "both.csv", "--baseline", "v1", "--candidate", "v2").code == cli("gate", *logs).code
