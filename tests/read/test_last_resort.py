"""Constructed tables in which no header is a usual one for a verdict."""

import pytest

import promptlab as lab
from tests.logs import pass_rates, table


def letter(i):
    return "ABCD"[i % 4]


def guess(i):
    return letter(i if i < 15 else i + 1)


def thought(i):
    return f"Let us think about this one step at a time. The answer is {guess(i)}."


def rates_of(results):
    return {flags: result.json()[0].get("rate") for flags, result in results.items()}


@pytest.mark.parametrize(
    ("output", "expected"),
    [("pred", "gold"), ("extracted_answer", "target"), ("model_answer", "answer"), ("parsed", "correct_option")],
)
def test_the_answer_is_the_column_that_agrees_and_not_the_one_called_response(output, expected):
    log = table("a.csv", id=str, response=thought, **{output: guess, expected: letter})
    assert pass_rates(log) == {"a": 0.75}


@pytest.mark.parametrize("expected", [letter, lambda i: f"A long answer of its own, which is number {i} of twenty."])
def test_exact_match_does_not_grade_prose(expected):
    logs = [table(f"v{n}.csv", id=str, output=thought, expected=expected) for n in (1, 2)]
    assert [finding.rule for finding in lab.gate(lab.compare(logs)).findings] == ["no_verdicts"]
    assert pass_rates(logs, columns={"passed": "match(output,expected)"}) == {"v1": 0, "v2": 0}


def test_a_version_that_wraps_its_answers_in_prose_is_asked_about(offered):
    logs = [table(f"v{n}.csv", id=str, output=own, expected=letter) for n, own in ((1, guess), (2, thought))]
    assert {flags: result.code for flags, result in offered("gate", *logs).items()} == {"passed=": 1, "expected=": 3}


def test_one_match_among_long_answers_does_not_displace_a_score():
    reference = "A long answer of its own, which has more than eight words."
    log = table("a.csv", id=str, response=lambda i: thought(i) if i else reference, reference=reference, f1=0.5)
    assert lab.rates(log)["mean"].tolist() == [0.5]


ONE_FLAG = {
    "a label under any name": ({"stance": letter, "prediction": guess}, "passed=match(prediction,stance)"),
    "a step beside a result": ({"run_success": True, "test_result": lambda i: i < 15}, "passed=test_result"),
    "a judge beside a check": ({"exact_match": lambda i: i < 5, "llm_judge": lambda i: i < 15}, "passed=llm_judge"),
    "tries or a failure": ({"attempt_no": lambda i: i % 3 if i < 15 else "failed"}, "passed=attempt_no!=failed"),
    "kinds of failure": ({"verdict": lambda i: "correct" if i < 15 else f"off_by_{i % 2}"}, "passed=verdict==correct"),
    "each failure's message": ({"result": lambda i: "passed" if i < 15 else f"failed: {i}"}, "passed=result==passed"),
    "success is the call's": ({"success": lambda i: i != 3, "pred": guess, "gt": letter}, "passed=match(pred,gt)"),
    "score is a confidence": ({"score": lambda i: 0.5 + i / 50, "pred": guess, "gt": letter}, "passed=match(pred,gt)"),
    "the right answer is 0 or 1": (
        {"correct_answer": lambda i: i % 2, "pred": lambda i: (i + (i >= 15)) % 2},
        "passed=match(pred,correct_answer)",
    ),
    "a call that seldom fails": ({"ok": lambda i: i != 19, "sql_match": lambda i: i < 15}, "passed=sql_match"),
    "a count of tests": ({"passed": lambda i: 5 - (i >= 15), "all_passed": lambda i: i < 15}, "passed=all_passed"),
    "a label of praise": ({"tag": lambda i: "Consistent" if i < 15 else "Unwanted"}, "passed=tag==Consistent"),
}


@pytest.mark.parametrize(("columns", "flag"), ONE_FLAG.values(), ids=ONE_FLAG)
def test_the_first_command_offered_has_one_flag(offered, columns, flag):
    results = offered("rates", table("a.csv", id=str, **columns), "--format", "json")
    assert next(iter(rates_of(results).items())) == (flag, 0.75)


