"""Constructed JSON in which the first record, or the list of results, is not all that there is to read."""

import json

import pandas as pd
import pytest

import promptlab as lab
from promptlab.read import sql
from tests.logs import pass_rates, write

ANSWER = {"output": "4", "expected": "4"}


def saved(records, as_list=False, name="run.json"):
    numbered = [{"case_id": f"c{i}"} | record for i, record in enumerate(records)]
    return write(name, json.dumps(numbered) if as_list else "".join(json.dumps(row) + "\n" for row in numbered))


def loaded(document):
    return lab.load(write("run.json", json.dumps(document, indent=1)))


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def tone(passed):
    return {"metrics": [{"name": "tone", "passed": passed}]}


def rows(ids, **fields):
    return [{"id": case, "passed": True} | fields for case in ids]


@pytest.fixture
def rate(cli):
    """The pass rate that `gate` finds. Only it guesses at a large file's fields."""
    return lambda path: cli("gate", path, "--format", "json").json()["overall"]["candidate_rate"]


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr("promptlab.read.json_rows._GUESS_FROM", 0)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("as_list", [False, True])
@pytest.mark.parametrize("lasting", [1, 30])
@pytest.mark.parametrize(
    ("outage", "later"),
    [
        (ANSWER | {"metrics": []}, lambda passed: ANSWER | tone(passed)),
        (ANSWER | {"metrics": None}, lambda passed: ANSWER | tone(passed)),
        ({"error": "down"}, lambda passed: ANSWER | tone(passed)),
        ({"passed": []}, lambda passed: {"passed": [passed, passed]}),
        ({"error": "down", "output": None}, lambda passed: {"runs": [{"passed": passed}] * 2}),
    ],
)
def test_the_first_records_may_lack_the_lists_that_hold_the_grades(rate, outage, later, lasting, as_list):
    assert rate(saved([outage] * lasting + [later(i < 10) for i in range(40)], as_list)) == 0.25


@pytest.mark.parametrize("graded", [{"passed": True}, {"score": 1}, ANSWER])
def test_an_outage_costs_a_large_log_no_pass(monkeypatch, rate, graded):
    monkeypatch.setattr("promptlab.read.json_rows._GUESS_FROM", 0)
    statements, run = [], sql.run
    monkeypatch.setattr(sql, "run", lambda statement, *rest: statements.append(statement) or run(statement, *rest))
    about = {"tags": [], "note": None, "error": None}
    assert rate(saved([about | dict.fromkeys(graded) | {"error": "down"}] + [about | graded] * 30)) == 1
    assert any("read_json(" in statement for statement in statements)
    assert not any("read_json_objects(" in statement for statement in statements)


@pytest.mark.parametrize("own", [{"result": "It is four."}, {"score": None}])
def test_a_text_or_a_null_is_no_grade_beside_a_list_of_graders(own):
    def graders(i):
        return [{"name": "tone", "passed": True}, {"name": "facts", "passed": i < 2}]

    frame = lab.load(saved([own | {"input": f"Question {i}", "metrics": graders(i)} for i in range(8)]))
    assert cells(frame.passed) == cells(frame.check_facts) == [True] * 2 + [False] * 6


def test_a_grade_that_other_rows_have_is_unscored_where_it_is_null():
    details = {"metrics": [{"name": name, "passed": True} for name in ("tone", "facts")]}
    frame = lab.load(saved([{"score": score} | details for score in (None, 0.5, 0.25, 0.75)]))
    assert cells(frame.score) == [None, 0.5, 0.25, 0.75] and "check_tone" not in frame


def test_a_section_describes_its_rows():
    refunds = {"name": "A", "category": "refunds", "critical": True, "results": rows("ab") + rows("c", critical=False)}
    greetings = {"name": "B", "category": "greetings", "results": rows("de") + rows("f", category="thanks")}
    frame = loaded({"sections": [refunds, greetings]})
    assert cells(frame.family) == ["refunds"] * 3 + ["greetings"] * 2 + ["thanks"]
    assert frame.case_id[frame.protected.fillna(False)].tolist() == ["a", "b"]
    assert loaded(refunds).protected.tolist() == [True, True, False]


def test_a_run_has_its_own_family_and_may_count_what_is_critical():
    frame = loaded(
        [{"model": name, "family": name[:-1], "critical": 1, "results": rows("abc")} for name in ("a1", "b1")]
    )
    assert not {"family", "protected"} & set(frame)


@pytest.mark.parametrize("errored", [{"error": "down"}, {"message": "down"}])
@pytest.mark.parametrize(
    "results",
    [
        rows("abc"),
        [row | {"prompt": row["id"]} for row in rows("abc")],
        rows("abc", version="v1"),
        [{"id": case, "exception": None} | ANSWER for case in "abc"],
    ],
)
def test_the_cases_in_a_list_of_errors_are_unscored(results, errored):
    frame = loaded({"results": results, "errors": [{"id": case} | errored for case in "de"]})
    assert dict(zip(frame.case_id, cells(frame.passed), strict=True)) == dict.fromkeys("abc", True) | dict.fromkeys(
        "de"
    )
    assert cells(frame.error) == [None] * 3 + ["down"] * 2


