"""Rows that are spread over several lines, or nested in runs, give the plain table's result."""

import json

import pytest

import promptlab as lab
from tests.logs import pass_rates, table, write

RUNS = {"old": [True] * 8, "new": [True] * 2 + [False] * 6}


def saved(document, name="run.json"):
    return write(name, json.dumps(document, indent=1))


def rows(marks):
    return [{"id": f"c{i}", "passed": mark} for i, mark in enumerate(marks)]


def by_case(i):
    return {name: {"passed": marks[i]} for name, marks in RUNS.items()}


@pytest.mark.parametrize(
    "document",
    [
        {name: rows(marks) for name, marks in RUNS.items()},
        {name: {"passed": sum(marks), "results": rows(marks)} for name, marks in RUNS.items()} | {"seconds": 3},
        {"models": {name: {f"c{i}": {"passed": m} for i, m in enumerate(marks)} for name, marks in RUNS.items()}},
        {"results": [{"summary": {"variant": name}, "details": rows(marks)} for name, marks in RUNS.items()]},
        [{"model": name, "accuracy": 0.5, "details": rows(marks)} for name, marks in RUNS.items()],
        {name: [{"version": name} | row for row in rows(marks)] for name, marks in RUNS.items()},
        {f"c{i}": by_case(i) for i in range(8)},
        {f"c{i}": {"models": by_case(i), "reference_run": {"success": True}} for i in range(8)},
        [{"id": f"c{i}", "results": by_case(i)} for i in range(8)],
        [
            {"id": f"c{i}", "question": f"q{i}", "runs": [{"model": name} | own for name, own in by_case(i).items()]}
            for i in range(8)
        ],
        {"data": {"runs": {name: {"test": {"items": rows(marks)}} for name, marks in RUNS.items()}}},
        {name: {"results": {f"c{i}": m for i, m in enumerate(marks)}} for name, marks in RUNS.items()},
        [{"id": f"c{i}", "samples": [{"llm": name} | own for name, own in by_case(i).items()]} for i in range(8)],
        {f"c{i}": {name: [own, own] for name, own in by_case(i).items()} for i in range(8)},
    ],
    ids=range(14),
)
def test_several_runs_in_one_json_file(document):
    assert lab.compare(saved(document), baseline="old", candidate="new").broke == [f"c{i}" for i in range(2, 8)]


def test_runs_on_two_levels():
    document = {model: {name: {"details": rows(marks)} for name, marks in RUNS.items()} for model in ("big", "small")}
    assert pass_rates(saved(document)) == {"big/new": 0.25, "big/old": 1, "small/new": 0.25, "small/old": 1}


def test_the_rows_outrank_a_summary_that_has_groups_of_its_own():
    groups = {by: {part: {"correct": 3, "accuracy": 0.5} for part in "ABC"} for by in ("by_block", "by_type")}
    assert pass_rates(saved({"report": groups, "results": rows(RUNS["new"])})) == {"run": 0.25}


@pytest.mark.parametrize(
    "attempts",
    [
        lambda marks: {"graded_list": marks},
        lambda marks: {"scores": [int(mark) for mark in marks]},
        lambda marks: {"evaluation": [{"id": n, "patch": f"p{n}", "correct": mark} for n, mark in enumerate(marks)]},
    ],
)
@pytest.mark.parametrize("as_lines", [True, False])
def test_attempts_in_a_list_under_any_name(attempts, as_lines):
    cases = [{"task_id": f"c{i}"} | attempts([True, False, False, False]) for i in range(6)]
    log = write("run.jsonl", "\n".join(map(json.dumps, cases))) if as_lines else saved(cases)
    columns = {"passed": "graded_list"} if "graded_list" in cases[0] else {}
    assert lab.rates(log, columns=columns)[["cases", "attempts", "rate"]].to_numpy().tolist() == [[6, 24, 0.25]]


