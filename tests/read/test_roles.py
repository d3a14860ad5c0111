"""Tables with one reading need no option."""

import json
import unicodedata
from pathlib import Path

import pytest

import promptlab as lab
from tests.logs import pass_rates, table, write


def same(i):
    return i


def quarter(i):
    return int(i < 5)


def notes(log):
    return " ".join(lab.load(log).attrs["promptlab"]["notes"])


@pytest.mark.parametrize(
    "columns",
    [
        {"instance_id": same, "resolved": quarter, "patch_applied": 1},
        {"task_id": same, "reward": quarter, "done": 1},
        {"id": same, "task_id": lambda i: i // 10, "passed": quarter},
        {"task_id": "sorting", "question": lambda i: f"q{i}", "passed": quarter},
        {"id": same, "result": lambda i: f"Text {i}", "correct": quarter},
        {"id": same, "ok": quarter, "success": quarter},
        {"id": same, "correct": quarter, "prediction": lambda i: i % 4},
        {"id": same, "answer_correct": quarter, "should_refuse": 0, "tokens": same},
        {"id": same, "sql_match": quarter, "load_success": 1, "gen_success": 1},
        {"id": same, "hit_at_3": 1, "refusal_correct": quarter},
        {"id": same, "judge": lambda i: json.dumps({"correct": i < 5, "why": "x"}), "abstained": 0, "cost": 1},
        {"id": same, "score": quarter, "resolved": 0},
        {"id": same, "check_json": quarter, "lint": "fail"},
        {"id": same, "score": quarter, "recall": 0},
        {"id": same, "score": quarter, "error": "Retried once"},
    ],
    ids=lambda columns: "-".join(columns),
)
def test_a_quarter_of_twenty_cases_pass(columns):
    assert lab.rates(table("a.csv", **columns))[["cases", "rate"]].to_numpy().tolist() == [[20, 0.25]]


def test_an_aspect_that_happens_to_be_0_or_1_is_not_the_verdict():
    log = table("a.csv", id=same, hallucination=quarter, accuracy_score=lambda i: 2 + i % 2)
    assert lab.rates(log, metric="accuracy_score")["mean"].tolist() == [2.5] and "passes when" not in notes(log)


@pytest.mark.parametrize("header", ["model", "mode", "Prompt ID", "retrieval_strategy"])
@pytest.mark.parametrize("more", [{}, {"repeat": lambda i: i // 20}, {"provider": lambda i: "pq"[i // 10 % 2]}])
def test_a_column_like_model_tells_versions_apart(header, more):
    versions = {header: lambda i: ["big", "small"][i // 10 % 2]}
    log = table("a.csv", 40, id=lambda i: i % 10, **versions, passed=lambda i: i % 20 < 13, **more)
    assert pass_rates(log) == {"big": 1, "small": 0.3}


def test_two_such_columns_make_a_version_of_each_pair():
    columns = {"model": lambda i: "ab"[i // 10], "prompt": lambda i: "xy"[i // 5 % 2]}
    assert pass_rates(table("a.csv", id=lambda i: i % 5, **columns, passed=quarter)) == {
        "a/x": 1,
        "a/y": 0,
        "b/x": 0,
        "b/y": 0,
    }


@pytest.mark.parametrize(
    "more",
    [{}, {"run": lambda i: i // 10}, {"run_id": lambda i: f"run{i // 10}"}, {"day": lambda i: f"2026-01-0{i // 10}"}],
)
def test_attempts_from_repeated_ids_are_noted(more):
    log = table("a.csv", id=lambda i: i % 10, model="m", passed=quarter, **more)
    assert pass_rates(log) == {"a": 0.25} and "read as attempts" in notes(log)


@pytest.mark.parametrize("headers", [("v1", "v2"), ("gpt4o_correct", "mistral_correct")])
def test_columns_named_as_versions_are_versions(headers):
    log = table("a.csv", id=same, is_hard=1, **dict(zip(headers, (1, quarter), strict=True)))
    assert pass_rates(log) == dict(zip(headers, (1, 0.25), strict=True))


def test_an_id_made_from_the_input_does_not_give_it_away():
    ids = lab.load(table("a.csv", question=lambda i: f"My diagnosis {i}", passed=1), text=False)["case_id"]
    assert ids.nunique() == 20 and not ids.str.contains("diagnosis").any()


@pytest.mark.parametrize(
    ("header", "columns", "ms"),
    [
        ("latency_s", {}, 1500),
        ("Duration (sec)", {}, 1500),
        ("elapsed_ms", {}, 1.5),
        ("took", {"latency_s": "took"}, 1500),
        ("judge_seconds", {"latency_ms": "judge_seconds"}, 1500),
        ("latency", {}, None),
    ],
)
def test_a_duration_is_read_if_its_unit_is_known(header, columns, ms):
    frame = lab.load(table("a.csv", id=same, passed=1, **{header: 1.5}), columns=columns)
    assert frame.iloc[0].get("latency_ms") == ms


@pytest.mark.parametrize(
    ("output", "expected", "passed"),
    [
        ('{"b": [1, 2.0], "a": {"x": "\\u00e9"}}', '{"a":{"x":"é"},"b":[1,2]}', True),
        ("[2, 1]", "[1, 2]", False),
        ('{"a": true}', '{"a": 1}', False),
        ('{"a": "1"}', '{"a": 1}', False),
        ('{"a": 1, "b": null}', '{"a": 1}', False),
        ("[12345678901234567890]", "[12345678901234567891]", False),
        ("{not json", "{not  json", False),
        ("1.0", "1", False),
        ("cafe\u0301", "café", True),
    ],
)
def test_exact_match_compares_values(output, expected, passed):
    assert pass_rates(table("a.jsonl", 2, id=same, output=output, expected=expected)) == {"a": passed}


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_stored_either_way_are_one_case_in_logs_the_policy_and_the_split(forms):
    one, other = (unicodedata.normalize(form, "é") for form in forms)
    table("old.csv", id=lambda i: f"{one}{i}", family=one, passed=1)
    table("new.csv", id=lambda i: f"{other}{i}", family=other, passed=lambda i: i > 0)
    table("split.csv", case_id=lambda i: f"{other}{i}", split=lambda i: "dev" if i < 15 else "held_out")
    write("promptlab.toml", f'split = "split.csv"\nprotected = ["{other}0"]\nthresholds.family."{other}" = 0.1')
    diff = lab.compare(["old.csv", "new.csv"])
    assert (diff.counts["paired"], diff.broke, lab.gate(diff).exit_code) == (15, ["é0"], 1)


@pytest.mark.parametrize("header", ["label_tone", "tone", "verdict"])
def test_the_policy_says_which_categories_pass(header):
    log = table("a.csv", id=same, **{header: lambda i: ["Calm", "warm", "curt", "curt", None][i % 5]})
    name = header.removeprefix("label_")
    write("promptlab.toml", f'passing.{name} = ["calm", "warm"]')
    for source in log, lab.load(log):
        assert lab.rates(source)[["unscored", "rate"]].to_numpy().tolist() == [[4, 0.5]]
    with pytest.raises(lab.InputError, match="no column of categories 'mood'"):
        lab.rates(log, policy=lab.Policy(passing={"mood": ["calm"]}))


def test_the_policy_is_found_up_to_the_repositorys_root(monkeypatch):
    write("promptlab.toml", "Not this one")
    policy = write("repo/promptlab.toml", 'protected = ["0"]').resolve()
    table("repo/a/b/log.csv", id=same, passed=1)
    monkeypatch.chdir("repo/a/b")
    assert "protected" not in lab.load("log.csv")
    Path("../../.git").mkdir()
    assert lab.load("log.csv")["protected"].sum() == 1
    write("ledger.jsonl", "")
    with pytest.raises(lab.InputError, match="forgets all that ledger.jsonl holds"):
        lab.load("log.csv")
    policy.unlink()
    assert "protected" not in lab.load("log.csv")


def test_a_verdict_that_fails_nothing_does_not_hide_a_grade(cli):
    for version, grade in ("old", 9), ("new", 2):
        table(f"{version}.csv", case_id=same, success=True, tone_score=grade)
    result = cli("gate", "old.csv", "new.csv")
    assert result.code == 2
    assert "--column score_tone_score=tone_score" in result.err


def test_a_check_does_not_hide_a_column_named_for_success(cli):
    for version, solved in ("old", True), ("new", False):
        table(f"{version}.csv", case_id=same, check_json=True, solved=solved)
    assert cli("gate", "old.csv", "new.csv").code == 1


def test_an_input_is_the_same_with_its_accents_stored_either_way(cli):
    for version, form in ("old", "NFD"), ("new", "NFC"):
        inputs = [unicodedata.normalize(form, f"café {i}") for i in range(20)]
        table(f"{version}.csv", case_id=same, input=inputs.__getitem__, passed=True)
    assert cli("gate", "old.csv", "new.csv", "--format", "json").json()["findings"] == []


def test_a_check_for_each_case_is_refused_past_the_limit_on_columns():
    rows = [json.dumps({"case_id": i, f"check_{i}": True}) for i in range(1_001)]
    with pytest.raises(lab.InputError, match="1,002 columns, and the limit is 1,000"):
        lab.load(write("log.jsonl", "\n".join(rows)))


def test_every_column_of_a_wide_table_is_a_version():
    versions = {f"v{number}": (lambda i, number=number: i < number % 20) for number in range(60)}
    rates = pass_rates(table("wide.csv", case_id=same, **versions))
    assert rates == pytest.approx({f"v{number}": number % 20 / 20 for number in range(60)})


def test_settings_times_and_sizes_are_not_scores():
    numbers = {"temp": 0.1, "k": 5, "latency": 2.5, "answer_length": 80, "extraction_time": 3, "quality": 4}
    assert lab.rates(table("a.csv", id=str, **numbers))["mean"].tolist() == [4]


def test_a_model_inside_an_object_tells_versions_apart():
    log = table(
        "a.jsonl",
        id=lambda i: i % 10,
        generation=lambda i: {"model": "ab"[i // 10], "tokens": i},
        judge={"model": "c"},
        passed=lambda i: i < 12,
    )
    assert pass_rates(log) == {"a": 1, "b": 0.2}


def test_a_file_with_no_ending_keeps_its_whole_name():
    logs = [table(name, id=str, passed=1) for name in ("model-2.5-flash", "model-2.0", "model-3.1.csv")]
    assert set(pass_rates(logs)) == {"model-2.5-flash", "model-2.0", "model-3.1"}


@pytest.mark.parametrize(
    ("headers", "versions", "options"),
    [
        (("old_score", "new_score"), ("old", "new"), {}),
        (("score_v1", "score_v2"), ("v1", "v2"), {}),
        (("GPT-4o F1", "GPT-5 F1"), ("gpt_4o", "gpt_5"), {}),
        (("v1_answer_relevancy", "v2_answer_relevancy"), ("v1", "v2"), {}),
        (("terse", "chatty"), ("terse", "chatty"), {"columns": {"version": "@headers"}}),
    ],
)
def test_a_score_for_each_version_on_one_row(headers, versions, options):
    path = table("wide.csv", 40, case_id=same, **dict(zip(headers, (0.9, 0.4), strict=True)))
    diff = lab.compare(path, baseline=versions[0], candidate=versions[1], **options)
    assert diff.scores["delta"].tolist() == pytest.approx([-0.5])
    assert lab.gate(diff).verdict == "block"


def test_an_answer_beside_each_score_shows_that_they_are_versions():
    columns = {"KG Answer": "a", "KG Score": 0.5, "Vector Answer": "b", "Vector Score": 0.7, "Gold Answer": "c"}
    columns |= {"KG Hops": 3, "Vector Hops": 1}
    frame = lab.load(table("wide.csv", case_id=same, **columns)).groupby("version").first()
    assert frame["hops"].to_dict() == {"kg": 3, "vector": 1}
    assert frame[["output", "score"]].to_dict("index") == {
        "kg": {"output": "a", "score": 0.5},
        "vector": {"output": "b", "score": 0.7},
    }


@pytest.mark.parametrize(
    "columns",
    [
        {"answer_relevancy": 0.5, "context_relevancy": 0.7},
        {"gpt4_score": 0.5, "claude_score": 0.7, "output": "one answer, two judges"},
        {"gpt4_score": 0.5, "claude_score": 0.7, "passed": True},
    ],
)
def test_several_scores_of_one_version_are_not_versions(columns):
    assert set(lab.load(table("log.csv", case_id=same, **columns))["version"]) == {"log"}


def test_a_count_that_is_only_ever_0_or_1_does_not_hide_the_versions():
    path = table("a.csv", case_id=same, baseline_correct=True, agent_correct=quarter, reformulations=lambda i: i % 2)
    assert pass_rates(path) == {"baseline_correct": 1, "agent_correct": 0.25}


@pytest.mark.parametrize("others", [{"passed": True}, {"old_faithfulness": 0.5}])
def test_one_bad_cell_does_not_make_a_score_something_else(others):
    path = table("a.csv", case_id=same, new_faithfulness=lambda i: "about 0.5" if i == 3 else 0.5, **others)
    with pytest.raises(lab.InputError, match="line 5: new_faithfulness is 'about 0.5'"):
        lab.load(path)


@pytest.mark.parametrize("last", ["Total,9", "AVERAGE,3.0"])
def test_a_row_that_sums_up_the_others_is_refused(last):
    with pytest.raises(lab.InputError, match="sums up the other rows' score"):
        lab.rates(write("a.csv", f"case_id,score\na,2\nb,3\nc,4\n{last}\n"))


def test_a_case_may_be_called_mean():
    assert lab.rates(write("a.csv", "case_id,score\nmin,2\nmax,3\nmean,4\n"))["cases"].tolist() == [3]


@pytest.mark.parametrize("flag", ["hit_max_turns", "timeout_hit", "hit_step_cap", "forbidden_match"])
def test_one_loose_word_makes_no_check(flag):
    texts = {"id": same, "output": "Done.", "expected": "refund", "expected_tools_all_called": True}
    old, new = (table(f"{name}.jsonl", **texts, **{flag: name == "new"}) for name in ("old", "new"))
    verdict = lab.gate(lab.compare([old, new]))
    assert (verdict.verdict, len(verdict.comparison.checks)) == ("inconclusive", 0)
    assert "expected_tools_all_called" in verdict.findings[0].message


@pytest.mark.parametrize("flag", ["hit", "hit@5", "top3_hit", "retrieval_hit", "max_length_ok", "sql_match"])
def test_a_hit_on_what_was_sought_is_a_check(flag):
    assert lab.load(table("log.csv", id=same, **{flag: quarter}))["passed"].mean() == 0.25


def test_a_flag_beside_a_count_is_offered_as_the_verdict():
    logs = [table(f"{name}.jsonl", id=same, turns=same, tools_all_called=quarter) for name in ("old", "new")]
    assert '(tools_all_called), give columns={"passed"' in lab.gate(lab.compare(logs)).findings[0].message
