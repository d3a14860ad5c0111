"""Constructed tables in which each version has its own errors and times."""

import json

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import pass_rates, readings, table, write


@pytest.mark.parametrize("no_error", [None, "false", 0])
def test_a_version_has_its_own_outages(no_error):
    path = table(
        "a.csv",
        id=str,
        expected="yes please",
        v1_output=lambda i: "sorry" if i < 10 else "yes please",
        v1_error=lambda i: "HTTP 429" if i < 8 else no_error,
        v2_output=lambda i: "sorry" if i < 5 else "yes please",
        v2_error=no_error,
    )
    wide = pd.read_csv(path)
    answered = wide[wide.v1_error != "HTTP 429"]
    assert pass_rates(path) == pytest.approx({"v1": answered.v1_output.eq(answered.expected).mean(), "v2": 0.75})
    assert lab.load(path).error.count() == 8


def test_only_one_version_need_have_a_column_of_errors():
    fine = {"expected": "four", "v1_output": "four", "v2_output": "four"}
    rows = [{"id": i} | fine | ({"v1_output": "sorry", "v1_error": "down"} if i < 2 else {}) for i in range(8)]
    assert pass_rates(write("a.json", json.dumps(rows))) == {"v1": 1, "v2": 1}


def test_an_error_of_measurement_is_no_outage():
    frame = lab.load(table("a.csv", id=str, expected="4", v1_output="4", v2_output="5", v1_error=0.0, v2_error=0.25))
    assert frame.groupby("version").passed.mean().to_dict() == {"v1": 1, "v2": 0}


@pytest.mark.parametrize(("name", "scale"), [("latency_s", 1000), ("elapsed_seconds", 1000), ("time_ms", 1)])
def test_a_version_has_its_own_durations(name, scale):
    frame = lab.load(table("a.csv", id=str, v1_f1=0.5, v2_f1=0.75, **{f"v1_{name}": 1.5, f"v2_{name}": 2.5}))
    assert frame.groupby("version").latency_ms.mean().to_dict() == {"v1": 1.5 * scale, "v2": 2.5 * scale}
    assert list(frame.attrs["promptlab"]["scores"]) == ["score_f1"]


def shares(top):
    return lambda i: top - i % 5 / 10


def test_a_version_with_an_unusual_name_is_ranked_and_a_figure_made_from_the_versions_is_not():
    columns = {"bleu_v1": shares(0.5), "bleu_v2": shares(0.6), "bleu_rag": shares(0.9)}
    made = {"bleu_diff": shares(0.45), "bleu_avg": shares(0.7), "bleu_order": lambda i: 10 + i}
    means = lab.rates(table("runs.csv", id=str, **columns, **made)).set_index("version")["mean"].to_dict()
    assert means == pytest.approx({"v1": 0.3, "v2": 0.4, "rag": 0.7})


@pytest.mark.parametrize("named", [["gpt4", "llama3"], ["Online-A", "Online-B"]])
def test_bare_headers_that_were_left_out_are_named_and_can_be_asked_for(cli, named):
    versions = [*named, "Nemo", "Manifold", "ours"]
    log = table("runs.csv", id=str, **{name: shares(0.5 + n / 10) for n, name in enumerate(versions)})
    said = " ".join(cli("rates", log).out.split())
    assert "left out Nemo, Manifold, ours. If each is a version too, give --column version=@headers." in said
    assert set(lab.rates(log, columns={"version": "@headers"})["version"]) == set(versions)


def test_a_column_like_the_versions_own_does_not_change_how_they_are_graded():
    scores = {f"{name}_score": shares(0.9) for name in ("old", "new", "human")}
    flags = {"old_grounded": lambda i: int(i % 8 > 0), "new_grounded": lambda i: int(i % 8 > 4)}
    log = table("runs.csv", 80, id=str, **scores, **flags, human_grounded=lambda i: i % 3 / 2)
    assert lab.gate(lab.compare(log, baseline="old", candidate="new")).verdict == "block"