def test_the_passages_that_a_case_retrieved_are_no_attempts():
    cases = [{"id": i, "cosine": 0.2, "passages": [{"doc": n, "score": 0.9} for n in "xyz"]} for i in range(6)]
    assert lab.rates(saved(cases))["mean"].tolist() == [pytest.approx(0.2)]


@pytest.mark.parametrize("as_lines", [True, False])
@pytest.mark.parametrize(
    "lists",
    [
        [["id", "passed"], *([i, mark] for i, mark in enumerate(RUNS["new"]))],
        [[i, row] for i, row in enumerate(rows(RUNS["new"]))],
    ],
)
def test_rows_that_are_lists(lists, as_lines):
    assert pass_rates(write("run.jsonl", "\n".join(map(json.dumps, lists))) if as_lines else saved(lists)) == {
        "run": 0.25
    }


def test_lists_with_other_cases_are_sections_of_one_run():
    document = {topic: [{"question": f"{topic} {i}", "passed": i < 2} for i in range(8)] for topic in ("law", "tax")}
    frame = lab.load(saved(document))
    assert pass_rates(frame) == {"run": 0.25} and frame["section"].value_counts().to_dict() == {"law": 8, "tax": 8}


@pytest.mark.parametrize("whole", ["results", "everything"])
def test_a_list_of_the_failures_is_neither_a_run_nor_a_section(whole):
    with pytest.raises(lab.InputError, match="several lists"):
        lab.load(saved({"failures": rows([False] * 2), whole: rows([False] * 2 + [True] * 6)}))


def test_a_summary_among_the_cases_is_left_out():
    totals = {"models": {name: {"passed": sum(marks), "total": 8} for name, marks in RUNS.items()}}
    document = {f"c{i}": {"models": by_case(i)} for i in range(8)} | {"_summary": totals}
    assert pass_rates(saved(document)) == {"old": 1, "new": 0.25}


def test_attempts_under_a_models_name_in_each_case():
    document = {f"c{i}": {"small": [{"score": 0.2}, {"score": 0.6}]} for i in range(6)}
    assert lab.rates(saved(document))[["cases", "mean"]].to_numpy().tolist() == [[6, pytest.approx(0.4)]]


def test_the_details_of_a_graded_case_are_no_runs():
    document = [{"id": i, "passed": i < 1, "steps": rows([True] * 9)} for i in range(4)]
    assert pass_rates(saved(document)) == {"run": 0.25}


def test_a_list_of_graders_decides_and_not_exact_match():
    def graders(i):
        return [{"name": "Tone", "score": 0.5, "passed": True}, {"name": "Facts", "score": i / 20, "passed": i < 5}]

    log = table("a.jsonl", id=str, output="x", expected="y", metrics=graders)
    assert pass_rates(log) == {"a": 0.25} and lab.rates(log, metric="tone")["mean"].tolist() == [0.5]


@pytest.mark.parametrize(("old", "new"), [([True] * 20, [False] * 20), ([90] * 20, [10.5] * 20)])
def test_a_bare_list_is_paired_by_place_once_asked(offered, old, new):
    results = offered("gate", saved(old, "v1.json"), saved(new, "v2.json"))
    assert {flags: result.code for flags, result in results.items()} == {"case_id=@row": 1}


@pytest.mark.parametrize("holder", [lambda cases: cases, lambda cases: {"results": cases, "acc": 0.5}])
def test_whole_numbers_with_no_name_have_no_direction(holder):
    logs = [saved(holder({f"c{i}": tries + i % 2 for i in range(20)}), f"v{tries}.json") for tries in (2, 5)]
    assert [finding.rule for finding in lab.gate(lab.compare(logs)).findings] == ["direction_unknown"]


