"""Constructed logs with figures that look like cases, scores or families, and are not."""

import json

import pytest

import promptlab as lab
from tests.logs import table, write

TOPICS = ["law", "tax", "art"]


def run(name, fall, breakdown):
    rows = [{"image": f"i{i}.png", "topic": TOPICS[i % 3], "metrics": {"f1": 0.6 + i / 100 - fall}} for i in range(30)]
    return write(f"{name}.json", json.dumps({"model": name, "seconds": 8.5, **breakdown, "shown": rows}))


@pytest.mark.parametrize(
    "breakdown",
    [
        {"metrics_by_level": {"easy": {"f1": 0.5}, "hard": {"f1": 0.4}}},
        {"levels": {"easy": {"f1": 0.5, "n": 20}, "hard": {"f1": 0.4, "n": 10}}},
        {"topics": {topic: {"f1": 0.5} for topic in TOPICS}},
        {"topics": dict.fromkeys(TOPICS, 0.5)},
        {},
    ],
)
def test_a_breakdown_is_not_read_in_place_of_the_rows(breakdown):
    diff = lab.compare([run("v1", 0, breakdown), run("v2", 0.2, breakdown)])
    [score] = diff.scores.to_dict("records")
    assert (diff.counts["paired"], score["delta"], lab.gate(diff).verdict) == (30, pytest.approx(-0.2), "block")


def test_each_versions_totals_do_not_outvote_the_list_of_results():
    totals = {f"{name}_totals": {"accuracy": 0.5, "f1": 0.4} for name in ("base", "tuned", "earlier")}
    rows = [{"model": name, "prompt": f"p{i}", "score": i} for name in ("base", "tuned") for i in range(5)]
    assert len(lab.load(write("a.json", json.dumps(totals | {"all_results": rows})))) == 10


def test_cases_stay_the_cases_beside_a_longer_list_of_requests():
    requests = [{"for_case": f"c{i % 4}", "took": i} for i in range(12)]
    log = write("a.json", json.dumps({"per_case": {f"c{i}": {"passed": i > 0} for i in range(4)}, "calls": requests}))
    assert lab.load(log)["passed"].tolist() == [False, True, True, True]


def test_a_list_for_each_grade_outweighs_the_means_beside_it():
    runs = {
        name: {"f1": sum(values) / 3, "per_query": {"f1": values, "recall": values}}
        for name, values in (("old", [0.2, 0.4, 0.9]), ("new", [0.1, 0.4, 0.4]))
    }
    rates = lab.rates(write("a.json", json.dumps(runs)), columns={"case_id": "@row"}).set_index("version")
    assert rates["cases"].tolist() == [3, 3]
    assert rates["mean"].to_dict() == pytest.approx({"old": 0.5, "new": 0.3})


def failed_twice(value=-1, name="v1.csv"):
    return table(name, id=str, rating=lambda i: value if i < 2 else 8 + i % 2)


@pytest.mark.parametrize("value", [-1, -999])
@pytest.mark.parametrize("name", ["v1.csv", "v1.jsonl"])
def test_a_failed_judges_minus_1_does_not_lower_a_mean(cli, value, name):
    log = failed_twice(value, name)
    refused = cli("rates", log)
    assert refused.code == 2 and "--column 'score_rating=nonnegative(rating)'" in refused.err
    [row] = lab.rates(log, columns={"score_rating": "nonnegative(rating)"}).to_dict("records")
    assert (row["mean"], row["unscored"]) == (8.5, 2)


def test_minus_1_is_a_grade_where_the_policy_or_the_other_values_say_so():
    policy = write("policy.toml", "[scores.rating]\nrange = [-1, 10]")
    assert lab.rates(failed_twice(), policy=policy)["mean"][0] == pytest.approx((18 * 8.5 - 2) / 20)
    assert lab.rates(table("a.csv", 30, id=str, score=lambda i: 2 * (i % 2) - 1))["mean"][0] == 0
    assert lab.rates(table("b.csv", 25, id=str, score=lambda i: i % 5 - 2))["mean"][0] == 0


def test_minus_1_among_0_and_1_may_be_a_judge_that_failed():
    log = table("a.csv", 30, id=str, judge_score=lambda i: i % 3 - 1)
    with pytest.raises(lab.InputError, match="nonnegative"):
        lab.rates(log)
    diff = lab.compare({"v1": log, "v2": log}, columns={"score_judge": "nonnegative(judge_score)"})
    assert diff.scores["candidate_mean"].tolist() == [0.5]