def test_the_versions_that_are_named_like_one_are_the_pair_to_offer(offered):
    log = table("runs.csv", id=str, old_f1=shares(0.9), new_f1=shares(0.5), rag_f1=shares(0.9))
    flags, result = next(iter(offered("gate", log).items()))
    assert (flags, result.code) == ("--baseline old --candidate new", 1)


def test_a_baseline_and_a_candidate_have_no_third():
    log = table("runs.csv", id=str, baseline_f1=shares(0.9), candidate_f1=shares(0.5), human_f1=shares(0.9))
    assert lab.gate(lab.compare(log)).verdict == "block"


def grid(*names, verdict="pass@1"):
    """Each name has a verdict and four numbers. The later a name, the more it passes."""
    columns = {}
    for place, name in enumerate(names, 1):
        columns[f"{name}_{verdict}"] = lambda i, passes=5 * place: int(i < passes)
        columns |= {f"{name}_lines": lambda i, least=30 * place: least + i, f"{name}_control_count": place + 1}
        columns |= {f"{name}_rouge1": lambda i: i / 40, f"{name}_rougeL": lambda i: i / 50}
    return table("grid.csv", task_id=str, **columns)


@pytest.mark.parametrize("other", ["codegen", "rag", "star_coder"])
def test_one_name_like_a_version_is_enough_where_the_names_share_several_measures(other):
    assert pass_rates(grid(other, "qwen")) == {other: 0.25, "qwen": 0.5}


@pytest.mark.parametrize("other", ["delta", "gold", "human", "annotator"])
def test_the_columns_of_a_difference_or_a_person_are_no_rival(other):
    assert other not in set(lab.load(grid(other, "qwen"))["version"])


def test_a_measure_that_sounds_like_a_version_makes_none():
    path = grid("custom", "copilot", verdict="success")
    as_versions = {"columns": {"version": "@headers"}}
    assert as_versions in readings(path)
    assert pass_rates(path, **as_versions) == {"custom": 0.25, "copilot": 0.5}


def test_grades_in_words_are_asked_about_once_for_every_version():
    path = table(
        "a.csv", id=str, old_grade=lambda i: "good" if i < 15 else "bad", new_grade=lambda i: ["good", "bad"][i % 2]
    )
    assert readings(path)[0] == {"columns": {"passed": "grade==good"}}
    diff = lab.compare(path, baseline="old", candidate="new", columns={"passed": "grade==good"})
    assert diff.results[["baseline_estimate", "candidate_estimate"]].to_numpy().tolist() == [[0.75, 0.5]]


def test_partial_credit_in_one_version_is_asked_about_for_all():
    words = ["Correct", "Correct", "Incorrect", "Partially Correct"]
    path = table("a.csv", id=str, v1_correctness=lambda i: words[i % 4], v2_correctness="Correct", v1_f1=0.5, v2_f1=0.6)
    strict, lenient, *_ = readings(path)
    assert (pass_rates(path, **strict), pass_rates(path, **lenient)) == ({"v1": 0.5, "v2": 1}, {"v1": 0.75, "v2": 1})


def test_each_model_and_prompt_is_a_version_of_its_own():
    names = [f"{model}_{prompt}" for model in ("gpt4", "mixtral") for prompt in ("zeroshot", "fewshot")]
    columns = {}
    for place, name in enumerate(names, 1):
        columns[f"{name}_correct"] = lambda i, passes=4 * place: i < passes
        columns |= {f"{name}_latency_ms": 100 * place, f"{name}_cost": place / 100}
    assert sorted(pass_rates(table("a.csv", id=str, **columns)).values()) == [0.2, 0.4, 0.6, 0.8]


def test_an_everyday_word_makes_no_versions_of_a_grid():
    scores = {
        f"{part}_{name}": lambda i: i / 25
        for part in ("diagnosis", "treatment")
        for name in ("precision", "recall", "f1")
    }
    assert set(lab.load(table("run.csv", id=str, **scores))["version"]) == {"run"}