def long(name, header, **values):
    """Ten cases, each with two attempts at two metrics."""
    return table(name, 40, id=lambda i: i // 4, **{header: lambda i: ["Recall", "toxicity"][i % 2]}, **values)


@pytest.mark.parametrize("value", ["score", "value"])
def test_a_row_for_each_metric(value):
    old = long("old.csv", "metric", **{value: lambda i: [0.8, 0.1][i % 2]})
    new = long("v2.csv", "metric", **{value: lambda i: [0.8, 0.9][i % 2]})
    diff = lab.compare([old, new])
    assert dict(zip(diff.scores["score"], diff.scores["direction"], strict=True)) == {"recall": "", "toxicity": "worse"}
    assert lab.load(new)[["repeat", "score_recall", "score_toxicity"]][:2].to_numpy().tolist() == [
        [0, 0.8, 0.9],
        [1, 0.8, 0.9],
    ]


def test_an_attempt_passes_when_each_of_its_rows_does(offered):
    log = long("a.csv", "aspect", passed=lambda i: i % 2 == 0 or i < 10)
    assert offered("rates", log, "--format", "json")["metric=aspect"].json()[0]["rate"] == 0.25


@pytest.mark.parametrize(("last", "said"), [("Total,,9", "line 6: metric is blank"), ("c,Tone,1", "Spell it one way")])
def test_a_row_with_no_metric_or_another_spelling_of_one_is_refused(last, said):
    with pytest.raises(lab.InputError, match=said):
        lab.load(write("a.csv", f"id,metric,score\na,tone,2\na,facts,3\nb,tone,2\nb,facts,2\n{last}\n"))


def test_a_value_of_an_unknown_metric_has_no_direction():
    logs = [
        table(f"v{n}.csv", 40, id=lambda i: i // 2, metric=lambda i: ["recall", "depth"][i % 2], value=value)
        for n, value in ((1, 0.5), (2, lambda i: [0.5, 7][i % 2]))
    ]
    assert [finding.rule for finding in lab.gate(lab.compare(logs)).findings] == ["direction_unknown"]
    assert lab.gate(lab.compare(logs, columns={"score_depth": "depth"})).ships
    with pytest.raises(lab.InputError, match="no column 'dept'"):
        lab.compare(logs, columns={"score_dept": "dept"})


@pytest.mark.parametrize("name", ["run.json", "run.jsonl"])
def test_a_runs_settings_and_totals_among_its_rows_are_left_out(name):
    records = [{"model": "m", "temperature": 0}, *rows(RUNS["new"]), {"passed": 2, "total": 8, "accuracy": 0.25}]
    frame = lab.load(saved(records) if name == "run.json" else write(name, "\n".join(map(json.dumps, records))))
    assert pass_rates(frame) == {"run": 0.25} and "left out" in " ".join(frame.attrs["promptlab"]["notes"])


@pytest.mark.parametrize(
    "document",
    [
        {"total": 4, "resolved_ids": ["a1"], "unresolved_ids": ["a2", "a3"], "error_ids": ["a4"]},
        {"accuracy": 0.25, "predictions": list("wwww"), "labels": list("wxuz")},
    ],
)
def test_cases_that_are_only_in_bare_lists(document):
    columns = {"case_id": "@row"} if "labels" in document else {}
    assert pass_rates(saved(document), columns=columns) == {"run": 0.25}


def test_a_run_with_an_id_and_a_score_of_its_own_is_no_case():
    assert pass_rates(saved({"id": "run-7", "score": 0.9, "questions": rows(RUNS["new"])})) == {"run": 0.25}


def test_numbered_runs_of_a_model_are_its_attempts():
    document = [{"model": name, "seed": seed, "rows": rows(marks)} for name, marks in RUNS.items() for seed in (1, 2)]
    assert pass_rates(saved(document)) == {"old": 1, "new": 0.25}


def test_each_cases_results_under_names_that_say_nothing_beside_a_longer_breakdown():
    def results(i):
        return {"e4b": {"pass": True, "output": "x"}, "tuned": {"pass": i < 2, "output": "y"}}

    breakdown = {f"topic{i}": {"passed": 3, "total": 9} for i in range(30)}
    document = {
        "models": [{"key": name, "per_topic": breakdown} for name in ("e4b", "tuned")],
        "cases": [{"id": f"c{i}", "results": results(i)} for i in range(8)],
    }
    assert pass_rates(saved(document)) == {"e4b": 1, "tuned": 0.25}
