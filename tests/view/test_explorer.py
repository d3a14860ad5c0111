import json

import pandas as pd
import pytest

import promptlab as lab
from promptlab.analysis.comparison import evidence_of
from promptlab.view import explorer
from promptlab.view.html import as_json
from promptlab.view.sections.case_grid import case_grid
from tests.logs import ASSISTANT, DATA, compare, log, scored
from tests.reviews import decision


def said(version, i):
    return f"{version} says {i}. " * 20


def data(diff):
    return explorer.explorer_data(evidence_of(diff), explorer.listed(evidence_of(diff)), evidence_of(diff).log)


def test_text_goes_to_the_worst_cases_and_the_page_says_what_it_left_out(monkeypatch):
    monkeypatch.setattr("promptlab.view.case_texts.BUDGET", 3000)
    diff = compare(log(["+"] * 50, ["+"] * 47 + ["-"] * 3, output=said, protected=lambda _, i: i == 49))
    found = data(diff)
    assert found["ids"][:3] == ["c49", "c47", "c48"] and len(found["texts"]) == 3
    assert len(as_json(found["texts"])) <= 3000
    assert "the first 3 cases and leaves out that of 47" in lab.show.cases(diff).html()


def test_a_long_list_keeps_examples_of_every_cell():
    diff = compare(log(["+"] * 100, ["-"] * 50 + ["+"] * 50))
    changes = diff.cases["change"].iloc[explorer.listed(evidence_of(diff), 30)]
    assert list(changes) == ["broke"] * 30 + ["unchanged"] * 20


def test_a_case_that_review_cleared_is_listed_before_the_unchanged_ones():
    frame = log(["+"] * 50, ["+"] * 48 + ["-"] * 2, output=said)
    pd.DataFrame([decision(frame, "c48", "Ann", "pass")]).to_csv("r.csv", index=False)
    assert data(compare(frame, reviews="r.csv"))["ids"][:2] == ["c49", "c48"]


def test_identical_outputs_fold_unless_their_verdicts_differ():
    [case] = data(compare(log(["+++"], ["+-+"], output=said, input="Why?")))["texts"]
    assert [output["attempts"] for output in case["candidate"]["outputs"]] == [[1, 3], [2]]
    assert case["candidate"]["input"] == "Why?" and "input" not in case["baseline"]


def test_a_huge_output_is_cut_and_says_so():
    [case] = data(compare(log(["+"], ["-"], output="x" * 100_000)))["texts"]
    assert case["candidate"]["outputs"][0]["output"] == "x" * 20_000 + "\n[cut at 20,000 characters]"


def test_nothing_to_read_and_nothing_moved_is_no_section():
    assert not lab.show.cases(compare(log(["+"], ["+"])))


def test_the_widget_switches_versions_and_keeps_the_seal():
    split = DATA / "assistant-split.csv"
    held = pd.read_csv(split).query("split == 'held_out'")["case_id"]
    logs = [ASSISTANT, DATA / "assistant-held-out.csv"]
    widget = lab.explore(lab.compare(logs, baseline="v7", candidate="v8", split=split, text=False))
    widget.switch(baseline="v8", candidate="v9")
    assert widget.comparison.counts == lab.compare(ASSISTANT, baseline="v8", candidate="v9").counts
    sent = json.dumps(widget.get_state()["_data"])
    assert len(widget.selection) == 120 and "desk lamp" not in sent and not any(case in sent for case in held)


def test_the_widget_offers_no_version_that_would_spend_a_scoring():
    options = {"split": DATA / "assistant-split.csv", "ledger": "ledger.jsonl", "held_out": True}
    diff = lab.compare(DATA / "assistant-held-out.csv", candidate="v9", **options)
    assert lab.explore(diff).get_state()["_data"]["choices"] == [[None, "v9"], ["v9"]]


def test_the_widget_fetches_the_text_that_did_not_fit(monkeypatch):
    monkeypatch.setattr("promptlab.view.case_texts.BUDGET", 1)
    widget, sent = lab.explore(compare(log(["+"] * 3, ["-"] * 3, output=said))), []
    monkeypatch.setattr(widget, "send", sent.append)
    widget._handle_custom_msg({"turn": 1, "places": [2]}, [])
    widget._handle_custom_msg({"versions": ["old", "newer"]}, [])
    assert sent[0]["texts"][0]["candidate"]["outputs"][0]["output"] == said("new", 2)
    assert "no version 'newer'" in sent[1]["error"]


def test_an_accepted_baseline_has_counts_and_no_attempts():
    frame = log(["++"], ["--"], output=said)
    lab.accept(frame.query("version == 'old'"))
    widget = lab.explore(compare(frame.query("version == 'new'")))
    found = widget.get_state()["_data"]
    assert found["counts"] == [[2, 2, 2, 0, 2, 2]] and found["texts"][0]["baseline"] == {"outputs": []}
    assert found["choices"] == [["new", "old"], ["new"]]


def test_explore_says_what_it_takes():
    with pytest.raises(lab.InputError, match=r"lab\.compare"):
        lab.explore(ASSISTANT)


def test_a_case_only_moves_on_a_score_of_unknown_direction():
    evidence = evidence_of(compare(scored([1, 5, 3, 3, 3], [5, 1, 2, 4, 3], column="turns")))
    data = explorer.explorer_data(evidence, explorer.listed(evidence), evidence.log)
    assert (data["flags"]["moved"], data["flags"]["worse"]) == ([0, 1, 2, 3], [])
    assert [str(row[1]) for row in case_grid(evidence, 10).rows] == ["moved"] * 4