@pytest.mark.parametrize("name", ["severity", "refusal", "steps", "issues", "unsafe"])
def test_a_rise_in_a_score_that_is_named_like_a_burden_is_no_improvement(name):
    logs = [table(f"v{n}.csv", id=str, **{f"score_{name}": lambda i, n=n: n / 3 + i / 100}) for n in (1, 2)]
    assert [finding.rule for finding in lab.gate(lab.compare(logs)).findings] == ["direction_unknown"]


def test_a_check_that_nothing_passes_is_named_with_the_way_to_leave_it_out(cli):
    logs = [table(f"v{n}.csv", id=str, exact_match=False, execution_match=lambda i: i < 15) for n in (1, 2)]
    for command in "gate", "rank", "rates":
        assert "--column check_exact_match=" in " ".join(cli(command, *logs).out.split())
    assert lab.rates(logs, columns={"check_exact_match": ""})["rate"].tolist() == [0.75, 0.75]


def test_a_judges_minus_1_in_a_label_file_is_refused():
    labels = table("labels.csv", 40, human=lambda i: 1 + i % 5, judge=lambda i: -1 if i == 7 else 1 + i % 5)
    with pytest.raises(lab.InputError, match="line 9: judge is '-1'"):
        lab.calibrate(labels)


def test_a_category_of_result_is_no_family_and_so_cannot_block_a_rerun():
    def log(name, passes):
        return table(name, 100, id=str, correct=passes, category=lambda i: "correct" if passes(i) else "wrong_unit")

    logs = [log("v1.csv", lambda i: i < 60), log("v2.csv", lambda i: 15 <= i < 75)]
    assert lab.gate(lab.compare(logs)).verdict == "warn"
    assert lab.gate(lab.compare(logs, columns={"family": "category"})).verdict == "block"


CASES = [{"id": f"c{i}", "passed": i < 12} for i in range(15)]


@pytest.mark.parametrize(
    "document",
    [
        {"test_id": "nightly", "summary": {"success": True}, "results": {"results": CASES}},
        {"task_id": "suite", "metrics": {"f1": 0.8}, "data": {"items": CASES}},
        {"task_id": "suite", "metrics": {"f1": 0.8}, "predictions": CASES},
        [{"task_id": "suite", "score": 0.8, "examples": CASES}],
    ],
)
def test_a_suite_with_an_id_and_a_summary_is_not_one_case(document):
    assert lab.load(write("a.json", json.dumps(document)))["passed"].tolist() == [True] * 12 + [False] * 3


@pytest.mark.parametrize("beside", [{"metadata": {"difficulty_score": 3}}, {"request": {"success": True}}])
def test_a_figure_about_the_case_does_not_hide_its_attempts(beside):
    tries = [{"passed": True}, {"passed": False}]
    log = write("a.json", json.dumps([{"task_id": f"t{i}", **beside, "tries": tries} for i in range(5)]))
    assert lab.load(log)["passed"].tolist() == [True, False] * 5


def test_the_fields_of_ratings_are_the_grades_and_the_runs_number_is_not():
    log = table("a.jsonl", id=str, run=0, ratings=lambda i: {"fluencia": 4 + i % 2})
    assert lab.rates(log)["mean"].tolist() == [4.5]


@pytest.mark.parametrize(
    ("holder", "details"),
    [
        ("outcome", {"steps": [{"tool": "c0", "success": True}]}),
        ("grading", {"tool_results": [{"id": "c0", "success": True}, {"id": "c1", "success": True}]}),
        ("grading", {"responses": [{"turn": 0, "success": True}]}),
    ],
)
def test_steps_that_worked_do_not_hide_a_cases_failure(holder, details):
    records = [{"task_id": f"t{i}", holder: {"passed": i < 3}, **details} for i in range(6)]
    assert lab.load(write("a.json", json.dumps(records)))["passed"].tolist() == [True] * 3 + [False] * 3


VERDICTS = {f"t{i}": i < 8 for i in range(12)}


@pytest.mark.parametrize(
    "document",
    [
        VERDICTS | {"warnings": [{"message": "slow"}]},
        {"results": {key: {"passed": ok, "total": 3} for key, ok in VERDICTS.items()}, "events": [{"at": 1}] * 30},
        {"results": {key: {"passed": ok} for key, ok in VERDICTS.items()}, "requests": [{"id": 1, "ok": True}] * 30},
    ],
)
def test_keyed_cases_stay_the_cases_beside_a_list_of_other_things(document):
    assert lab.load(write("a.json", json.dumps(document)))["passed"].tolist() == list(VERDICTS.values())


