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