def test_each_run_has_its_own_errors():
    runs = {"v1": {"results": rows("abcd")}, "v2": {"results": rows("abc"), "errors": [{"id": "d", "error": "down"}]}}
    frame = loaded(runs)
    assert frame.passed.isna().groupby(frame.version).sum().to_dict() == {"v1": 0, "v2": 1}


@pytest.mark.parametrize(
    "errors",
    [["d timed out"], {"d": "down"}, [{"message": "down"}], [{"id": "a", "error": "again"}]],
)
def test_errors_that_name_no_other_case_are_noted(errors):
    frame = loaded({"results": rows("abc"), "errors": errors})
    assert cells(frame.passed) == [True] * 3
    assert "left out 1 item of errors" in " ".join(frame.attrs["promptlab"]["notes"])


@pytest.mark.parametrize("place", [0, 18, 19, 20, 39])
def test_no_one_cell_decides_whether_a_run_is_read(place):
    runs = {name: [{"id": f"q{i}", "passed": 1} for i in range(40)] for name in ("weak", "middling", "strong")}
    runs["strong"][place]["passed"] = "N/A"
    assert loaded(runs).groupby("version").size().to_dict() == dict.fromkeys(runs, 40)


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize(("label", "rate"), [("MYTH", 0), (None, None)])
def test_a_run_with_no_known_word_among_its_grades_is_read(keyed, label, rate):
    def run(model, word):
        items = {f"q{i}": {"label": word} for i in range(30)}
        return {"model": model, "items": items if keyed else [{"id": case} | row for case, row in items.items()]}

    log = write("runs.json", json.dumps({"models": [run("m1", "CORRECT"), run("m2", label), run("m3", "CORRECT")]}))
    rates = lab.load(log, columns={"passed": "label==CORRECT"}).groupby("version")["passed"].mean()
    assert dict(zip(rates.index, cells(rates), strict=True)) == {"m1": 1, "m2": rate, "m3": 1}


def test_a_section_with_no_known_word_among_its_grades_counts():
    words = {"law": "CORRECT", "maths": "CORRECT", "diet": "MYTH"}
    sections = {name: [{"id": f"{name}{i}", "label": word} for i in range(10)] for name, word in words.items()}
    obs = lab.load(write("exam.json", json.dumps(sections)), columns={"passed": "label==CORRECT"})
    assert (len(obs), obs["passed"].sum()) == (30, 20)


@pytest.mark.parametrize("key", ["errors", "skipped"])
def test_a_list_of_blank_rows_like_the_results_is_unscored(key):
    obs = loaded({"results": rows("abcdef"), key: rows("gh", passed=None)})
    assert cells(obs["passed"]) == [True] * 6 + [None] * 2


def test_a_blank_sheet_beside_two_runs_is_no_version():
    obs = loaded({"baseline": rows("abcd"), "candidate": rows("abcd"), "human_review": rows("abcd", passed=None)})
    assert set(obs["version"]) == {"baseline", "candidate"}


def test_a_dataset_with_words_for_verdicts_is_not_taken_for_the_results():
    cases = [{"id": i, "text": f"t{i}", "kind": "x", "expected_result": "fail" if i else "pass"} for i in range(30)]
    assert loaded({"test_cases": cases, "results": rows(range(30))})["passed"].all()


def test_rival_lists_get_one_error_when_a_column_is_chosen(cli):
    log = write("run.json", json.dumps({"results": rows("abcdef"), "failures": rows("ab", passed=False)}))
    result = cli("gate", log, "--column", "passed=passed")
    assert result.code == 2 and "several lists" in result.err


def reviews(count):
    return [{"id": i, "question": f"Is review {i} fair?", "rating": i % 5 + 1} for i in range(count)]


@pytest.mark.parametrize("in_runs", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "size"), [("dataset", "judgments", 30), ("dataset", "results", 200), ("cases", "results", 30)]
)
def test_unlike_lists_that_grade_the_same_cases_are_refused_until_a_grade_is_named(first, second, size, in_runs):
    run = {first: reviews(size), second: rows(range(30), passed=False)}
    log = write("run.json", json.dumps({"v1": run, "v2": run} if in_runs else run))
    for columns in {}, {"case_id": "id"}:
        with pytest.raises(lab.InputError, match=f"lists of graded cases \\('{first}', '{second}'\\)"):
            lab.load(log, columns=columns)
    assert cells(lab.load(log, columns={"passed": "passed"})["passed"]) == [False] * 30 * (1 + in_runs)


