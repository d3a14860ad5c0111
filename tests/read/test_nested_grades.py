"""A grade inside an object such as `metrics` counts as it would in a column of its own, whatever lies beside it."""

import shlex

import pytest

import promptlab as lab
from tests.logs import pass_rates, table

BESIDE = pytest.mark.parametrize(
    "beside", [{"passed": True}, {"score": lambda i: i / 50}, {"check_format": True}], ids=["verdict", "score", "check"]
)


def runs(holder, old, new, **beside):
    return [table(f"v{n}.jsonl", 40, id=str, **beside, **{holder: own}) for n, own in ((1, old), (2, new))]


def rules(logs, **options):
    return {finding.rule: finding.level for finding in lab.gate(lab.compare(logs, **options)).findings}


@BESIDE
@pytest.mark.parametrize(
    ("holder", "old", "new", "verdict"),
    [
        ("metrics", {"faithfulness": 0.9}, {"faithfulness": 0.2}, "block"),
        ("checks", {"facts_ok": True}, {"facts_ok": False}, "block"),
        ("checks", {"cites_source": True}, {"cites_source": False}, "inconclusive"),
        ("checks", {"citesSource": True}, {"citesSource": False}, "warn"),
        ("checks", {"privacy": {"redacted": True}}, {"privacy": {"redacted": False}}, "warn"),
        ("judge", lambda i: {"warmth": 0.5 + i / 100}, lambda i: {"warmth": i / 100}, "warn"),
        ("metrics", {"faithfulness": 0.9}, {"faithfulness": 0.9}, "pass"),
        ("metadata", {"rating": 0.9}, {"rating": 0.2}, "pass"),
    ],
)
def test_a_nested_grade_that_falls_does_not_pass_in_silence(beside, holder, old, new, verdict):
    assert lab.gate(lab.compare(runs(holder, old, new, **beside))).verdict == verdict


def test_a_nested_check_has_no_say_in_a_recorded_verdict():
    assert pass_rates(table("a.jsonl", id=str, passed=True, checks=lambda i: {"facts_ok": i < 5})) == {"a": 1}


def test_an_error_in_the_first_cell_does_not_hide_the_fields():
    def judged(score):
        return lambda i: {"faithfulness": score} if i else "timed out"

    assert rules(runs("judge", judged(0.9), judged(0.2), passed=True))["score_worse"] == "block"


def test_a_loaded_frame_gives_the_findings_of_its_files():
    def graded(least):
        return lambda i: dict.fromkeys(["faithfulness", "warmth"], least + i / 100)

    logs = runs("metrics", graded(0.5), graded(0), passed=True)
    found = rules(logs)
    assert found["score_worse"] == "block" and found["unjudged_column"] == "warn"
    assert rules(lab.load(logs), baseline="v1", candidate="v2") == found


def test_to_name_one_field_as_a_score_keeps_the_others():
    logs = runs("metrics", {"f1": 0.9, "extra": 0.5}, {"f1": 0.3, "extra": 0.5})
    assert rules(logs, columns={"score_extra": "metrics.extra"})["score_worse"] == "block"


@pytest.mark.parametrize("key", ["output matches the secret", "Secret"])
def test_a_key_that_is_text_stays_out_of_a_verdict_without_text(cli, key):
    logs = runs("checks", {key: True}, {key: False}, score=0.5)
    result = cli("gate", *logs, "--no-text")
    assert result.out and "secret" not in (result.out + result.err).lower()


def test_the_advice_to_judge_a_flag_keeps_exact_match(cli):
    logs = [
        table(f"v{n}.csv", 40, id=str, prediction=answer, gold="yes", polite=n == 2)
        for n, answer in ((1, "yes"), (2, lambda i: "no" if i % 2 else "yes"))
    ]
    findings = cli("gate", *logs, "--format", "json").json()["findings"]
    [advice] = [finding["message"] for finding in findings if finding["rule"] == "unjudged_column"]
    flags = shlex.split(advice.partition(", give ")[2].partition(". If")[0])
    assert flags == ["--column", "check_polite=polite", "--column", "passed=match(prediction,gold)"]
    assert cli("gate", *logs, *flags).code == 1
    in_python = " ".join(finding.message for finding in lab.gate(lab.compare(logs)).findings)
    assert 'columns={"check_polite": "polite", "passed": "match(prediction,gold)"}.' in in_python