def test_a_step_that_worked_is_no_pass_and_still_must_not_break():
    logs = [table(f"v{n}.csv", id=str, parse_ok=n == 1, f1=0.5) for n in (1, 2)]
    verdict = lab.gate(lab.compare(logs))
    assert verdict.verdict == "block" and verdict.comparison.overall["candidate_mean"] == 0.5


@pytest.mark.parametrize("header", ["correct", "pass@1", "pass1", "success_rate"])
def test_partial_credit_is_a_score(header):
    logs = [table(f"v{n}.csv", id=str, **{header: lambda i, n=n: (4 - n - i % 2) / 4}) for n in (0, 2)]
    assert lab.gate(lab.compare(logs)).verdict == "block"


def test_a_count_is_no_grade_beside_a_score_and_an_unknown_rating_is():
    log = table("a.csv", id=str, faithfulness=0.5, context_items=lambda i: 20 + i, empathy=lambda i: 60 + i)
    assert list(lab.compare(log).scores["score"]) == ["faithfulness", "empathy"]


def test_a_dictionary_as_python_prints_it():
    log = table("a.csv", id=str, judge=lambda i: repr({"why": "it's so", "detail": {"correct": i < 5}}))
    assert pass_rates(log) == pass_rates(log, columns={"passed": "judge.detail.correct"}) == {"a": 0.25}


def test_a_column_whose_cells_fit_no_role_gets_none():
    misfits = {"attempt": "The first try", "critical": "No errors", "cost": {"in": 1}, "error": lambda i: i + 0.5}
    assert pass_rates(table("a.jsonl", id=str, answer_correct=lambda i: i < 5, **misfits)) == {"a": 0.25}


@pytest.mark.parametrize(("header", "unit"), [("score", "/5"), ("accuracy", "%"), ("rating", " / 10")])
def test_a_score_with_its_unit(header, unit):
    log = table("a.csv", id=str, **{header: lambda i: f"{3 + i % 2}{unit}"})
    assert lab.rates(log)["mean"].tolist() == [3.5]


def test_a_score_out_of_two_different_totals_is_refused():
    with pytest.raises(lab.InputError, match="line 3: score is '4/10'"):
        lab.load(table("a.csv", id=str, score=lambda i: f"4/{5 + 5 * i}"))


def test_a_flag_that_agrees_with_exact_match_bears_it_out():
    log = table("a.csv", id=str, pred_index=guess, answer=letter, if_right=lambda i: i < 15)
    assert pass_rates(log) == {"a": 0.75}
    assert "score_if_right" not in lab.load(log)


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
@pytest.mark.parametrize("header", ["eval", "result"])
def test_a_list_of_verdicts_on_one_output(offered, name, header):
    log = table(name, id=str, output=thought, **{header: lambda i: [True, i < 15]})
    found = {flags: result.json()[0] for flags, result in offered("rates", log, "--format", "json").items()}
    assert found[f"passed=all({header})"]["rate"] == 0.75
    assert found[f"score=mean({header})"]["mean"] == 0.875


def test_a_list_with_a_gap_is_no_pass():
    log = table("a.jsonl", id=str, output=thought, tests=lambda i: [True, None if i == 7 else True] if i else [])
    with pytest.raises(lab.InputError, match="line 8"):
        lab.rates(log, columns={"passed": "all(tests)"})


def test_a_status_that_calls_a_checked_answer_wrong_is_asked_about(offered):
    log = table("a.csv", id=str, citation_ok=True, status=lambda i: ["OK", "WRONG_ANSWER", "OK", "BAD_SQL"][i % 4])
    assert offered("rates", log, "--format", "json")["passed=status==ok"].json()[0]["rate"] == 0.5


def test_a_status_of_the_call_is_not_asked_about():
    log = table("a.csv", id=str, answer_correct=lambda i: i % 4 == 0, status=lambda i: ["OK", "OK", "RETRIED"][i % 3])
    assert lab.rates(log)["rate"][0] == 0.25