def test_the_results_are_not_passed_over_for_a_list_with_a_grade_of_the_same_name():
    retrieval = rows(range(30), documents=3, index="faq", depth=5)
    with pytest.raises(lab.InputError, match="lists of graded cases"):
        loaded({"retrieval": retrieval, "results": rows(range(30), passed=False)})


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("key", "verdict"), [("idx", "passed"), ("id", "passed"), ("id", "verdict")])
def test_results_that_all_succeed_do_not_hide_the_verdicts_in_a_list_of_their_length(order, key, verdict):
    graded = [{key: i, verdict: "pass" if i % 3 else "fail", "judge": "j", "why": "w"} for i in range(30)]
    calls = [{"id": i, "question": f"q{i}", "output": "o", "success": True, "http": 200} for i in range(30)]
    with pytest.raises(lab.InputError, match="lists of graded cases"):
        loaded(dict([("graded", graded), ("results", calls)][::order]))


def test_a_rival_list_in_a_later_run_is_refused_too():
    with pytest.raises(lab.InputError, match="lists of graded cases"):
        loaded({"v1": {"items": reviews(30)}, "v2": {"items": reviews(30), "judgments": rows(range(30), passed=False)}})


def retrieval(recall):
    return [{"id": i, "recall": recall + i / 100, "index": "faq", "depth": 5} for i in reversed(range(30))]


def test_a_rival_of_the_results_gives_each_row_the_grades_of_its_case(cli):
    log = write("run.json", json.dumps({"results": rows(range(30)), "retrieval": retrieval(0)}))
    assert list(map(float, lab.load(log)["grades.retrieval.recall"])) == [i / 100 for i in range(30)]
    assert "added the grades in retrieval" in " ".join(cli("rates", log).out.split())


@pytest.mark.parametrize(("recall", "code"), [(0.1, 3), (0.6, 0)])
@pytest.mark.parametrize("in_one_file", [False, True])
def test_a_fall_in_a_rival_of_the_results_does_not_ship(cli, recall, code, in_one_file):
    old, new = ({"results": rows(range(30)), "retrieval": retrieval(own)} for own in (0.6, recall))
    files = {"runs.json": {"old": old, "new": new}} if in_one_file else {"old.json": old, "new.json": new}
    logs = [write(name, json.dumps(document)) for name, document in files.items()]
    words = ["gate", *logs, "--baseline", "old", "--candidate", "new"]
    assert cli(*words).code == code
    assert cli(*words, "--column", "score_recall=grades.retrieval.recall").code == bool(code)


def test_a_rival_does_not_take_the_place_of_exact_match():
    answers = [{"id": i, "output": "5", "expected": "4"} for i in range(30)]
    hits = [{"id": i, "hit": True, "index": "faq", "depth": 5} for i in range(30)]
    log = write("run.json", json.dumps({"results": answers, "retrieval": hits}))
    with pytest.raises(lab.InputError, match="lists of graded cases"):
        lab.load(log)
    assert pass_rates(log, columns={"passed": "match(output,expected)"}) == {"run": 0}


def test_a_rival_of_the_results_with_several_rows_for_a_case_is_refused():
    with pytest.raises(lab.InputError, match="lists of graded cases"):
        loaded({"results": rows(range(30)), "retrieval": retrieval(0)[:20] + retrieval(0)[:5]})


@pytest.mark.parametrize(
    "beside", [{"latency": {"search": {"p50": 1.2}, "answer": {"p50": 3.1}}}, {"by": {"a": 0.5, "b": 0.7, "c": 0.2}}]
)
def test_the_figures_of_a_run_with_no_results_are_not_its_cases(beside):
    with pytest.raises(lab.InputError, match="its list of cases is empty"):
        loaded({"name": "nightly", "cases": [], **beside})


@pytest.mark.parametrize(
    "beside",
    [
        {"timings": [{"id": i, "status": 200, "ms": 5} for i in range(30)]},
        {"calls": [{"id": i, "ok": True, "ms": 5} for i in range(30)]},
        {"worst": [{"id": i, "judge_score": 0.1, "why": "curt"} for i in range(5)]},
        {"needs_review": rows(range(3), passed="unsure")},
    ],
)
def test_a_list_of_statuses_or_of_a_few_cases_again_is_no_rival(beside):
    assert cells(loaded({"questions": rows(range(30), passed=False), **beside})["passed"]) == [False] * 30


def model(name, label):
    totals = {"n": 30, "correct": 30 * (label == "CORRECT")}
    items = [{"id": i, "label": label} for i in range(30)]
    return {"model": name, "label": name.upper(), "easy": totals, "hard": totals, "items": items}


