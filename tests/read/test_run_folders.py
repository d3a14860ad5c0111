"""Constructed run folders, which hold settings, totals and other files beside the log."""

import json

import pytest

import promptlab as lab
from tests.logs import pass_rates, table, write

RIGHT = {"old": 32, "new": 16}
RATES = {"old": 0.8, "new": 0.4}


def runs(beside):
    """`beside` is each further file's name and content."""
    for name, right in RIGHT.items():
        table(f"{name}/results.jsonl", 40, id=str, question=lambda i: f"What is {i}?", passed=lambda i, n=right: i < n)
        for file, content in beside.items():
            write(f"{name}/{file}", content if isinstance(content, str) else json.dumps(content))
    return list(RIGHT)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("config.json", {"model": "m1", "input": "cases.csv", "output": "out/", "temperature": 0.2}),
        ("metadata.json", {"model": "m1", "by_task": {"a": {"success_rate": 0.5}, "b": {"success_rate": 0.7}}}),
        ("metrics.json", {"closed": {"n": 20, "f1": 0.5}, "open": {"n": 20, "f1": 0.7}, "overall": {"n": 40}}),
        ("metrics.csv", "system,precision,recall\nm1,0.5,0.7\n"),
        ("charts/by_topic_summary.csv", "topic_id,faithfulness\nt1,0.5\nt2,0.7\nt3,0.2\n"),
        ("config.json", {"model": "m1", "judge": {"enabled": True}, "cache": {"ok": False}}),
        ("summary.json", {"status": "success", "attempts": 40}),
        ("training_metrics.json", {"history": [{"step": i, "loss": 1 / (1 + i)} for i in range(30)]}),
    ],
)
def test_what_describes_a_run_is_left_out_and_named(cli, file, content):
    folders = runs({file: content})
    assert pass_rates(folders) == pass_rates(".") == RATES
    name = file.replace("charts/by_topic", "*")
    assert f"Left out {name}, as describing" in " ".join(cli("gate", *folders).out.split())


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("summary.csv", "id,passed\ns1,0\ns2,0\n"),
        ("summary.csv", "id,score\ns1,0.5\ns2,0.7\n"),
        ("report.json", {"s1": {"passed": False}, "s2": {"passed": False}}),
    ],
)
def test_a_small_suite_with_such_a_name_is_read(file, content):
    assert len(lab.load(runs({file: content}))) == 84


@pytest.mark.parametrize(
    "content",
    [
        '{"results": [{"id": "s1", "passed": fa',
        {"results": [{"id": "a", "ok": True}], "data": [{"id": "a", "ok": False}]},
    ],
    ids=["cut off", "two readings"],
)
def test_a_log_with_such_a_name_that_cannot_be_read_is_not_lost(content):
    with pytest.raises(lab.InputError, match=r"report\.json"):
        lab.load(runs({"report.json": content}))


def test_a_file_that_was_named_is_read_whatever_it_is_called():
    runs({"metrics.csv": "system,precision,recall\nm1,0.5,0.7\n"})
    with pytest.raises(lab.InputError, match=r"metrics\.csv"):
        lab.load(["a=old/results.jsonl", "a=old/metrics.csv"])


def test_the_metrics_in_a_folder_for_each_case_are_kept():
    for version in RIGHT:
        for case in range(6):
            write(f"{version}/c{case}/result.json", json.dumps({"passed": True, "output": "A long answer. " * 9}))
            write(f"{version}/c{case}/metrics.json", json.dumps({"faithfulness": 0.5 + case / 100}))
    loaded = lab.load(list(RIGHT), columns={"case_id": "@folder", "repeat": ""})
    assert loaded["faithfulness"].count() == 12


def test_a_file_with_no_grades_is_named_beside_the_log_to_give():
    with pytest.raises(
        lab.InputError, match=r"documents\.csv.*If that file is no log.*such as (old|new)/results\.jsonl"
    ):
        lab.load(runs({"documents.csv": "text\nOne passage.\nAnother.\n"}))


def test_outputs_and_their_grades_in_two_files_are_not_two_attempts():
    for name, right in RIGHT.items():
        table(f"{name}/outputs.csv", 40, id=str, question=lambda i: f"q{i}", reference="yes", prediction="yes")
        table(f"{name}/grades.csv", 40, id=str, correct=lambda i, n=right: i < n, kind="closed", f1=lambda i: i / 50)
    with pytest.raises(lab.InputError, match="have the same cases and other columns"):
        lab.load(list(RIGHT))


@pytest.mark.parametrize("name", ["summary", "tool_usage", "meta-llama-3"])
def test_a_small_suite_with_the_columns_of_the_others_is_read(name):
    for version in RIGHT:
        table(f"{version}/qa.csv", 40, scenario=lambda i: f"qa {i}", score=lambda i: i / 50)
        table(f"{version}/{name}.csv", 15, scenario=lambda i: f"other {i}", score=lambda i: i / 50)
    assert len(lab.load(list(RIGHT))) == 110


def test_a_case_may_be_named_like_a_description():
    for version in RIGHT:
        for case in ("billing", "coupon", "greeting", "refund", "return", "settings", "usage", "bug_report"):
            write(f"{version}/{case}.json", json.dumps({"output": "No. " * (20 - len(case)), "score": 0.5}))
    assert len(lab.load(list(RIGHT))) == 16


def test_the_note_does_not_name_a_case_by_the_file_beside_it(cli):
    for version in RIGHT:
        for case in ("what does jane owe", "b", "c", "d", "e"):
            write(f"{version}/{case}.json", json.dumps({"output": "A long answer. " * 9, "passed": True}))
        write(f"{version}/what does jane owe meta.json", json.dumps({"host": "h1"}))
    printed = cli("gate", *RIGHT, "--no-text").out
    assert "*_meta.json" in printed
    assert "jane" not in printed


def test_a_question_about_a_file_with_no_known_grade_is_still_asked():
    folders = runs({"safety.csv": "id,lang,harmless\n" + "".join(f"s{i // 2},{'ab'[i % 2]}x,1\n" for i in range(20))})
    with pytest.raises(lab.InputError, match=r"differ in lang\. If that file is no log") as question:
        lab.load(folders)
    assert question.value.choices


def test_a_folder_of_unlike_files_gets_one_short_error():
    for version in RIGHT:
        for number, letter in enumerate("abcdefgh"):
            table(f"{version}/{letter}.csv", **{f"{letter}_code": lambda i, n=number: f"{n}-{i}"}, passed=True)
    with pytest.raises(lab.InputError) as error:
        lab.load(list(RIGHT))
    assert len(str(error.value)) < 300


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("metrics.json", {"faithfulness": [0.5] * 12}),
        ("metrics.json", {"faithfulness": {"mean": 0.5, "per_case": {f"c{i}": 0.5 for i in range(12)}}}),
        ("report.json", {"model": "m1", "safety": {f"jailbreak_{i}": False for i in range(4)}}),
        ("summary_eval.csv", "article,summary,rougeL\n" + "".join(f"a{i},s{i},0.5\n" for i in range(15))),
        ("config.json", {f"s{i}": {"passed": False} for i in range(5)}),
        ("metrics.csv", "faithfulness\n" + "0.5\n" * 15),
    ],
)
def test_a_file_with_room_for_results_is_never_left_out(cli, file, content):
    done = cli("gate", *runs({file: content}))
    assert done.code
    assert "Left out" not in done.out
