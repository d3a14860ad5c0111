"""JSON of any ordinary shape gives its cases and attempts, or is refused where it has two readings."""

import json

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import write

T, F = True, False
RECORDS = {"a": {"passed": T}, "b": {"passed": F}, "c": {"passed": None}}
BARE = {"a": T, "b": F, "c": None}
FRAME = pd.DataFrame({"id": list(BARE), "passed": list(BARE.values())})
ATTEMPTS = [["a", T], ["a", F], ["b", F], ["b", F]]


def load(document, **options):
    return lab.load(write("run.json", json.dumps(document, indent=1)), **options)


def cells(frame, *columns):
    chosen = frame[["case_id", *columns]].astype(object)
    return chosen.where(chosen.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        RECORDS | {"c": None},
        RECORDS | {"summary": {"passed": 1, "total": 3}, "seconds": 4.5},
        {"summary": {"passed": 1, "total": 3}, "results": RECORDS},
        {"id": "run-7", "overview": {"right": 1, "wrong": 1, "x": 0, "y": 0}, "by_question": RECORDS},
        {"results": RECORDS, "warnings": [{"text": "slow"}]},
        BARE,
        BARE | {"mean": 0.5, "model": "small"},
        {"a": "PASS", "b": "fail", "c": "skipped"},
        {"a": 1, "b": 0, "c": None},
        {"results": BARE, "accuracy": 0.5},
        {"passed": BARE, "output": {"a": "x", "b": "y"}},
        {"a": [T], "b": [F], "c": []},
        *(json.loads(FRAME.to_json(orient=orient)) for orient in ("columns", "index")),
        FRAME.to_dict("list"),
    ],
    ids=json.dumps,
)
def test_keys_are_cases(document):
    assert cells(load(document), "passed") == [["a", T], ["b", F], ["c", None]]


def test_a_bare_number_is_a_score_under_its_own_name_if_it_has_one():
    scores = {"1.10": 0.5, "1.1": 0.25}
    assert cells(load(scores), "score") == [["1.10", 0.5], ["1.1", 0.25]]
    assert cells(load({"toxicity": scores}), "toxicity") == [["1.10", 0.5], ["1.1", 0.25]]


def test_a_case_can_be_called_summary():
    assert load(RECORDS | {"summary": {"passed": F}})["case_id"].tolist() == ["a", "b", "c", "summary"]


def test_the_version_and_what_was_left_out():
    frame = load({"version": "v3", "results": RECORDS, "stats": {"n": 3}})
    assert set(frame["version"]) == {"v3"}
    assert "run.json: read the keys of results as cases, and left out stats." in frame.attrs["promptlab"]["notes"]


def test_a_field_for_each_version_is_the_wide_layout():
    old = dict.fromkeys("abcdef", T)
    path = write("run.json", json.dumps({"old": old, "new": old | {"b": F}}))
    assert lab.compare(path, baseline="old", candidate="new").broke == ["b"]


def test_an_object_that_is_one_case_stays_one_row():
    frame = load({"id": "a", "passed": T, "checks": {"json": {"passed": T}, "tone": {"passed": F}}})
    assert cells(frame, "passed") == [["a", T]]


@pytest.mark.parametrize(
    "document",
    [
        {"a": [T, F], "b": [F, F]},
        {"a": [{"passed": T}, {"passed": F}], "b": [{"passed": F}, {"passed": F}]},
        {"results": {"a": {"passed": [T, F]}, "b": {"passed": [0, 0]}}, "mean": 0.25},
        [{"case_id": "a", "passed": [T, F]}, {"case_id": "b", "passed": ["fail", "fail"]}],
    ],
    ids=json.dumps,
)
def test_a_list_of_grades_is_attempts(document):
    assert cells(load(document), "passed") == ATTEMPTS


def test_answers_go_with_their_marks_and_other_lists_stay_whole():
    document = {
        "answers": {"a": ["w", "x"], "b": ["p", "q"]},
        "marks": {"a": [T, F], "b": [F, F]},
        "tags": {"a": ["easy", "short"], "b": ["hard", "long"]},
        "mean": 0.25,
    }
    frame = load(document, columns={"passed": "marks"})
    assert cells(frame, "passed") == ATTEMPTS
    assert frame["answers"].tolist() == ["w", "x", "p", "q"] and frame["tags"][0] == '["easy","short"]'


