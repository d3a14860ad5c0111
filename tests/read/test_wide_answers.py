"""Constructed tables with a column of answers for each version, beside the right answer."""

import pytest

import promptlab as lab
from tests.logs import pass_rates, readings, table


def right_for(cases, truth, wrong):
    return lambda i: truth(i) if i < cases else wrong(i)


def letter(i):
    return "ABCD"[i % 4]


def letters(cases):
    return right_for(cases, letter, lambda i: letter(i + 1))


def flag(i):
    return i % 2


def flags(cases):
    return right_for(cases, flag, lambda i: 1 - flag(i))


@pytest.mark.parametrize("truth", ["answer", "gold", "label", "correct_answer"])
def test_columns_of_words_are_matched_with_the_right_answer(truth):
    path = table("a.csv", id=str, **{truth: letter}, gpt4=letters(18), llama3=letters(0), phi=letters(2))
    assert pass_rates(path) == {"gpt4": 0.9, "llama3": 0, "phi": 0.1}


def test_a_questions_options_are_no_versions():
    options = {"A": "red", "option_b": "blue"}
    path = table("a.csv", id=str, **options, answer=lambda i: ["red", "blue"][i % 2], gpt4="red", llama3="blue")
    assert pass_rates(path) == {"gpt4": 0.5, "llama3": 0.5}


@pytest.mark.parametrize("truth", ["label", "ground_truth", "is_spam"])
def test_flags_beside_a_right_answer_may_be_predictions_or_verdicts(truth):
    path = table("a.csv", id=str, **{truth: flag}, gpt4=flags(20), llama3=flags(12))
    as_answers, as_verdicts = readings(path)
    assert pass_rates(path, **as_answers) == {"gpt4": 1, "llama3": 0.6}
    assert pass_rates(path, **as_verdicts) == {"gpt4": 0.5, "llama3": 0.5}


def test_verdicts_beside_a_class_or_a_fact_need_no_question():
    about = {"label": lambda i: i % 4, "is_long": flag}
    path = table("a.csv", id=str, **about, gpt4=lambda i: int(i < 18), llama3=lambda i: int(i < 10))
    assert pass_rates(path) == {"gpt4": 0.9, "llama3": 0.5}


def test_a_prediction_that_was_saved_as_a_decimal_is_still_right():
    path = table("a.csv", id=str, label=flag, gpt4_pred=lambda i: float(flag(i)), llama3_pred=flags(12))
    assert pass_rates(path) == {"gpt4": 1, "llama3": 0.6}


def test_answers_in_another_letter_case_get_a_question():
    path = table("a.csv", id=str, gold=letter, gpt4_answer=letters(18), llama3_answer=lambda i: letter(i).lower())
    forgiving, exact = readings(path)
    assert pass_rates(path, **forgiving) == {"gpt4": 0.9, "llama3": 1}
    assert pass_rates(path, **exact) == {"gpt4": 0.9, "llama3": 0}


def test_outputs_with_unknown_names_are_offered_as_versions():
    path = table("a.csv", id=str, reference_text=letter, deepl_output=letters(18), google_output=letters(10))
    assert pass_rates(path, **readings(path)[0]) == {"deepl": 0.9, "google": 0.5}


def test_an_output_is_not_matched_with_its_own_parse():
    path = table("a.csv", id=str, raw_response=letter, parsed_value=letter, true_value=letters(10))
    assert readings(path)[0]["columns"] == {"passed": "match(raw_response,true_value)"}


def test_wide_files_with_the_same_cases_are_pooled_unasked_only_if_they_are_numbered():
    for name in "models/gpt", "models/llama", "runs/run1", "runs/run2":
        table(f"{name}.csv", id=str, coverage_before=50, coverage_after=lambda i: 50 + i)
    assert set(lab.load("models", **readings("models")[0])["version"]) == {"gpt", "llama"}
    assert lab.rates("runs")["attempts"].tolist() == [40, 40]


def test_a_versions_other_columns_are_judged_beside_its_answers():
    of_each = {
        "old_safe": True,
        "new_safe": lambda i: i % 2 == 0,
        "old_cost": 1,
        "new_cost": 6,
        "new_notes": "Looks fine",
    }
    path = table("a.csv", id=str, label=letter, old=letters(18), new=letters(16), **of_each)
    assert pass_rates(path) == {"old": 0.9, "new": 0.8}
    verdict = lab.gate(lab.compare(path, baseline="old", candidate="new"))
    assert verdict.verdict == "block" and "Cost rose" in " ".join(finding.message for finding in verdict.findings)


def test_another_versions_answer_is_not_the_right_one():
    path = table("a.csv", id=str, old_answer=letters(18), new_answer=letters(19), rag_answer=letter)
    assert lab.rates(path)["unscored"].tolist() == [20, 20, 20]


def test_two_columns_that_could_be_the_right_answer_get_a_question():
    path = table("a.csv", id=str, label=letter, true_label=letters(10), gpt4=letter, llama3=letters(10))
    assert [pass_rates(path, **reading)["gpt4"] for reading in readings(path)] == [1, 0.5]


def test_flags_that_agree_by_chance_need_no_question():
    path = table("a.csv", id=str, has_context=lambda i: i > 1, v1=lambda i: i < 18, v2=lambda i: i < 15)
    assert pass_rates(path) == {"v1": 0.9, "v2": 0.75}


def test_a_measure_may_be_named_after_the_answer():
    scores = {f"{name}_answer_f1": lambda i: i / 20 for name in ("old", "new", "rag")}
    assert set(lab.rates(table("a.csv", id=str, **scores))["version"]) == {"old", "new", "rag"}


def test_predictions_with_a_score_each_are_asked_about_too():
    path = table("a.csv", id=str, label=flag, gpt4=flags(20), gpt4_score=0.9, llama3=flags(12), llama3_score=0.7)
    assert pass_rates(path, **readings(path)[0]) == {"gpt4": 1, "llama3": 0.6}


def test_answers_with_no_right_one_are_not_taken_for_verdicts():
    with pytest.raises(lab.InputError, match="no columns of answers"):
        lab.rates(table("a.csv", id=str, gpt4=flags(20), llama3=flags(12)), columns={"output": "@headers"})


def test_a_flag_of_each_version_is_not_another_version():
    path = table("a.csv", id=str, label=flag, old=flags(18), new=flags(18), old_safe=1, new_safe=flag)
    diff = lab.compare(path, baseline="old", candidate="new", **readings(path)[0])
    assert lab.gate(diff).verdict == "block" and len(pass_rates(path, **readings(path)[0])) == 2


def test_grades_in_words_are_not_passed_over():
    path = table("a.csv", id=str, label=letter, old=letter, new=letter, old_grade="good", new_grade="bad")
    with pytest.raises(lab.InputError, match="may not be how it was graded"):
        lab.compare(path, baseline="old", candidate="new")


def test_a_version_that_mostly_declines_is_still_a_version():
    declining = right_for(5, str, lambda i: "unsure")
    path = table("a.csv", id=str, answer=str, gpt4=str, llama3=str, mistral=declining)
    assert pass_rates(path, **readings(path)[0]) == {"gpt4": 1, "llama3": 1, "mistral": 0.25}


@pytest.mark.parametrize(("header", "right"), [("annotator1", 19), ("sentiment", 20), ("opa", 5), ("choice_4", 5)])
def test_what_describes_the_case_is_no_version(header, right):
    path = table("a.csv", id=str, label=letter, **{header: letters(right)}, gpt4=letters(18), llama3=letters(10))
    assert pass_rates(path) == {"gpt4": 0.9, "llama3": 0.5}