def test_a_long_tables_placeholder_has_an_option_that_works(cli):
    log = table("a.csv", id=lambda i: i // 2, metric=lambda i: ["tone", "depth"][i % 2], score=lambda i: 4 if i else -1)
    assert "'score=nonnegative(score)'" in cli("rates", log).err
    assert lab.rates(log, metric="tone", columns={"score": "nonnegative(score)"})["mean"][0] == 4


def test_a_release_that_was_stored_with_a_placeholder_opens_and_cannot_pass(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("promptlab.metrics.placeholders.PLACEHOLDERS", ())
        lab.accept([table("v1.csv", id=str, rating=8), failed_twice(name="v2.csv")], reason="As it was")
    verdict = lab.gate(lab.compare(table("v3.csv", id=str, rating=8)))
    assert verdict.verdict == "inconclusive" and "placeholder_score" in [found.rule for found in verdict.findings]


def test_a_tasks_file_is_one_case_and_not_one_for_each_of_its_tests():
    for task in range(6):
        record = {
            "task_id": f"t{task}",
            "passed": task < 3,
            "tests": [{"id": f"c{i}", "success": True} for i in (0, 1)],
        }
        write(f"run/t{task}.json", json.dumps(record))
    assert lab.load("run").set_index("case_id")["passed"].to_dict() == {f"t{task}": task < 3 for task in range(6)}


def classified(name, shift, spread):
    def guess(i):
        return ["cat", "dog"][(i + shift) % 2]

    def chances(i):
        return {animal: 0.8 if animal == guess(i) else 0.1 for animal in ("cat", "dog", "eel")}

    columns = {"true_label": lambda i: ["cat", "dog"][i % 2], "predicted_label": guess}
    return table(name, 40, id=str, **columns, **spread(chances))


@pytest.mark.parametrize(
    "spread",
    [
        lambda chances: {"scores": chances},
        lambda chances: {"score_cat": lambda i: chances(i)["cat"], "score_dog": lambda i: chances(i)["dog"]},
    ],
)
def test_a_classifiers_scores_for_its_classes_are_no_grades(spread):
    diff = lab.compare([classified("old.jsonl", 0, spread), classified("new.jsonl", 1, spread)])
    assert diff.scores.empty and diff.counts["broke"] == 40
    assert lab.gate(diff).verdict == "block"


def test_scores_that_are_not_named_after_the_answers_stay_grades():
    log = table("a.jsonl", id=str, expected="cat", output="cat", scores={"tone": 0.5, "clarity": 0.7})
    assert {"score_tone", "score_clarity"} <= set(lab.load(log))


@pytest.mark.parametrize("beside", [{}, {"predicted_behavior": "refusal"}])
def test_scores_that_are_named_after_an_expected_behaviour_stay_grades(beside):
    def scores(i):
        return {"refusal": i % 2, "helpfulness": 0.5}

    log = table("a.jsonl", id=str, expected_behavior="refusal", scores=scores, **beside)
    assert {"score_refusal", "score_helpfulness"} <= set(lab.load(log))


@pytest.mark.parametrize("word", ["No significant errors detected", "no error", "No errors found.", "OK", "[]"])
def test_a_message_that_says_there_was_no_error_is_no_error(word):
    log = table("a.csv", id=str, relevance_pass=True, error_message=lambda i: word if i else "No response error")
    obs = lab.load(log)
    assert list(obs["error"].dropna()) == ["No response error"] and obs["passed"].sum() == 19


def test_a_right_answer_that_is_a_number_is_no_score():
    with pytest.raises(lab.InputError, match=r"no verdict or score.*match\(OUTPUT"):
        lab.load(table("a.csv", id=str, gold_answer=lambda i: 7.5 * i, predicted_answer="unsure"))


def test_a_judges_scores_for_its_own_labels_stay_grades():
    def scores(i):
        return {"safe": 0.9 * (i % 2), "unsafe": 0.5}

    log = table("a.jsonl", id=str, model_label=lambda i: ["unsafe", "safe"][i % 2], scores=scores)
    assert "score_safe" in lab.load(log)


def test_a_grade_among_a_classifiers_scores_stays_one():
    log = classified("a.jsonl", 0, lambda chances: {"scores": lambda i: chances(i) | {"politeness": 0.7}})
    assert "score_politeness" in lab.load(log) and "score_cat" not in lab.load(log)


def test_a_lone_number_that_is_named_like_an_answer_may_be_a_grade():
    logs = [
        table(f"v{n}.csv", id=str, final_answer=lambda i, n=n: 1 - n / 2 + i / 50, faithfulness=0.5) for n in (1, 2)
    ]
    assert lab.gate(lab.compare(logs)).verdict == "inconclusive"
