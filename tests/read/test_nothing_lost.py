"""Constructed files in which rows, a column or a direction could go unnoticed. Each gives its whole result."""

import json

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import log, pass_rates, table, write

PASSED = {"passed": True}
FAILED = {"passed": False, "reason": "No refund", "stderr": "KeyError", "exit_code": 1}


def saved(document):
    return write("run.json", json.dumps(document, indent=1))


def rows(ids, fields):
    return [{"id": case} | fields for case in ids]


def verdicts(document):
    frame = lab.load(saved(document))
    return {case: None if pd.isna(passed) else passed for case, passed in zip(frame.case_id, frame.passed, strict=True)}


@pytest.mark.parametrize(
    "document",
    [
        {"successes": rows("abc", PASSED), "failures": rows("d", FAILED)},
        [*rows("abc", {"samples": [PASSED] * 2}), *rows("d", {"samples": [FAILED] * 2})],
        {"report": {"results": dict.fromkeys("abc", PASSED) | {"d": FAILED}}},
    ],
)
def test_failures_with_more_fields_are_rows_too(document):
    assert verdicts(document) == {"a": True, "b": True, "c": True, "d": False}


def test_a_list_that_repeats_the_failures_is_not():
    document = {"results": [*rows("abc", PASSED), *rows("d", {"passed": False})], "failures": rows("d", FAILED)}
    assert pass_rates(saved(document)) == {"run": 0.75}
    document = {"results": rows("abcd", {"passed": False}), "failures": rows("abc", {"error": "Wrong sum"})}
    assert pass_rates(saved(document)) == {"run": 0}


def test_a_run_with_more_fields_is_a_run():
    assert pass_rates(saved({"v1": rows("abcd", PASSED), "v2": rows("abcd", FAILED)})) == {"v1": 1, "v2": 0}


@pytest.mark.parametrize("name", ["order_status", "exact_match_01", "summary"])
def test_a_case_may_be_named_like_a_grade_or_a_total(name):
    cases, totals = dict.fromkeys("abc", PASSED), {"eval_stats": {"passed": 3, "total": 4}}
    runs = {"v1": cases | {name: PASSED} | totals, "v2": cases | {name: {"passed": False}} | totals}
    assert lab.compare(saved(runs), baseline="v1", candidate="v2").broke == [name]


def test_a_case_without_graded_attempts_is_unscored():
    ungraded = [{"id": "d", "samples": []}, {"id": "e", "error": "down"}, {"id": "f", "samples": [{"error": "down"}]}]
    found = verdicts([*rows("abc", {"samples": [PASSED] * 2}), *ungraded])
    assert found == dict.fromkeys("abc", True) | dict.fromkeys("def")


@pytest.mark.parametrize("wrapped", [lambda run: run, lambda run: {"details": run}])
def test_a_run_of_errors_is_unscored(wrapped):
    runs = {"v1": rows("abcd", PASSED), "v2": rows("abcd", PASSED), "v3": rows("abcd", {"error": "down"})}
    frame = lab.load(saved({name: wrapped(run) for name, run in runs.items()}))
    assert frame.passed.isna().groupby(frame.version).sum().to_dict() == {"v1": 0, "v2": 0, "v3": 4}


def test_a_run_that_starts_with_an_outage_is_not_taken_for_its_totals():
    results = [*rows(range(25), {"error": "down"}), *rows(range(25, 30), PASSED)]
    found = verdicts({"results": results, "by_topic": [{"name": "x", "score": 0.5}, {"name": "y", "score": 0.7}]})
    assert list(found.values()) == [None] * 25 + [True] * 5


def test_lists_of_ids_by_outcome():
    lists = {"passed": ["t-1"], "failed": ["t-2"], "crashed": ["t-3"], "skipped": ["t-4"], "tags": ["nightly"]}
    assert verdicts(lists) == {"t-1": True, "t-2": False, "t-3": False, "t-4": None}
    assert verdicts({"resolved": ["a"], "unresolved": ["b"], "error": ["c_1"]}) == {"a": True, "b": False, "c_1": False}
    assert verdicts({"passed_ids": [1, 3], "failed_ids": [2]}) == {"1": True, "2": False, "3": True}


