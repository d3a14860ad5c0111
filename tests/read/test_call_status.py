"""Constructed logs in which `success` may only say that the answer ran."""

import json

import pytest

import promptlab as lab
from tests.logs import pass_rates, readings, table, write


def queries(name, crashing, wrong, **more):
    return table(
        name,
        id=str,
        gold_sql=lambda i: f"SELECT {i}",
        generated_sql=lambda i: f"SELECT {i}" if i >= crashing + wrong else "SELECT nothing",
        **{"success": lambda i: i >= crashing, "error": lambda i: "no such table" if i < crashing else None} | more,
    )


def test_a_success_that_fails_only_errors_gets_a_question_and_those_errors_still_fail():
    logs = [queries("old.csv", crashing=5, wrong=0), queries("new.csv", crashing=0, wrong=10)]
    by_match, *_, as_verdict = readings(logs)
    assert pass_rates(logs, **by_match) == {"old": 0.75, "new": 0.5}
    assert pass_rates(logs, **as_verdict) == {"old": 0.75, "new": 1}


def test_a_success_that_fails_a_wrong_answer_or_passes_none_is_the_verdict():
    assert pass_rates(queries("a.csv", crashing=2, wrong=8, success=lambda i: i >= 5)) == {"a": 0.75}
    assert pass_rates(queries("b.csv", crashing=5, wrong=0)) == {"b": 0.75}


def programs(name, running, right):
    rows = [{"id": i, "success": True, "exact_match": float(i < right)} for i in range(running)]
    rows += [{"id": i, "success": False} for i in range(running, 20)]
    return write(name, json.dumps(rows))


@pytest.mark.parametrize(("running", "right"), [(8, 6), (0, 0)])
def test_a_success_that_decides_what_is_graded_gets_a_question(running, right):
    logs = [programs("old.json", running, right), programs("new.json", running=12, right=1)]
    both, as_verdict = readings(logs)
    assert pass_rates(logs, **both) == {"old": right / 20, "new": 0.05}
    assert pass_rates(logs, **as_verdict) == {"old": running / 20, "new": 0.6}


def test_a_technical_success_is_no_verdict():
    log = table("a.csv", id=str, technical_success=True, valid=lambda i: i < 5)
    assert pass_rates(log, **readings(log)[0]) == {"a": 0.25}


def test_a_list_of_rounds_does_not_hide_the_list_of_results():
    rounds = [{"question_id": i, "round": n, "quality_score": 0.5 + n / 10} for i in range(8) for n in range(3)]
    results = [{"question_id": i, "success": i < 2, "tries": 3} for i in range(8)]
    log = write("a.json", json.dumps({"summary": results, "round_metrics": rounds}))
    with pytest.raises(lab.InputError, match='several unlike lists.*"passed": "success"'):
        lab.rates(log)
    assert pass_rates(log, columns={"passed": "success"}) == {"a": 0.25}


def test_an_ok_beside_a_named_metric_gets_a_question_and_its_outage_is_unscored():
    rows = ["version,id,metric_name,metric_value,ok,error", "old,c0,,,False,timeout"]
    rows += [f"{name},c{i},wer,{wer},True," for name, wer in (("old", 0.25), ("new", 0.5)) for i in range(1, 12)]
    log = write("speech.csv", "\n".join(rows))
    by_metric, as_verdict = readings(log)
    verdict = lab.gate(lab.compare(log, baseline="old", candidate="new", **by_metric))
    assert verdict.exit_code == 1
    loaded = lab.load(log, **by_metric)
    assert loaded.groupby("version")["score_wer"].mean().to_dict() == {"old": 0.25, "new": 0.5}
    assert loaded.set_index("case_id")["error"].dropna().to_dict() == {"c0": "timeout"}
    assert pass_rates(log, **as_verdict) == {"old": pytest.approx(11 / 12), "new": 1}


@pytest.mark.parametrize("last", ["b,,0.75,timeout", "b,,,"])
def test_a_row_that_names_no_metric_and_is_no_outage_is_refused(last):
    log = write("long.csv", f"id,metric,score,error\na,tone,0.5,\na,facts,0.25,\nb,tone,0.5,\n{last}\n")
    with pytest.raises(lab.InputError, match=r"line 5: metric is blank\. Fill it in or remove the row\.$"):
        lab.load(log, columns={"metric": "metric"})


def test_an_outage_that_names_no_metric_is_an_attempt_of_its_own():
    log = write("long.csv", "id,metric,passed,error\na,tone,true,\na,facts,true,\na,,,timeout\na,,,timeout\n")
    rows = lab.load(log, columns={"metric": "metric"})
    assert (len(rows), rows["passed"].count(), rows["passed"].sum()) == (3, 1, 1)
