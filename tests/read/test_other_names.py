"""Constructed logs whose grades, attempts and versions go by less usual names."""

import json

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import pass_rates, table, write


def test_every_flag_in_an_object_of_checks_is_a_check():
    checks = lambda i: {"cites_source": i < 10, "tone_correct": True, "hallucinated": False}  # noqa: E731
    assert pass_rates(table("a.jsonl", id=str, checks=checks)) == {"a": 0.5}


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
    with pytest.raises(lab.InputError, match="If it is the verdict"):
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
