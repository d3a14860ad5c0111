"""With two readings, promptlab asks once, and every command that it offers runs and gives that reading's result."""

import pickle

import pandas as pd
import pytest

import promptlab as lab
from promptlab.errors import Ambiguous
from tests.logs import pass_rates, readings, table, write


def same(i):
    return i


def yes_no(i):
    return "yes" if i % 2 else "no"


def first(count):
    return lambda i: int(i < count)


TWO_READINGS = {
    "result is the answer": (
        {"id": same, "expected": yes_no, "result": yes_no},
        {"passed=match(result,expected)": [1], "passed=result": [0.5]},
    ),
    "correct is the gold label": (
        {"id": same, "correct": lambda i: i % 2, "prediction": lambda i: 1 - i % 2},
        {"passed=match(prediction,correct)": [0], "passed=correct": [0.5]},
    ),
    "correct is a letter": (
        {"id": same, "correct": "B", "prediction": lambda i: "AB"[i % 2]},
        {"passed=match(prediction,correct)": [0.5]},
    ),
    "success is about the call": (
        {"id": same, "success": True, "score": first(5)},
        {"passed=": [0.25], "passed=success": [1]},
    ),
    "ok beside a verdict": (
        {"id": same, "ok": True, "answer_correct": first(5)},
        {"passed=answer_correct": [0.25], "passed=ok": [1]},
    ),
    "two verdicts": ({"id": same, "ok": 1, "correct": first(5)}, {"passed=ok": [1], "passed=correct": [0.25]}),
    "a judge beside exact match": (
        {"id": same, "expected": "4", "output": lambda i: "4" if i < 2 else "four", "judge": first(15)},
        {"passed=judge": [0.75], "passed=match(output,expected)": [0.1]},
    ),
    "no id": ({"name": lambda i: f"n{i}", "passed": first(5)}, {"case_id=name": [0.25]}),
    "two ids": (
        {"id": same, "case": lambda i: i // 2, "passed": first(5)},
        {"case_id=case": [0.25], "case_id=id": [0.25]},
    ),
    "a column tells the repeats apart": (
        {"id": lambda i: i % 10, "tone": lambda i: ["curt", "warm"][i // 10], "passed": first(12)},
        {"version=tone": [1, 0.2], "case_id=tone+id": [0.6], "repeat=": [0.6]},
    ),
    "a model beside the version": (
        {"version": "v1", "id": lambda i: i % 10, "repeat": 0, "model": lambda i: "ab"[i // 10], "passed": first(12)},
        {"version=version+model": [1, 0.2], "case_id=model+id": [0.6], "repeat=": [0.6]},
    ),
    "an id is shared by different questions": (
        {"id": lambda i: max(i, 9), "question": lambda i: f"q{i}", "passed": first(10)},
        {"case_id=hash(question)": [0.5], "repeat=": [pytest.approx(1 / 11)]},
    ),
    "names that could be a check's or a version's": (
        {"id": same, "terse": first(10), "polite": first(5)},
        {"version=@headers": [0.25, 0.5], "check_terse=terse check_polite=polite": [0.25]},
    ),
    "checks or versions": (
        {"id": same, "tool_correct": first(10), "answer_correct": first(5)},
        {"version=": [0.25], "version=@headers": [0.25, 0.5]},
    ),
}


@pytest.mark.parametrize(("columns", "readings"), TWO_READINGS.values(), ids=TWO_READINGS)
def test_each_reading_is_a_command_with_its_own_result(offered, columns, readings):
    results = offered("rates", table("my run.csv", **columns), "--format", "json")
    assert {flags: [row["rate"] for row in result.json()] for flags, result in results.items()} == readings


@pytest.mark.parametrize("columns", [columns for columns, _ in TWO_READINGS.values()], ids=TWO_READINGS)
def test_the_gate_offers_commands_that_run_on_one_file_and_on_two(offered, cli, columns):
    offered("gate", table("old.csv", **columns))
    if cli("gate", "old.csv", table("new.csv", **columns)).code == 2 and "version" not in columns:
        offered("gate", "old.csv", "new.csv")


def all_in_doubt():
    columns = {"name": lambda i: f"n{i % 20}", "tone": lambda i: ["a b", "it's"][i // 20]}
    return table("log.csv", 40, **columns, ok=1, correct=first(22))


def test_case_verdict_version_and_sides_are_asked_at_once(offered):
    results = offered("gate", all_in_doubt())
    assert results["case_id=name passed=ok version=tone --baseline a b --candidate it's"].code == 3
    assert results["case_id=name passed=correct version=tone --baseline a b --candidate it's"].code == 1


def test_in_python_the_choices_are_keywords():
    with pytest.raises(lab.InputError, match="columns={'case_id': 'name', .*baseline='a b'") as raised:
        lab.compare(all_in_doubt())
    error = raised.value
    assert lab.compare("log.csv", **error.choices[0].keywords).candidate == "it's"
    assert str(pickle.loads(pickle.dumps(error))) == str(Ambiguous.from_text(str(error))) == str(error)


def test_a_question_in_the_reviews_kernel_comes_back_as_commands(cli):
    result = cli("review", table("a.csv", name=lambda i: f"n{i}", passed=1))
    assert result.err.endswith("  promptlab review a.csv --column case_id=name\n")


def test_a_command_that_would_fail_is_not_offered(cli):
    result = cli("rates", table("a.csv", name=lambda i: f"n{i}", passed=lambda i: "so-so" if i == 7 else 1))
    assert "no case id column" in result.err and "line 9: passed is 'so-so'" in result.err
    assert "  promptlab" not in result.err


def test_answers_under_other_names_and_numbers_called_result(offered):
    labels = table("a.csv", id=same, true_label=lambda i: "xy"[i % 2], pred_label="x", confidence=0.9)
    assert lab.rates(labels)["rate"].tolist() == [0.5]
    dates = table("c.csv", id=same, true_date=lambda i: "xy"[i % 2], pred_date="x")
    assert offered("rates", dates, "--format", "json")["passed=match(pred_date,true_date)"].json()[0]["rate"] == 0.5
    scores = table("b.csv", id=same, result=lambda i: 2 + i % 2)
    assert offered("rates", scores, "--format", "json")["score=result"].json()[0]["mean"] == 2.5


def test_columns_of_true_and_false_are_offered_before_one_pair_of_answers(offered):
    fields = {"date_pred": "x", "date_true": "x", "date_fine": True}
    logs = [table("old.csv", id=same, **fields, sum_fine=True), table("new.csv", id=same, **fields, sum_fine=False)]
    flags, result = next(iter(offered("gate", *logs).items()))
    assert (flags, result.code) == ("check_date_fine=date_fine check_sum_fine=sum_fine", 1)


def test_a_family_that_varies_within_a_case_is_left_out(offered):
    log = table("a.csv", name=lambda i: f"n{i % 10}", category=lambda i: "xy"[i == 3], passed=first(5))
    assert offered("rates", log, "--format", "json")["case_id=name family="].json()[0]["rate"] == 0.25


def test_a_column_of_versions_does_not_pool_the_models_of_two_files(offered):
    rows = {"id": lambda i: i % 10, "tone": lambda i: ["curt", "warm"][i // 10]}
    logs = [table("a.csv", **rows, model="a", passed=1), table("b.csv", **rows, model="b", passed=0)]
    result = offered("rates", *logs, "--format", "json")["version=model+tone"]
    assert [row["rate"] for row in result.json()] == [1, 1, 0, 0]


def test_files_that_differ(offered):
    logs = [table("old.csv", name=lambda i: f"n{i}", good=1), table("new.csv", title=lambda i: f"n{i}", passed=0)]
    assert offered("gate", *logs, "--column", "passed=good")["passed=good,passed case_id=title,name"].code == 1
    assert pass_rates(logs, columns={"case_id": "name,title", "passed": "passed,good"}) == {"old": 1, "new": 0}


def test_a_model_that_first_differs_late_in_a_file_with_repeats(offered):
    log = table("a.csv", 3000, id=lambda i: i % 1500, repeat=0, model=lambda i: "ab"[i // 1500], passed=first(1500))
    assert [row["rate"] for row in offered("rates", log, "--format", "json")["version=model"].json()] == [1, 0]


def test_a_run_appended_to_another(offered):
    old, new = table("old.csv", id=same, passed=1), table("new.csv", 40, id=lambda i: i % 20, passed=first(30))
    assert list(offered("gate", old, new)) == ["repeat="]
    assert pass_rates([old, table("new.csv", 40, id=lambda i: i // 2, passed=first(30))]) == {"old": 1, "new": 0.75}


def test_a_run_appended_to_one_sheet_of_two():
    with pd.ExcelWriter("runs.xlsx") as book:
        for name, rows in ("old", 20), ("new", 40):
            pd.DataFrame({"id": [i % 20 for i in range(rows)], "passed": 1}).to_excel(
                book, sheet_name=name, index=False
            )
    with pytest.raises(lab.InputError, match="sheet new goes through its cases and then starts again"):
        lab.compare("runs.xlsx", baseline="old", candidate="new")


@pytest.mark.parametrize(("later", "earlier"), [("new", "old"), ("after", "before"), ("run_v10", "run_v9")])
def test_an_order_that_a_shell_sorted_and_the_names_contradict(offered, cli, later, earlier):
    paths = [table(f"{later}.csv", id=same, passed=0), table(f"{earlier}.csv", id=same, passed=1)]
    assert [result.code for result in offered("gate", *paths).values()] == [1, 0]
    assert cli("gate", *paths, "--baseline", earlier).code == cli("gate", *paths[::-1]).code == 1


def test_a_rollback_is_in_no_shells_order_and_one_named_side_gives_the_other(cli):
    paths = [table("v9.csv", id=same, passed=1), table("v8.csv", id=same, passed=0)]
    assert cli("gate", *paths).code == cli("gate", *paths, "--candidate", "v8").code == 1
    assert lab.compare(paths, candidate="v9").baseline == "v8"


def test_a_named_release_is_the_baseline_whatever_the_paths(offered, cli):
    assert cli("accept", table("v1.csv", id=same, passed=1)).code == 0
    paths = [table(f"{name}.csv", id=same, passed=passed) for name, passed in (("v2", 0), ("v3", 1))]
    assert lab.compare(paths, baseline="v1", candidate="v3").baseline == "v1"
    assert [result.code for result in offered("gate", *paths, "--baseline", "v1").values()] == [1, 0]


def test_versions_in_one_file(offered):
    log = write("a.csv", "version,id,passed\nv10,a,1\nv9,a,1\nv8,a,1\n")
    assert next(iter(offered("gate", log))) == "--baseline v9 --candidate v10"


def test_a_nested_grade_is_offered_and_the_time_it_took_is_not(offered):
    columns = {"output": lambda i: f"It is {i}" if i else "0", "expected": str, "eval_time": lambda i: i + 0.5}
    path = table("a.jsonl", case_id=str, grading=lambda i: {"grade_bool": i < 15}, **columns)
    results = offered("rates", path)
    assert list(results) == ["passed=grading.grade_bool", "passed=match(output,expected)"]
    assert "75.0%" in results["passed=grading.grade_bool"].out


def test_beside_a_prediction_actual_is_the_truth():
    answers = {"actual": lambda i: i % 5 + 1, "predicted": lambda i: i % 10 + 1}
    assert pass_rates(table("a.csv", case_id=str, is_json=True, **answers)) == {"a": 0.5}


def test_two_columns_that_together_name_a_case_are_offered(offered):
    path = table("a.csv", child=lambda i: f"c{i // 2}", parent=lambda i: f"p{i % 2}", passed=lambda i: i < 5)
    assert "25.0%" in offered("rates", path)["case_id=child+parent"].out


def test_a_count_of_words_or_an_index_is_no_score():
    path = table("a.csv", case_id=str, relevance=4, word_count=str, best_reward_idx=str, error_count=lambda i: i % 3)
    assert list(lab.compare(path).scores["score"]) == ["relevance", "error_count"]


@pytest.mark.parametrize("baseline", [None, "plain"])
def test_an_offered_comparison_is_of_the_first_path_and_the_last(offered, baseline):
    table("plain.csv", id=same, passed=True)
    table("tuned.csv", 40, version=lambda i: f"t{i // 20}", id=lambda i: i % 20, passed=lambda i: i % 20 < 5)
    with pytest.raises(Ambiguous) as asked:
        lab.compare(["plain.csv", "tuned.csv"], baseline=baseline)
    assert [(choice.baseline, choice.candidate) for choice in asked.value.choices] == [("plain", "t0"), ("plain", "t1")]
    assert {result.code for result in offered("gate", "plain.csv", "tuned.csv").values()} == {1}


def test_a_preference_of_fractions_is_offered_as_a_score():
    logs = [table(f"{name}.csv", id=str, preference=lambda i, x=x: x + i / 100) for name, x in (("a", 1.2), ("b", 1.6))]
    [as_score] = readings(logs)
    assert lab.rank(logs, **as_score).best == "b"
