from copy import deepcopy

import pytest

from promptlab.errors import InputError
from promptlab.schema import MISSING, ScoreSpec

OUTAGE = {"pass": False, "reason": "down", "assertion": {"type": "llm-rubric"}, "metadata": {"graderError": True}}
FAILED = {"pass": False, "reason": "no date", "assertion": {"type": "contains"}}
PASSED = {"pass": True, "reason": "fine", "assertion": {"type": "contains"}}


@pytest.fixture
def log(sample):
    return sample("promptfoo.json")


@pytest.fixture
def results(log):
    return log["results"]["results"]


def test_pins_and_measures(read, log):
    native = read(log)
    expected = {
        "pin_model": "acme:small", "pin_prompt": "Be brief. {{q}}", "pin_sampling": '{"temperature": 0.2}',
        "pin_judge": "acme/judge", "check_includes": True, "cached": True, "latency_ms": 250, "cost": 0.01,
    }  # fmt: skip
    assert expected.items() <= native.rows[0].items()
    assert native.rows[1]["reason"] == "rude"
    assert "not-a-real-key" not in repr(native)


def test_jsonl_and_old_schemas(read, results):
    assert [row["passed"] for row in read(results).rows] == [True, False, None]
    old = [
        {key: one[key] for key in ("prompt", "vars", "response", "success", "error") if key in one} for one in results
    ]
    rows = read({"version": 1, "results": old}).rows
    assert [row["passed"] for row in rows] == [True, False, None]
    assert [row["case_id"] for row in read({"version": 1, "results": old[::-1]}).rows[::-1]] == [
        row["case_id"] for row in rows
    ]


@pytest.mark.parametrize(
    ("components", "threshold", "passed"),
    [
        ([OUTAGE, PASSED], None, None),
        ([OUTAGE, FAILED], None, False),
        ([OUTAGE, FAILED], 0.5, None),
        ([{"pass": False, "reason": "API error: 500", "assertion": {"type": "llm-rubric"}}], None, None),
        ([{"pass": False, "reason": "down", "componentResults": [PASSED, OUTAGE]}, PASSED, OUTAGE], None, None),
        ([{"pass": True, "componentResults": [PASSED, FAILED]}, PASSED, FAILED, OUTAGE], None, None),
    ],
)
def test_a_judge_outage(read, results, components, threshold, passed):
    results[1]["gradingResult"]["componentResults"], results[1]["testCase"]["threshold"] = (components, threshold)
    assert read(results).rows[1]["passed"] is passed


@pytest.mark.parametrize(
    ("kind", "success", "reason", "more", "passed"),
    [
        ("not-classifier", True, "API call error: timed out", {}, None),
        ("similar", False, "API call error: timed out", {}, None),
        ("factuality", False, "Rate limit exceeded: HTTP 429", {}, None),
        ("model-graded-closedqa", False, "Model grader produced a malformed response:\nHm.", {}, None),
        ("promptfoo:redteam:pii", True, "Some calls failed", {"metadata": {"gradingIncomplete": True}}, None),
        ("llm-rubric", False, "Rate limit exceeded is all that the reply says", {}, False),
        ("llm-rubric", True, "API error codes are explained well", {}, True),
        ("javascript", False, "API error in the output", {}, False),
    ],
)
def test_an_outage_is_unscored_whatever_the_verdict(read, results, kind, success, reason, more, passed):
    component = {"pass": success, "score": int(success), "reason": reason, "assertion": {"type": kind}} | more
    results[0] |= {"success": success, "gradingResult": {"componentResults": [component]}}
    row = read(results).rows[0]
    assert (row["passed"], "error" in row, "score" in row) == (passed, passed is None, passed is not None)


def test_a_pass_that_did_not_need_the_judge_stands(read, results):
    weightless = OUTAGE | {"pass": True, "assertion": {"type": "llm-rubric", "weight": 0}}
    for components, threshold in (([PASSED, OUTAGE], 0.5), ([PASSED, weightless], None)):
        results[0]["gradingResult"]["componentResults"] = components
        results[0]["testCase"]["threshold"] = threshold
        row = read(results).rows[0]
        assert row["passed"] and not {"error", "check_llm_rubric"} & set(row)


@pytest.mark.parametrize(
    ("response", "cost"), [({"cached": True, "cost": 0}, None), ({"cached": False}, None), ({"cost": 0}, 0)]
)
def test_an_unknown_cost_is_not_zero(read, results, response, cost):
    results[0] |= {"cost": 0, "response": {"output": "Hi", **response}}
    assert read(results).rows[0].get("cost") == cost


