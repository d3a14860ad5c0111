"""Constructed runs with a folder each, ids that two cases share, and measures under longer names."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pytest

import promptlab as lab
from tests.logs import pass_rates, table, write

RIGHT = {"large": 16, "small": 8}
RATES = {"large": 0.8, "small": 0.4}
SIDES = {"baseline": "large", "candidate": "small"}


def fields(right, truth=True):
    """Two graded fields, which look like two versions that each have an output and a verdict."""
    columns = {}
    for field in "city", "date":
        columns |= {f"true_{field}": lambda i: f"t{i}"} if truth else {}
        columns |= {f"predicted_{field}": lambda i: f"p{i}", f"{field}_correct": lambda i: i < right}
    return columns


def folders(columns, path="runs/{}/results.jsonl"):
    return [table(path.format(name), qid=str, **columns(right)) for name, right in RIGHT.items()]


def verdicts(right):
    return {"passed": lambda i: i < right}


def asked(logs):
    with pytest.raises(lab.InputError) as question:
        lab.load(logs)
    return [choice.keywords["columns"] for choice in question.value.choices]


@pytest.mark.parametrize("logs", ["runs", "runs/*/results.jsonl"])
def test_each_folder_is_a_version_and_its_fields_are_not(logs):
    folders(fields)
    assert pass_rates(logs) == RATES
    assert lab.compare(logs, **SIDES).counts["broke"] == 8
    assert pass_rates("runs/large") == {"results": 0.8}


def test_a_files_ending_does_not_join_two_folders():
    table("runs/large/results.csv", qid=str, **verdicts(16))
    table("runs/small/results.jsonl", qid=str, **verdicts(8))
    assert pass_rates("runs") == RATES


@pytest.mark.parametrize(
    ("columns", "path"),
    [
        (lambda right: fields(right, truth=False), "runs/{}/results.jsonl"),
        (lambda right: fields(right, truth=False), "runs/{}.csv"),
        (lambda right: {"prompt_version": "v1", **verdicts(right)}, "runs/{}/results.csv"),
    ],
)
def test_files_that_would_be_pooled_are_asked_about(columns, path):
    folders(columns, path)
    assert asked("runs") == [{"version": ""}, {"repeat": ""}]
    assert pass_rates("runs", columns={"version": ""}) == RATES
    assert set(pass_rates("runs", columns={"repeat": ""}).values()) == {0.6}


def test_an_executor_pools_no_folders():
    folders(lambda right: {"version": "v1", **verdicts(right)})
    with ThreadPoolExecutor(1) as executor, pytest.raises(lab.InputError, match="have the same cases"):
        lab.rates("runs", executor=executor)


def test_folders_with_different_cases_are_parts_of_one_run():
    for topic in "math", "code":
        table(f"runs/{topic}/log.csv", id=lambda i, topic=topic: f"{topic}{i}", v1=True, v2=lambda i: i < 5)
    assert pass_rates("runs") == {"v1": 1, "v2": 0.25}


def test_inside_a_version_only_numbered_folders_are_attempts():
    folders(verdicts)
    with pytest.raises(lab.InputError, match="give each as a path"):
        lab.load("all=runs")
    for seed, right in enumerate(RIGHT.values()):
        table(f"seeds/seed{seed}/log.csv", qid=str, **verdicts(right))
    assert pass_rates("all=seeds") == {"all": 0.6}


def twice(header, case_id="qid", value=lambda version, i: f"Text {i}", rows=40):
    """Each id has two rows. The second version, which may stop early, fails the second row of five ids."""
    return [
        table(
            f"{version}.jsonl",
            count,
            **{case_id: lambda i: i % 20, header: lambda i, version=version: value(version, i)},
            passed=lambda i, version=version: version == "v1" or not 20 <= i < 25,
        )
        for version, count in (("v1", 40), ("v2", rows))
    ]


def counts(logs, **options):
    found = lab.compare(logs, **options).counts
    return found["paired"], found["broke"]


@pytest.mark.parametrize("header", ["true_cause", "gold_sql", "correct_answer", "expected", "question"])
@pytest.mark.parametrize(("rows", "broke"), [(40, 5), (26, 5), (20, 0)])
def test_rows_that_differ_in_what_describes_the_case_are_different_cases(header, rows, broke):
    assert counts(twice(header, rows=rows)) == (rows, broke)


@pytest.mark.parametrize(("header", "case_id"), [("claim", "qid"), ("expected", "case_id"), ("input", "case_id")])
def test_an_unknown_text_or_a_standard_id_is_asked_about(header, case_id):
    logs = twice(header, case_id)
    as_cases, as_attempts = asked(logs)
    assert counts(logs, columns=as_cases) == (40, 5)
    assert counts(logs, columns=as_attempts) == (20, 0)


def test_one_version_that_expects_two_answers_of_an_id_is_asked_about():
    with pytest.raises(lab.InputError, match="differ in true_cause"):
        lab.load(twice("true_cause")[0])


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("thoughts", lambda version, i: f"{version} {i}"),
        ("model_answer", lambda _, i: f"Text {i}"),
        ("line", lambda _, i: i),
        ("log_path", lambda _, i: f"logs/{i}.txt"),
        ("true_cause", lambda _, i: f"Text {i % 20}"),
    ],
)
def test_rows_that_differ_in_what_describes_the_attempt_are_attempts(header, value):
    assert counts(twice(header, value=value)) == (20, 0)


@pytest.mark.parametrize(
    ("header", "role"),
    [
        *((header, "cost") for header in ("total_cost_usd", "Estimated cost (USD)", "cost_in_dollars", "totalCost")),
        *((header, "input_tokens") for header in ("total_input_tokens", "prompt_token_count", "usage.prompt_tokens")),
        ("num_completion_tokens", "output_tokens"),
        ("retry_count", "retries"),
        ("api_latency_ms", "latency_ms"),
        ("Inference time (ms)", "latency_ms"),
        *((header, None) for header in ("judge_cost", "cost_cents", "input_cost_usd", "total_tokens", "retry")),
    ],
)
def test_a_measure_may_have_a_longer_name(header, role):
    row = lab.load(table("a.csv", id=str, passed=1, **{header: 3})).iloc[0]
    measures = {
        name: row[name] for name in ("cost", "input_tokens", "output_tokens", "retries", "latency_ms") if name in row
    }
    assert measures == ({role: 3} if role else {})


@pytest.mark.parametrize(
    ("columns", "cost"),
    [({"cost": 1, "total_cost": 2}, 1), ({"api_cost": 1, "total_cost": 2}, 2), ({"total_cost": "high"}, None)],
)
def test_which_column_is_the_cost(columns, cost):
    assert lab.load(table("a.csv", id=str, passed=1, **columns)).iloc[0].get("cost") == cost


def test_each_version_of_a_wide_table_has_its_own_total_cost():
    frame = lab.load(table("a.csv", id=str, v1_correct=1, v2_correct=0, v1_total_cost_usd=1, v2_total_cost_usd=2.5))
    assert frame.groupby("version")["cost"].mean().tolist() == [1, 2.5]


def test_a_file_for_each_case_holds_its_versions():
    for case in range(6):
        answers = {"gpt-5": {"cer": case, "gt": "7" if case else "x"}, "llama": {"cer": 2 * case + 1, "gt": "7"}}
        write(f"lines/{case:03}.bin.json", json.dumps(answers))
    rates = lab.rates("lines").set_index("version")
    assert rates["mean"].to_dict() == {"gpt-5": 2.5, "llama": 6}
    assert sorted(set(lab.load("lines")["case_id"])) == [f"{case:03}.bin" for case in range(6)]


def test_a_folder_for_each_version_has_a_file_for_each_case():
    for version, case in product(["v1", "v2"], range(8)):
        write(f"{version}/q{case}.json", json.dumps({"correct": version == "v1" or case > 2}))
    assert list(lab.compare(["v1", "v2"]).broke) == ["q0", "q1", "q2"]
    write("v2/q5.json", '{"correct": "maybe"}')
    with pytest.raises(lab.InputError, match="v2/q5.json, record 1: correct is 'maybe'"):
        lab.compare(["v1", "v2"], columns={"passed": "correct"})


def test_notes_beside_a_table_do_not_make_a_row_its_header():
    write("a.csv", "Frage,Modell,Punkte,,\nq1,m,3,,\nq2,m,4,Summe,12\nq3,m,5,,\n")
    assert lab.load("a.csv", columns={"case_id": "Frage", "score": "Punkte"})["score"].tolist() == [3, 4, 5]


def per_case(path, passes=lambda version, folder, case: True, folders=("",)):
    for version, folder, case in product(["v1", "v2"], folders, range(6)):
        write(path.format(version=version, folder=folder, case=case), json.dumps({"ok": passes(version, folder, case)}))
    return ["v1", "v2"]


@pytest.mark.parametrize("names", [("1", "2"), ("math", "code")])
def test_files_of_one_name_in_two_folders_are_asked_about(names):
    logs = per_case("{version}/{folder}/t{case}.json", lambda v, folder, _: (v == "v1") == (folder == names[0]), names)
    as_cases, as_attempts = asked(logs)
    assert counts(logs, columns=as_cases) == (12, 6)
    assert counts(logs, columns=as_attempts) == (6, 0)


def test_a_files_id_is_the_same_whatever_folders_and_paths_lead_to_it():
    logs = per_case("{version}/{version}-2026/hard/t{case}.json")
    assert set(lab.load("v1")["case_id"]) == set(lab.load(logs)["case_id"]) == {f"t{case}" for case in range(6)}


def test_a_seeds_folder_holds_attempts_and_a_cases_folder_names_it():
    assert counts(per_case("{version}/{folder}/t{case}.json", folders=("seed1", "seed2"))) == (6, 0)
    per_case("deep/{version}/t{case}/result.json", lambda version, _, case: version == "v1" or case > 0)
    assert list(lab.compare(["deep/v1", "deep/v2"]).broke) == ["t0"]


def test_one_folder_of_cases_is_one_version_with_or_without_an_executor():
    logs = per_case("{version}/t{case}.json", lambda version, _, case: version == "v1" or case > 2)
    assert pass_rates("v2") == {"v2": 0.5}
    with ThreadPoolExecutor(1) as executor:
        assert counts(logs, executor=executor) == (6, 3)


def test_a_page_without_text_names_no_file_that_is_named_for_its_question(cli):
    logs = per_case("{version}/what is the secret dose for patient {case}.json")
    assert cli("review", *logs, "--no-text", "--out", "page.html").code == 0
    assert "secret dose" not in Path("page.html").read_text() + Path("page.ipynb").read_text()


def test_a_finer_id_does_not_unseal_the_cases_that_a_split_knows():
    truth = lambda i: "" if i == 5 else f"cause {i}"  # noqa: E731
    logs = [table(f"v{n}.csv", 21, id=lambda i: f"q{i % 20}", true_cause=truth, passed=1) for n in (1, 2)]
    split = table("sides.csv", case_id=lambda i: f"q{i}", split=lambda i: "held_out" if i < 4 else "dev")
    as_cases, as_attempts = asked(logs)
    assert counts(logs, split=split, columns=as_attempts) == (16, 0)
    with pytest.raises(lab.InputError, match="would not seal them: it has 'q0' for 'q0/"):
        lab.compare(logs, split=split, columns=as_cases)


def test_the_whole_attempts_time_is_its_latency_and_a_flag_is_no_count():
    row = lab.load(table("a.csv", id=str, passed=1, response_time_s=2, generation_time_s=1, retry_used=True)).iloc[0]
    assert row["latency_ms"] == 2000 and "retries" not in row


def test_a_note_on_most_rows_does_not_make_one_the_header():
    write("a.csv", "question,answer,correct,\nq0,a,no,\nq1,b,yes,checked\nq2,c,yes,checked\nq3,d,no,checked\n")
    assert lab.load("a.csv")["passed"].tolist() == [False, True, True, False]


def test_a_wide_title_is_not_the_header_above_one_with_a_number():
    write("a.csv", "Model,gpt,Owner,\nquestion,passed,0.5,notes\nq0,fail,0.0,x\nq1,pass,0.1,x\n")
    assert pass_rates("a.csv") == {"a": 0.5}


def variant_run(path, variants, right):
    def variant(i):
        return variants[i // 20]

    return table(path, 20 * len(variants), id=lambda i: i % 20, variant=variant, correct=lambda i: i % 20 < right)


@pytest.mark.parametrize("folder_each", [False, True])
def test_paths_that_share_only_half_of_a_version_are_not_pooled_unasked(offered, folder_each):
    if folder_each:
        logs = [variant_run(f"{model}/{v}/r.csv", [v], right) for model, right in RIGHT.items() for v in ("v1", "v2")]
    else:
        logs = [variant_run(f"{model}/r.csv", ["v1", "v2"], right) for model, right in RIGHT.items()]
    apart, pooled = offered("rates", *logs)
    assert pooled == "repeat="
    expected = {f"{model}/{v}": rate for model, rate in RATES.items() for v in ("v1", "v2")}
    assert pass_rates(logs, columns={"version": apart.removeprefix("version=")}) == expected


def test_paths_in_numbered_folders_are_attempts():
    logs = [variant_run(f"seed{n}/r.csv", ["v1", "v2"], right) for n, right in enumerate(RIGHT.values())]
    assert pass_rates(logs) == {"v1": 0.6, "v2": 0.6}