def test_a_run_that_never_passes_is_not_passed_over_for_its_totals():
    log = write("run.json", json.dumps([model("a", "CORRECT"), model("b", "NEITHER"), model("c", "CORRECT")]))
    assert pass_rates(log, columns={"passed": "label==CORRECT"}) == {"a": 1, "b": 0, "c": 1}


@pytest.mark.parametrize("crashed", [{"items": []}, {"error": "out of memory"}])
@pytest.mark.parametrize("as_list", [False, True])
def test_a_note_counts_the_runs_that_have_no_rows(cli, crashed, as_list):
    runs = {"v1": {"items": rows(range(30))}, "v2": {"items": rows(range(30))}, "v3": crashed}
    document = [{"model": name} | run for name, run in runs.items()] if as_list else runs
    printed = cli("rates", write("run.json", json.dumps(document, indent=1))).out
    assert "left out 1 run with no rows" in " ".join(printed.split())


def test_graded_results_with_no_usual_id_are_read_before_a_list_of_the_cases():
    challenges = [{"id": f"c{i}", "known_issues": i} for i in range(12)]
    results = [{"question": f"c{i}", "metrics": {"f1": i / 20}} for i in range(12)]
    assert list(loaded({"challenges": challenges, "results": results})["score_metrics_f1"]) == [
        i / 20 for i in range(12)
    ]


def test_graded_cases_beside_an_empty_list_of_results_are_read():
    assert len(loaded({"results": [], "by_case": {f"c{i}": {"passed": True} for i in range(9)}})) == 9


@pytest.mark.parametrize(("key", "columns"), [("idx", {}), ("task_id", {}), ("puzzle", {"case_id": "puzzle"})])
def test_cases_with_as_many_attempts_as_there_are_cases_are_no_runs(key, columns):
    cases = [{key: i, "trials": [{"passed": attempt < 3} for attempt in range(30)]} for i in range(30)]
    obs = lab.load(write("run.json", json.dumps(cases)), columns=columns)
    assert (obs["version"].nunique(), obs["case_id"].nunique(), obs["passed"].sum()) == (1, 30, 90)


def test_a_few_tasks_with_many_rows_are_not_taken_for_cases():
    tasks = [
        {"task_id": name, "pass_rate": 0.5, "results": [{"passed": i % 2 == 0} for i in range(40)]} for name in "ab"
    ]
    assert len(lab.load(write("run.json", json.dumps(tasks)), columns={"case_id": "@row"})) == 80


def test_a_rival_is_refused_where_a_late_row_has_grades_of_its_own():
    results = [*rows(range(29)), {"id": 29, "passed": True, "grades": None}]
    with pytest.raises(lab.InputError, match="lists of graded cases"):
        loaded({"results": results, "retrieval": retrieval(0)})


@pytest.mark.parametrize("count", [2, 7])
def test_a_shorter_list_that_grades_other_cases_is_not_dropped(cli, count):
    extraction = [{"input": f"q{i}", "pass": False} for i in range(count)]
    log = write(
        "run.json", json.dumps({"extraction": extraction, "reports": [{"case": i, "score": 0.9} for i in range(12)]})
    )
    with pytest.raises(lab.InputError, match=r"lists of graded cases \('reports', 'extraction'\)"):
        lab.load(log)
    assert pass_rates(log, columns={"passed": "pass"}) == {"run": 0}
    assert "left out the grades in extraction" in " ".join(cli("rates", log, "--column", "score=score").out.split())


@pytest.mark.parametrize(
    "beside",
    [
        [{"id": f"topic{i}", "score": 0.5, "n": 5} for i in range(6)],
        [{"id": "gpt", "score": 0.5}],
        [{"case_id": i, "score": 0.1, "why": "curt"} for i in range(6)],
    ],
)
def test_a_summary_or_the_same_cases_under_another_key_is_no_rival(beside):
    assert len(loaded({"results": rows(range(30)), "more": beside})) == 30


def test_without_text_a_refusal_hides_the_names_of_the_lists_and_keeps_its_advice(cli):
    log = write("run.json", json.dumps({"the secret": reviews(30), "judgments": rows(range(30))}))
    printed = cli("gate", log, "--no-text").err
    assert "secret" not in printed and "passed=match(OUTPUT,EXPECTED)" in printed


def test_a_record_with_several_lists_of_rows_gets_one_error(cli):
    record = {
        "task_id": "a",
        "steps": [{"n": 1}],
        "x": {"y": {"z": {"results": rows("abcdef"), "failures": rows("ab")}}},
    }
    result = cli("rates", write("run.json", json.dumps(record)))
    assert result.code == 2 and "several lists" in result.err and "Traceback" not in result.err


def test_the_results_are_read_before_or_after_a_rival_of_their_length():
    lists = {"results": rows(range(30)), "retrieval": retrieval(0)}
    pd.testing.assert_frame_equal(loaded(dict(reversed(lists.items()))), loaded(lists))
