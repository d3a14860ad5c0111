"""Constructed tables whose cases and versions show only in their values."""

import pytest

import promptlab as lab
from tests.logs import pass_rates, readings, table

SIDES = {"baseline": "old", "candidate": "new"}


def two_files(rows=40, **columns):
    """The second file has its rows in the other order, and fails the first quarter of the cases."""
    backwards = {name: (lambda i, own=own: own(rows - 1 - i)) for name, own in columns.items()}
    old = table("v1.csv", rows, **columns, passed=True)
    return [old, table("v2.csv", rows, **backwards, passed=lambda i: rows - 1 - i >= rows // 4)]


def one_file(header="arm_name", cases=40, **columns):
    own = {name: (lambda i, value=value: value(i % cases)) for name, value in columns.items()}
    version = {header: lambda i: ["old", "new"][i // cases]}
    return table("log.csv", 2 * cases, **version, **own, passed=lambda i: not cases <= i < cases + cases // 4)


def counts(logs, **options):
    found = lab.compare(logs, **options).counts
    return found["paired"], found["broke"]


KEYS = {
    "a text with no telling name": {"task": lambda i: "ab"[i % 2], "claim": lambda i: f"Claim {i}"},
    "two columns": {"company": lambda i: f"c{i // 4}", "field": lambda i: "wxyz"[i % 4], "truth": lambda i: 7 * i},
    "three columns": {"a1": lambda i: "pq"[i % 2], "a2": lambda i: "rstu"[i // 2 % 4], "a3": lambda i: f"n{i // 8}"},
    "an id of the source": {"id": lambda i: i // 2, "question": lambda i: f"Why {i}?"},
    "an input that many cases have": {"question": lambda i: "Describe it.", "image": lambda i: f"{i}.png"},
    "ids that start again": {"id": lambda i: i % 20, "subject": lambda i: "xy"[i // 20], "gold": lambda i: f"g{i}"},
    "two usual ids": {"task_id": lambda i: i // 10, "question_id": lambda i: i},
    "a prompt's id": {"prompt_id": lambda i: f"p{i}"},
}


@pytest.mark.parametrize("columns", KEYS.values(), ids=KEYS)
def test_the_case_is_what_the_versions_have_alike(columns):
    assert counts(two_files(**columns)) == (40, 10)
    assert counts(one_file(**columns), **SIDES) == counts(one_file("model", **columns), **SIDES) == (40, 10)


def test_an_id_that_each_run_made_anew_gives_way_to_one_that_pairs():
    logs = [table(f"v{n}.csv", id=lambda i, n=n: f"{n}-{i}", claim=lambda i: f"c{i}", passed=n == 1) for n in (1, 2)]
    assert counts(logs) == (20, 20)
    columns = {"id": str, "task_id": lambda i: i % 10, "model": lambda i: "ab"[i // 10]}
    assert pass_rates(table("a.csv", **columns, passed=lambda i: i < 12)) == {"a": 1, "b": 0.2}


def test_rows_pair_by_place_only_if_they_agree_in_place(offered):
    def run(name, shift, passed):
        return table(name, 40, gold=lambda i: "ABCD"[(i * i + i // 3 + shift) % 4], passed=passed)

    assert counts([run("v1.csv", 0, True), run("v2.csv", 0, lambda i: i > 9)]) == (40, 10)
    assert list(offered("gate", "v1.csv", run("v3.csv", 1, True))) == ["case_id=@row"]


def test_evenly_repeated_texts_are_attempts_and_not_more_cases():
    assert counts(two_files(120, claim=lambda i: f"Claim {i // 3}")) == (40, 10)


def test_a_shorter_run_pairs_with_the_cases_that_it_has():
    logs = [table(f"v{n}.csv", 100 * n, claim=lambda i: f"Claim {i}", passed=True) for n in (1, 3)]
    assert counts(logs) == (100, 0)


def test_variants_of_a_case_stay_a_group():
    frame = lab.compare(one_file(id=lambda i: i // 2, language=lambda i: ["en", "fr"][i % 2]), **SIDES).cases
    assert (len(frame), frame["group"].nunique()) == (40, 20)


def test_ids_that_start_again_in_a_longer_level_are_other_cases():
    log = one_file(id=lambda i: i % 30, level=lambda i: 1 + i // 30, cases=50)
    assert counts(log, **SIDES) == (50, 12) and "group" not in lab.compare(log, **SIDES).cases


def test_the_annotators_of_a_case_are_its_attempts():
    assert counts(one_file(id=lambda i: i // 2, annotator=lambda i: "AB"[i % 2]), **SIDES) == (20, 5)


def test_a_whole_prompt_is_no_versions_name(offered):
    log = table("a.csv", 40, id=lambda i: i % 20, prompt=lambda i: f"Be\n{i // 20}", passed=lambda i: i < 25)
    results = offered("rates", log, "--format", "json")
    assert sorted(row["rate"] for row in results["version=hash(prompt)"].json()) == [0.25, 1]


def test_a_wide_table_needs_no_id():
    log = table("a.csv", title=lambda i: "xy"[i % 2], plain_correct=True, rag_correct=lambda i: i > 4)
    assert counts(log, baseline="plain", candidate="rag") == (20, 5)


def test_pairs_of_models_that_change_from_row_to_row_are_refused():
    sides = {"model_a": lambda i: "xy"[i % 2], "model_b": lambda i: "yx"[i % 2]}
    with pytest.raises(lab.InputError, match="from row to row"):
        lab.load(table("a.csv", id=str, **sides, winner=lambda i: ["model_a", "model_b"][i % 2]))


@pytest.mark.parametrize("header", ["id", "test_id"])
def test_an_id_for_each_row_of_one_file_gives_way_too(header):
    columns = {header: str, "claim": lambda i: f"c{i % 10}", "model": lambda i: "ab"[i // 10]}
    assert pass_rates(table("a.csv", **columns, passed=lambda i: i < 12)) == {"a": 1, "b": 0.2}


@pytest.mark.parametrize("header", ["id", "text"])
def test_runs_on_other_cases_are_not_paired_by_their_subjects(cli, header):
    own = [{header: lambda i, n=n: f"{n}-{i}", "subject": lambda i, n=n: f"s{(i + n) % 25}"} for n in (0, 1)]
    result = cli("gate", *(table(f"v{n}.csv", 100, **own[n], passed=True) for n in (0, 1)))
    assert result.code in (2, 3)


def test_each_command_runs_where_a_table_with_no_id_may_be_wide(offered):
    assert len(offered("rates", table("a.csv", q=lambda i: f"q{i}", terse=True, warm=False))) > 1


def test_cases_that_share_a_text_are_not_pooled_if_anything_tells_them_apart():
    columns = {"ideal": lambda i: f"Answer {i % 99}", "question": lambda i: f"Why {i // 2}?"}
    assert counts(two_files(100, **columns)) == (100, 25)
    in_one_order = [table(f"v{n}.csv", 100, ideal=columns["ideal"], passed=True) for n in (1, 2)]
    assert counts(in_one_order) == (100, 0)


def test_an_id_whose_name_is_one_word_and_whose_versions_differ_in_length():
    rows = {"system": lambda i: ["old", "new"][i >= 90], "docid": lambda i: 1000 + i % 90 // 3}
    log = table("log.csv", 174, **rows, worker_id=lambda i: f"w{i % 3}", passed=lambda i: not 90 <= i < 99)
    assert counts(log, **SIDES) == (28, 3)


def test_two_files_are_never_pooled_into_the_versions_of_a_section(offered):
    columns = {"question": lambda i: f"Why {i % 20}?", "part": lambda i: ["all", "hard"][i // 20]}
    logs = [table(f"v{n}.csv", 40, **columns, passed=True) for n in (1, 2)]
    assert not [flags for flags in offered("gate", *logs) if "version=" in flags]


def test_one_row_with_another_models_name_does_not_make_an_answer_the_case():
    def audit(i):
        return {"model_used": "gpt" if i else "(no call)", "issues": [{"field": f"f{i}"}] if i > 1 else []}

    with pytest.raises(lab.InputError, match="If fixture names the case"):
        lab.load(table("log.jsonl", 17, fixture=lambda i: f"{i}.json", audit=audit, passed=True))


@pytest.mark.parametrize("logs", [["runs/old.csv", "runs/new.csv"], "runs"])
def test_a_session_that_the_versions_share_is_offered_as_the_case(logs):
    table("runs/old.csv", session_id=lambda i: f"s{i}", batch_id=lambda i: f"a{i}", passed=lambda i: i < 10)
    table("runs/new.csv", session_id=lambda i: f"s{19 - i}", batch_id=lambda i: f"b{i}", passed=lambda i: i >= 10)
    [by_session] = readings(logs)
    assert lab.compare(logs, baseline="old", candidate="new", **by_session).counts["unchanged"] == 20