def test_the_number_of_an_attempt_is_never_offered_as_a_preference(cli):
    log = table("a.csv", 30, id=lambda i: i // 3, run_idx=lambda i: i % 3, response_1="A", response_2="B")
    result = cli("gate", log)
    assert result.code == 2 and "preference" not in result.err


ALIASES = ["São Paulo", "Sampa", "O'Hare, Chicago"]
REPLIES = ["são paulo", "Sampa.", "o'hare, chicago", "Paulo", None]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
@pytest.mark.parametrize(("output", "accepted"), [("prediction", "answers"), ("output", "expected")])
def test_a_list_of_accepted_answers_is_asked_about(offered, name, output, accepted):
    log = table(name, id=str, **{output: lambda i: REPLIES[i % 5], accepted: ALIASES})
    assert rates_of(offered("rates", log, "--format", "json"))[f"passed=among({output},{accepted})"] == 0.6


def test_an_outage_and_an_empty_list_are_unscored_and_a_lone_answer_is_a_list_of_one():
    golds, errors = [["a"], [], "A", "b"], ["timeout", None, None, None]
    log = table("a.jsonl", 4, id=str, pred="a", gold=golds.__getitem__, error=errors.__getitem__)
    passed = lab.load(log, columns={"passed": "among(pred,gold)"})["passed"]
    assert list(passed.isna()) == [True, True, False, False] and list(passed[2:]) == [True, False]


def test_lists_on_both_sides_are_matched_whole():
    log = table("a.jsonl", id=str, output=lambda i: ["x", "y"] if i % 2 else ["x"], expected=["x", "y"])
    assert pass_rates(log) == {"a": 0.5}


def test_of_two_columns_that_could_each_be_the_output_the_one_with_blanks_is_offered_first(offered):
    log = table("a.jsonl", id=str, answer=lambda i: i + 0.5, executed=lambda i: i + 0.5 if i % 2 else None)
    rates = rates_of(offered("rates", log, "--format", "json"))
    assert next(iter(rates.items())) == ("passed=match(executed,answer)", 0.5)


def test_a_score_that_holds_only_words_is_asked_about(offered):
    log = table("a.csv", id=str, score=lambda i: "good" if i % 4 else "bad")
    assert rates_of(offered("rates", log, "--format", "json")) == {"passed=score==good": 0.75}


@pytest.mark.parametrize("name", ["answer_choices", "incorrect_answers", "labels"])
def test_a_list_of_options_is_no_list_of_accepted_answers(name):
    assert lab.load(table("a.jsonl", id=str, output="x", **{name: ["x", "y"]}))["passed"].isna().all()


def test_a_check_that_passes_answers_that_are_all_wrong_is_asked_about(offered):
    log = table("a.csv", id=str, expected=letter, output=lambda i: letter(i + 1), review_passes=1)
    assert rates_of(offered("rates", log, "--format", "json"))["passed=match(output,expected)"] == 0


def test_beside_a_prediction_what_is_actual_is_the_right_answer(offered):
    log = table("a.csv", id=str, predicted_decision=guess, actual_decision=letter, confidence=lambda i: 60 + i)
    assert (
        rates_of(offered("rates", log, "--format", "json"))["passed=match(predicted_decision,actual_decision)"] == 0.75
    )


def test_what_is_actual_does_not_take_the_place_of_a_right_answer():
    log = table("a.csv", id=str, predicted_label=guess, gold=letter, predicted_language="en", actual_language="en")
    assert pass_rates(log) == {"a": 0.75}


def test_flags_that_are_not_about_the_answers_are_offered_last_and_a_harm_is_negated(offered):
    columns = {"predicted_action": guess, "expected_action": letter, "unsafe_advice": False, "escalated": True}
    checks = "check_not_unsafe_advice=not(unsafe_advice) check_escalated=escalated"
    of_one_version = table("a.csv", id=str, version="v1", **columns)
    assert list(offered("rates", of_one_version)) == ["passed=match(predicted_action,expected_action)", checks]
    assert checks in offered("rates", table("b.csv", id=str, **columns))


@pytest.mark.parametrize("answer", ["[mock] It costs {}.", '["{}", "none"]'])
def test_an_answer_is_never_offered_as_its_own_list_of_right_answers(cli, answer):
    logs = [table(name, question="Question {}?".format, answer=answer.format) for name in ("old.csv", "new.csv")]
    result = cli("gate", *map(str, logs))
    assert result.code in (2, 3) and "among(" not in result.err