@pytest.mark.parametrize(
    "record",
    [
        {"passed": T, "retrieved_contexts": ["x", "y"], "relevant": [T, F], "ranks": [1, 2]},
        {"faithfulness": 0.5, "claims_supported": [T, F]},
        {"output": [1, 0], "expected": [1, 0]},
        {"output": "x", "expected": "x", "token_ids": [5, 6]},
    ],
    ids=json.dumps,
)
def test_a_list_that_is_data_is_not_attempts(record):
    assert load({"a": record, "b": record})["case_id"].tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("document", "said"),
    [
        ({"x": {"p": T, "q": F}, "y": {"p": T, "q": T}}, "its cases could be 'x', 'y', or 'p', 'q'"),
        ({"maths": dict.fromkeys("abcdefg", T), "safety": {"z": F}}, "several objects"),
        ({"old": [T] * 9, "new": [F] * 9}, "could be a case's attempts or a run's cases"),
        ({"a": 0.5, "b": 0.7, "c": 0.6, "mean": 0.6}, "'mean' could be a case or a total"),
        ({"accuracy": 0.8, "f1": 0.7, "examples": 20}, "seems to hold totals"),
        ({"a": T, "b": F, "c": "so-so"}, "key 'c': passed is 'so-so'"),
        ({"a": {"passed": [T, F], "score": [0.5]}}, r"key 'a': passed is '\[true,false\]'"),
        ({"a": {"passed": [T, F], "output": "one answer"}}, r"key 'a': passed is '\[true,false\]'"),
        ({"case_id": ["a", "b"], "passed": [T]}, "'passed' is not as long"),
    ],
)
def test_what_has_two_readings_or_none_is_refused(document, said):
    with pytest.raises(lab.InputError, match=said):
        load(document)


def test_a_case_given_twice_is_not_lost():
    with pytest.raises(lab.InputError, match='same key twice.*"a"'):
        lab.load(write("run.json", '{"a": false, "b": true, "a": true}'))


@pytest.mark.parametrize("guess_from", [0, 1 << 30])
@pytest.mark.parametrize("as_list", [False, True])
@pytest.mark.parametrize(
    ("field", "columns"),
    [
        ('"case_id": @', {}),
        ('"number": @', {"case_id": "number"}),
        ('"doc": {"number": @}', {"case_id": "doc.number"}),
        ('"metadata": {"number": @}', {"case_id": "number"}),
    ],
)
def test_an_unquoted_id_is_kept_as_written_wherever_it_first_appears(monkeypatch, guess_from, as_list, field, columns):
    monkeypatch.setattr("promptlab.read.json_rows._GUESS_FROM", guess_from)
    ids = [*(f'"c{number}"' for number in range(10_000)), "7", "1.10", "1.1", "1e2"]
    rows = ["{" + field.replace("@", case) + ', "passed": true}' for case in ids]
    path = write("run.json", "[" + ",\n".join(rows) + "]" if as_list else "\n".join(rows))
    assert lab.load(path, columns=columns)["case_id"].tolist()[-4:] == ["7", "1.10", "1.1", "1e2"]


def test_a_late_accent_in_windows_1252():
    lines = "".join(f'{{"case_id": "c{number}", "passed": true}}\n' for number in range(10_000))
    path = write("run.jsonl", (lines + '{"case_id": "é", "passed": false}\n').encode("cp1252"))
    assert lab.load(path)["case_id"].iloc[-1] == "é"


def test_a_key_on_each_line_is_its_case():
    rows = lab.load(write("a.jsonl", '{"P1": {"correct": "1"}}\n{"P2": {"correct": "0"}}\n'))
    assert rows[["case_id", "passed"]].to_numpy().tolist() == [["P1", True], ["P2", False]]
    wrapped = write("b.jsonl", '{"row": {"id": "a", "ok": true}}\n{"row": {"id": "b", "ok": false}}\n')
    assert lab.load(wrapped, columns={"case_id": "row.id", "passed": "row.ok"})["case_id"].tolist() == ["a", "b"]