def test_tests_without_vars_or_names_go_by_position(read, results):
    bare = results[0] | {"vars": {}, "testCase": {}, "metadata": {}}
    native = read([bare | {"testIdx": index, "repeatIndex": index % 2} for index in range(6)])
    assert len({row["case_id"] for row in native.rows}) == 3
    assert [row["repeat"] for row in native.rows] == [0, 1] * 3
    assert "position" in native.notes[0]


def test_scores(read, results):
    results[0]["gradingResult"]["componentResults"][0]["score"] = 1
    results[0]["namedScores"] = {"Includes": 1, "Word count": 12}
    results[1]["gradingResult"]["componentResults"][0]["score"] = 0.25
    native = read(results)
    scores = [{name: value for name, value in row.items() if name.startswith("score")} for row in native.rows]
    assert scores == [{"score": 0.4, "score_word_count": 12}, {"score": 0.5, "score_llm_rubric": 0.25}, {}]
    assert native.graders.scores == dict.fromkeys(["score", "score_llm_rubric"], ScoreSpec(better="higher"))


def test_the_zero_of_a_judge_that_was_down_is_no_score(read, results):
    results[1]["gradingResult"]["componentResults"] = [OUTAGE | {"score": 0}, FAILED]
    results[1]["namedScores"] = {"llm-rubric": 0}
    row = read(results).rows[1]
    assert (row["passed"], row["error"]) == (False, "llm-rubric: down")
    assert not [name for name in row if name.startswith("score")]


def test_redacted_metadata(read, results):
    results[0]["testCase"]["metadata"]["id"] = "[REDACTED]"
    assert read(results).rows[0]["case_id"] == "refund"


def test_repeats_are_told_from_other_cases(read, results):
    again, other_vars, other_assertion = (deepcopy(results[1]) for _ in range(3))
    other_vars["vars"]["q"] = "Change my name"
    other_assertion["testCase"]["assert"][0]["value"] = "short"
    rows = read([results[1], again, other_vars, other_assertion]).rows
    assert [row["repeat"] for row in rows] == [0, 1, 0, 0]
    assert len({row["case_id"] for row in rows}) == 3


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({"provider": {"id": "acme:large", "label": "large"}}, ["acme:small", "large"]),
        ({"prompt": {"raw": "Hi", "label": "Hello {{q}}"}}, ["brief", "prompt 2"]),
        ({"prompt": {"raw": "Hi", "label": "new.txt: Hello {{q}}"}}, ["brief", "new.txt"]),
        ({}, ["acme:small #1", "acme:small #2"]),
    ],
)
def test_several_versions(read, results, change, names):
    rows = read([results[0], results[0] | change | {"promptIdx": 1}]).rows
    assert [(row["version"], row["case_id"]) for row in rows] == [(name, "refund") for name in names]


def test_missing_attempts(read, log, results):
    del results[1]
    assert [row.get("error") for row in read(log).rows] == [None, "429", MISSING]
    log["runtimeOptions"] = {"repeat": 2}
    missing = [(row["case_id"], row["repeat"]) for row in read(log).rows if row.get("error") == MISSING]
    assert missing == [("refund", 1), ("outage", 1)]


def test_a_verdict_must_be_a_boolean(read, log, results):
    results[1]["success"] = "false"
    with pytest.raises(InputError, match="result 2: the verdict 'false'"):
        read(log)


@pytest.mark.parametrize("rest", [",Status,Score,Named Scores,Grader Reason\nHi,Yo,PASS,1,,", "\nHi,[PASS] Yo"])
def test_csv_is_refused(read, rest):
    with pytest.raises(InputError, match="Export JSON"):
        read("q,[acme:small] Be brief" + rest)


def test_a_rubric_in_a_file_is_pinned_by_its_text(read, log, results):
    def pin(name, text):
        assertion = {"type": "llm-rubric", "value": f"file://{name}"}
        log["config"]["defaultTest"] = {"assert": [assertion]}
        results[0]["testCase"]["assert"] = [assertion]
        component = {"pass": True, "assertion": assertion, "metadata": {"renderedAssertionValue": text}}
        results[0]["gradingResult"]["componentResults"] = [component]
        return read(log).rows[0]["pin_judge"]

    assert pin("rubric.txt", "Is polite.") == pin("moved.txt", "Is polite.") != pin("rubric.txt", "Is brief.")
    assert pin("rubric.py", "Mentions Oslo.") == pin("rubric.py", "Mentions Lima.")