def test_grades_in_words_are_not_passed_over_beside_a_score():
    grades = {"old_grade": lambda i: "good" if i else "bad", "new_grade": lambda i: "bad" if i else "good"}
    path = table("a.csv", id=str, old_f1=lambda i: i / 25, new_f1=lambda i: i / 25, **grades)
    assert pass_rates(path, **readings(path)[0]) == {"old": 0.95, "new": 0.05}


def test_a_version_with_one_of_many_scores_far_from_the_others_is_still_read():
    columns = {}
    for name in ("gpt2", "gpt4", "fusion"):
        columns |= {f"{name}_{score}": lambda i: i / 25 for score in ("f1", "bleu", "meteor", "rouge1")}
        columns[f"{name}_perplexity"] = lambda i, size=(100 if name == "fusion" else 5): size * (1.5 + i)
    assert set(lab.load(table("a.csv", id=str, **columns))["version"]) == {"gpt2", "gpt4", "fusion"}


def test_a_name_whose_headline_is_on_another_scale_is_no_version():
    scores = ("f1", "bleu", "meteor", "rouge1", "recall")
    columns = {f"{name}_{score}": lambda i: i / 25 for name in ("v1", "v2", "rag") for score in scores}
    path = table("a.csv", id=str, **columns | {"rag_f1": lambda i: 40.5 + i})
    assert set(lab.load(path)["version"]) == {"v1", "v2"}


def test_the_name_of_each_version_s_judge_is_no_grade():
    judges = {f"{name}_judge": lambda i: f"model-{i % 2}" for name in ("old", "new")}
    assert lab.rank(table("a.csv", id=str, old_f1=lambda i: i / 25, new_f1=lambda i: i / 50, **judges)).best == "old"


@pytest.mark.parametrize("measure", ["correct", "f1"])
def test_a_model_with_each_way_of_prompting_it_is_a_version(measure):
    right = {"gpt4_zero_shot": 14, "gpt4_few_shot": 15, "llama3_8b_zero_shot": 6, "llama3_8b_few_shot": 20}
    grades = {f"{name}_{measure}": lambda i, count=count: int(i < count) for name, count in right.items()}
    costs = {f"{name}_cost": 0.25 for name in right}
    ranking = lab.rank(table("grid.csv", id=str, **grades, **costs))
    assert len(ranking.versions) == 4
    assert ranking.best.startswith("llama3_8b_few_shot")


@pytest.mark.parametrize("names", [("old", "new"), ("v1", "v2")])
def test_ways_of_prompting_stay_measures_of_versions_that_are_no_models(names):
    scores = {f"{name}_{way}_f1": lambda i: i / 20 for name in names for way in ("zero_shot", "few_shot")}
    assert set(lab.load(table("grid.csv", id=str, **scores))["version"]) == set(names)


@pytest.mark.parametrize("judge", ["gpt", "gpt4", "baseline"])
def test_the_grades_of_one_model_are_no_versions(judge):
    log = table("run.csv", id=str, **{f"{judge}_groundedness": lambda i: 1 + i % 5, f"{judge}_relevance": 4})
    assert set(lab.load(log)["version"]) == {"run"}
    assert lab.rates(log)["mean"].tolist() == [3]


def test_a_way_of_prompting_that_sounds_like_a_grade_is_still_a_version():
    ways = {f"gpt4_{way}_f1": lambda i: i / 20 for way in ("direct", "cot", "self_consistency")}
    assert lab.load(table("ways.csv", id=str, **ways))["version"].nunique() == 3


def test_bare_numbers_are_ranked_by_the_option_that_is_offered():
    log = table("bare.csv", id=str, v1=lambda i: i / 40, v2=lambda i: 0.5 + i / 40)
    with pytest.raises(lab.InputError, match='"score_value": "value"'):
        lab.rank(log)
    assert lab.rank(log, columns={"score_value": "value"}).best == "v2"