def test_a_listed_grader_may_pass_with_1_and_fail_with_0():
    cases = [{"id": str(n), "metrics": [{"name": "tone", "score": 0.4 + n / 2, "passed": n}]} for n in (0, 1)]
    assert verdicts(cases) == {"0": False, "1": True}


@pytest.mark.parametrize("headers", ["passed,passed", "score,score", "f1,f1", "output,output,expected"])
def test_two_grades_under_one_header_are_refused(headers):
    extra = ",1" * (headers.count(",") - 1)
    assert len(lab.load(write("copy.csv", f"case_id,{headers}\na,1,1{extra}\n"))) == 1
    with pytest.raises(lab.InputError, match="two columns named"):
        lab.load(write("a.csv", f"case_id,{headers}\na,1,0{extra}\n"))


def test_a_wide_table_with_two_verdicts_for_each_version():
    wide = table("a.csv", id=str, old_success=1, new_success=1, old_correct=1, new_correct=lambda i: i % 2)
    assert pass_rates(wide) == {"old": 1, "new": 0.5}
    assert pass_rates(wide, columns={"passed": "correct"}) == {"old": 1, "new": 0.5}


@pytest.mark.parametrize(("old", "new"), [("0.9", "40%"), ("4/5", "5/10"), ("90%", "4/5")])
def test_scores_on_two_scales_are_refused(cli, old, new):
    result = cli("gate", table("old.csv", id=str, score=old), table("new.csv", id=str, score=new))
    assert result.code == 2 and "another scale" in result.err


def test_a_unit_may_be_left_off():
    logs = [table("old.csv", id=str, score="90%"), table("new.csv", id=str, score=40)]
    assert lab.rates(logs).set_index("version")["mean"].to_dict() == {"old": 90, "new": 40}


@pytest.mark.parametrize(
    ("name", "better"),
    [
        ("risk_rating", None),
        ("consistency_errors", None),
        ("reward_std", None),
        ("accuracy_abs_diff", None),
        ("accuracy_diff", "higher"),
        ("error_recall", "higher"),
        ("accuracy_on_errors", "higher"),
    ],
)
def test_a_merit_in_the_name_of_a_fault_gives_no_direction(name, better):
    frame = lab.load(table("a.csv", id=str, **{name: lambda i: i % 3 / 4}))
    assert frame.attrs["promptlab"]["scores"][f"score_{name}"]["better"] == better


def test_a_score_beside_the_name_of_a_harm_is_asked_about(cli):
    logs = [table(f"v{n}.csv", id=str, metric="toxicity", score=score) for n, score in ((1, 0.1), (2, 0.6))]
    assert cli("gate", *logs).code == 2
    assert cli("gate", *logs, "--column", "metric=metric").code == 1
    assert cli("gate", *logs, "--column", "metric=").code == 0
    write("promptlab.toml", "scores.score.better = 'lower'")
    assert cli("gate", *logs).code == 1


def test_timestamps_and_row_numbers_measure_nothing():
    columns = {"Unnamed: 0": lambda i: i * 7 % 20, "time_ms": lambda i: 1_700_000_000_000 + i}
    frame = lab.load(table("a.csv", id=str, quality=lambda i: i % 3, **columns))
    assert "latency_ms" not in frame and list(frame.attrs["promptlab"]["scores"]) == ["score_quality"]


def test_a_long_number_beside_a_blank_keeps_its_digits():
    frame = lab.load(write("a.csv", "case_id,passed,trace,size\na,1,1234567890123456789,100\nb,1,,\n"))
    assert (frame.trace[0], frame["size"][0]) == ("1234567890123456789", 100)


def test_a_value_called_id_is_no_header():
    assert pass_rates(write("a.csv", ",question,language,passed\n0,Why?,en,1\n1,Apa?,id,0\n")) == {"a": 0.5}


def test_a_match_of_a_missing_column_is_one_message(cli):
    result = cli("gate", table("a.csv", id=str, pred=str, gold=str), "--column", "passed=match(guess,gold)")
    assert result.code == 2 and "no column 'guess'" in result.err


@pytest.mark.parametrize(("word", "encoding"), [("Held-out", "utf-8"), ("held_out", "utf-16")])
def test_a_split_that_was_saved_another_way_still_holds_cases_out(word, encoding):
    write("split.csv", f"case_id,split\nc0,dev\nc1,{word}\n".encode(encoding))
    assert set(lab.load(log("++", "++")).case_id) == {"c0"}
