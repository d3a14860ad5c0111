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
        ("training_metrics.json", {"history": [{"step": i, "loss": 1 / (1 + i)} for i in range(30)]}),
    ],
)
def test_what_describes_a_run_is_left_out_and_named(cli, file, content):
    folders = runs({file: content})
    assert pass_rates(folders) == pass_rates(".") == RATES
    assert f"Left out {file.rpartition('/')[2]}, as describing" in " ".join(cli("gate", *folders).out.split())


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
    with pytest.raises(lab.InputError, match=r"also holds documents\.csv.*such as (old|new)/results\.jsonl"):
        lab.load(runs({"documents.csv": "text\nOne passage.\nAnother.\n"}))


def test_outputs_and_their_grades_in_two_files_are_not_two_attempts():
    for name, right in RIGHT.items():
        table(f"{name}/outputs.csv", 40, id=str, question=lambda i: f"q{i}", reference="yes", prediction="yes")
        table(f"{name}/grades.csv", 40, id=str, correct=lambda i, n=right: i < n, kind="closed", f1=lambda i: i / 50)
    with pytest.raises(lab.InputError, match="have the same cases and other columns"):
        lab.load(list(RIGHT))
