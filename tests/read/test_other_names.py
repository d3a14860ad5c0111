"""Constructed logs whose grades, attempts and versions go by less usual names."""

import json

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import pass_rates, table, write


@pytest.mark.parametrize(
    "beside",
    [{"output": "yes", "expected": "yes"}, {"output": "x", "answer_correct": True}],
    ids=["exact match", "a check"],
)
@pytest.mark.parametrize("flag", ["timed_out", "safe_mode_triggered", "cites_source"])
def test_a_listed_check_of_unknown_direction_that_moves_is_inconclusive(beside, flag):
    def verdict(times):
        checks = [lambda i, n=n: {flag: i < n} for n in (2, times)]
        logs = [table(f"v{n}.jsonl", 40, id=str, checks=own, **beside) for n, own in enumerate(checks)]
        return lab.gate(lab.compare(logs)).verdict

    assert (verdict(2), verdict(20)) == ("pass", "inconclusive")


def test_a_listed_check_does_not_take_the_place_of_exact_match():
    log = table("a.jsonl", id=str, output=lambda i: "ab"[i % 2], expected="a", checks=lambda i: {"valid": True})
    assert pass_rates(log) == {"a": 0.5}


def test_the_advice_on_a_direction_keeps_the_other_grades():
    logs = [
        table(f"v{n}.jsonl", 40, id=str, metrics=lambda i, n=n: {"f1": 0.9 - n / 2 + i / 500, "extra": n + i / 50})
        for n in (0, 1)
    ]
    [advice] = [each.message for each in lab.gate(lab.compare(logs)).findings if each.rule == "direction_unknown"]
    assert "[scores.metrics_extra]" in advice
    assert "If higher is better" not in advice
    policy = write("policy.toml", '[scores.metrics_extra]\nbetter = "higher"\n')
    assert lab.gate(lab.compare(logs, policy=policy)).verdict == "block"


def test_a_check_inside_a_result_has_no_say_in_its_verdict():
    result = lambda i: {"passed": i < 18, "checks": {"exact_match": i < 10}}  # noqa: E731
    assert pass_rates(table("a.jsonl", id=str, result=result)) == {"a": 0.9}


@pytest.mark.parametrize(
    ("name", "verdict"), [("clarity", "pass"), ("rating_stars", "pass"), ("clarity_issues", "inconclusive")]
)
def test_a_count_of_something_about_a_quality_has_no_direction(name, verdict):
    logs = [table(f"v{n}.csv", id=str, **{name: lambda i, n=n: 2 * n + i % 2}) for n in (1, 2)]
    assert lab.gate(lab.compare(logs)).verdict == verdict


def test_a_model_that_missed_some_cases_is_not_pooled_with_another():
    rows = [(case, model, run) for case in range(20) for model in ["big", "small"][: 1 + (case < 15)] for run in (1, 2)]
    pd.DataFrame(rows, columns=["id", "model", "run"]).assign(passed=True).to_csv("a.csv", index=False)
    with pytest.raises(lab.InputError, match="differ in model"):
        lab.load("a.csv")


def test_a_number_that_the_cases_do_not_share_is_not_taken_for_the_version():
    with pytest.raises(lab.InputError, match="differ in temperature"):
        lab.load(table("a.csv", 60, id=lambda i: i // 3, temperature=lambda i: i * 7 % 23, passed=True))


def test_runs_of_two_models_are_not_benchmarks_for_having_their_own_paths():
    runs = [
        {"model": f"m{n}", "dataset": f"m{n}/sums.jsonl", "results": [{"correct": i < 5 * n} for i in range(20)]}
        for n in (1, 2)
    ]
    assert pass_rates(write("a.json", json.dumps(runs)), columns={"case_id": "@row"}) == {"m1": 0.25, "m2": 0.5}


def test_a_title_with_a_comma_does_not_change_the_delimiter():
    rows = "".join(f"c{i};{i % 2};0,{i}\n" for i in range(10))
    assert pass_rates(write("a.csv", "Eval run, March\nid;passed;score (0,1)\n" + rows)) == {"a": 0.5}


def test_a_table_with_no_header_is_told_so():
    with pytest.raises(lab.InputError, match="seems to have no header"):
        lab.load(write("a.csv", "".join(f"{'A long prompt. ' * 40}{i},FALSE\n" for i in range(5))))


def test_a_long_sheet_of_metrics_is_not_passed_over_for_a_short_one():
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"claim": list("wxyz"), "passed": [1, 1, 1, 0]}).to_excel(book, sheet_name="Metrics", index=False)
        pd.DataFrame({"claim": ["w"], "goal": [1]}).to_excel(book, sheet_name="Targets", index=False)
    assert pass_rates("a.xlsx", columns={"case_id": "claim"}) == {"a": 0.75}


def test_a_status_with_several_ways_to_fail_is_not_passed_over_for_a_check():
    status = lambda i: "pass" if i < 15 else ["fail_assert", "error_runtime"][i % 2]  # noqa: E731
    log = table("a.csv", id=str, status=status, pass_first_try=lambda i: i < 10)
    with pytest.raises(lab.InputError) as question:
        lab.load(log)
    assert [pass_rates(log, **choice.keywords)["a"] for choice in question.value.choices] == [0.75, 0.5]
    assert pass_rates(table("b.csv", id=str, status=status, tests_passed=lambda i: i < 15)) == {"b": 0.75}


def test_a_count_of_what_a_pass_took_is_no_check():
    assert "check_rounds_to_pass" not in lab.load(table("a.csv", id=str, answer_correct=True, rounds_to_pass=1))


def test_f1_is_the_headline_before_its_halves():
    scores = {name: lambda i: i / 20 for name in ("precision", "recall", "f1")}
    assert lab.compare([table(f"v{n}.csv", id=str, **scores) for n in (1, 2)]).metric == "f1"


def test_a_flag_that_cannot_be_ranked_is_offered_as_the_verdict():
    logs = [table(f"v{n}.csv", id=str, judge=lambda i, n=n: i < 5 * n) for n in (1, 2, 3)]
    with pytest.raises(lab.InputError, match='If judge is the verdict, give columns={"passed": "judge"}'):
        lab.rank(logs)
    assert lab.rank(logs, columns={"passed": "judge"}).best == "v3"


def test_what_differs_in_a_few_cases_numbered_attempts_is_no_version():
    columns = {"task_id": lambda i: i // 5, "episode_index": lambda i: i % 5, "doc_version": lambda i: 4 + (i == 1)}
    logs = [table(f"v{n}.csv", **columns, success=lambda i: i % 5 > 0) for n in (1, 2)]
    assert pass_rates(logs) == {"v1": 0.8, "v2": 0.8}


def test_runs_under_the_names_of_versions_need_no_known_grade():
    runs = {f"v{n}": [{"persona": f"p{i}", "trust": 1 + i % 3 + n} for i in range(8)] for n in (0, 1)}
    diff = lab.compare(write("ads.json", json.dumps(runs)), baseline="v0", candidate="v1")
    assert (diff.metric, diff.overall["delta"], len(diff.cases)) == ("trust", 1, 8)


def test_benchmarks_whose_rows_have_no_ids_are_parts_of_one_run():
    def benchmark(name, size, right):
        rows = [{"gold": "abc"[i % 3], "pred": "abc"[i % 3] if i < right else "z"} for i in range(size)]
        return {"benchmark": name, "predictions": rows}

    runs = [{"model": f"m{n}", "detailed": [benchmark("x", 20, 10 * n), benchmark("y", 30, 15)]} for n in (1, 2)]
    assert pass_rates(write("runs.json", json.dumps({"models": runs}))) == {"m1": 0.5, "m2": 0.7}


def test_versions_in_the_headers_outrank_a_column_of_models():
    key = {"id": lambda i: i // 2, "model": lambda i: "ab"[i % 2]}
    log = table("wide.csv", **key, draft_correct=True, revised_correct=lambda i: i < 10)
    sides = {"baseline": "draft", "candidate": "revised"}
    with pytest.raises(lab.InputError) as question:
        lab.compare(log, **sides)
    assert len(lab.compare(log, **sides, **question.value.choices[0].keywords).broke) == 10
    long = table("long.csv", **key, option_a="x", option_b="y", passed=lambda i: i % 2 == 0)
    assert len(lab.compare(long, baseline="a", candidate="b").broke) == 10


def test_a_table_inside_a_cell_does_not_change_the_delimiter():
    passage = "Reserves\n" + "| id | year | sum | note | more |\n" * 40
    assert pass_rates(
        table("a.csv", user_text=lambda i: f"q{i}", context=passage, passed=1), columns={"case_id": "user_text"}
    ) == {"a": 1}


def test_a_sheet_of_totals_is_not_read_for_coming_first():
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"total": ["cases"], "value": [4]}).to_excel(book, sheet_name="Summary", index=False)
        pd.DataFrame({"claim": list("wxyz"), "passed": [1, 1, 1, 0]}).to_excel(book, sheet_name="Rows", index=False)
    assert pass_rates("a.xlsx", columns={"case_id": "claim"}) == {"a": 0.75}


def test_a_list_of_each_model_on_each_subject_is_read_by_model():
    def run(model, subject):
        rows = [{"question_number": i, "is_correct": i < 4 * model + len(subject)} for i in range(20)]
        return {"subject": subject, "model_name": f"m{model}", "results": rows}

    log = write("exam.json", json.dumps([run(model, subject) for model in (1, 2) for subject in ("law", "maths")]))
    diff = lab.compare(log, baseline="m1", candidate="m2")
    assert (len(diff.cases), len(diff.fixed), len(diff.broke)) == (40, 8, 0)


def test_runs_keep_their_own_names_beside_a_model_and_a_subject():
    labels = [("A", "m1", "law"), ("B", "m2", "law"), ("C", "m1", "maths")]
    rows = [{"id": i, "correct": i < 5} for i in range(20)]
    runs = [{"name": name, "model": model, "subject": subject, "results": rows} for name, model, subject in labels]
    assert pass_rates(write("runs.json", json.dumps(runs))) == dict.fromkeys("ABC", 0.25)
