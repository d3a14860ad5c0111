import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import promptlab as lab
from promptlab.analysis.behaviour import tables
from promptlab.analysis.comparison import evidence_of
from promptlab.analysis.leads import leads
from promptlab.view.blocks import Grid
from promptlab.view.links import Link
from promptlab.view.panels import panels
from promptlab.view.text import as_text


def transcript(*tools):
    calls = [
        {"role": "assistant", "tool_calls": [{"function": {"name": tool, "arguments": "PRIVATE"}}]} for tool in tools
    ]
    return json.dumps([{"role": "user", "content": "PRIVATE"}, *calls, {"role": "assistant", "content": "PRIVATE"}])


def compare(before, after, broke=0, ids="c{:02}", **options):
    rows = [
        {"version": version, "case_id": ids.format(i), "passed": version == "a" or i >= broke, "messages": messages}
        for version, own in (("a", before), ("b", after))
        for i, messages in enumerate(own)
    ]
    return lab.compare(pd.DataFrame(rows), baseline="a", candidate="b", **options)


def said(section):
    return " ".join(as_text([section]).split())


@pytest.fixture(scope="module")
def example():
    return lab.compare(lab.example("agent.jsonl"), baseline="v1", candidate="v2", policy=lab.Policy())


def test_the_example(example):
    tools = example.tools.set_index("tool")
    assert tools["direction"][tools["direction"] != ""].to_dict() == {"check_policy": "fewer"}
    assert tools.loc["check_policy", ["baseline_calls", "candidate_calls", "stopped"]].tolist() == [16, 7, 9]
    assert tools.loc["issue_refund", ["baseline_errors", "candidate_errors", "started"]].tolist() == [0, 7, 7]
    assert "Stopped calling check_policy" in said(lab.show.where(example))
    assert "Behaviour" in dict(panels(example))


def test_each_number_leads_to_that_many_cases(example):
    blocks = [*lab.show.behaviour(example).blocks, lab.show.where(example).blocks[-1]]
    cells = [cell for block in blocks if isinstance(block, Grid) for row in block.rows for cell in row]
    parts = [part for cell in cells for part in getattr(getattr(cell, "text", cell), "parts", ())]
    links = [part for part in parts if isinstance(part, Link) and part.text.isdecimal()]
    assert len(links) > 8 and all(int(link.text) == link.to.members().sum() for link in links)
    picked = {link.to.label: evidence_of(example).ids_where(link.to.members()) for link in links}
    assert picked["issue_refund failed in the candidate"] == example.broke


def test_the_statistics_against_scipy_and_statsmodels():
    before, after = np.random.default_rng(1).poisson([[1], [2.5]], (2, 12))
    diff = compare(*([transcript(*["find"] * count) for count in counts] for counts in (before, after)))
    [tool] = diff.tools.itertuples()
    t = stats.ttest_rel(after, before)
    flips = stats.permutation_test([after - before], np.mean, permutation_type="samples")
    assert (tool.baseline, tool.candidate) == pytest.approx((before.mean(), after.mean()))
    assert (tool.delta_lower, tool.delta_upper) == pytest.approx(tuple(t.confidence_interval()))
    assert tool.p_value == pytest.approx(max(t.pvalue, flips.pvalue))
    p = [*tables(evidence_of(diff)).measures["p_value"], tool.p_value]
    assert tool.p_adjusted == pytest.approx(multipletests(p, method="holm")[1][-1])


def test_three_cases_are_no_clear_change():
    assert compare([transcript("find")] * 3, [transcript()] * 3).tools["direction"].tolist() == [""]


def test_a_lead_is_what_sets_the_broken_cases_apart():
    diff = compare([transcript("all", "some")] * 20, [transcript()] * 5 + [transcript("some")] * 15, broke=4)
    [lead] = leads(evidence_of(diff)).tools.itertuples()
    assert (lead.tool, lead.change, lead.broken.sum(), lead.others.sum()) == ("some", "stopped", 4, 1)
    assert lead.p_value == pytest.approx(stats.fisher_exact([[4, 0], [1, 15]], "greater").pvalue)


@pytest.mark.parametrize(("broken", "groups"), [(1, 10), (5, 20)])
def test_the_cases_of_a_group_are_one_piece_of_evidence_for_a_lead(broken, groups):
    rows = [
        {"version": version, "case_id": f"c{group}-{copy}", "group": group, "passed": fine}
        | {"messages": transcript(*["find"] * fine)}
        for version in "ab"
        for group in range(groups)
        for copy in range(5)
        for fine in [version == "a" or group >= broken or copy == 0]
    ]
    found = leads(evidence_of(lab.compare(pd.DataFrame(rows), baseline="a", candidate="b"))).tools
    expected = stats.fisher_exact([[broken, 0], [0, groups - broken]], "greater").pvalue
    assert found["p_value"].tolist() == pytest.approx([expected] if expected <= 0.05 else [])
    assert all(cases.sum() == 4 * broken for cases in found["broken"])


def test_a_missing_transcript_is_not_zero_calls():
    assert compare([transcript("find")] * 4, [transcript("find"), None, "[]", "cut off"]).tools["delta"].item() == 0
    diff = compare([transcript("find")] * 4, [None] * 4)
    assert diff.tools[["candidate", "candidate_calls", "delta", "stopped"]].isna().all(axis=None)
    assert "There are no transcripts of b" in said(lab.show.behaviour(diff))


def test_a_candidate_alone():
    diff = lab.compare(lab.load(lab.example("agent.jsonl")).query("version == 'v2'"))
    assert diff.tools["candidate_errors"].sum() == 7 and "Baseline" not in said(lab.show.behaviour(diff))


def test_single_answers_have_no_section():
    diff = compare([transcript()] * 4, [transcript()] * 4, broke=2)
    assert not lab.show.behaviour(diff) and diff.tools.empty


def test_single_answers_add_nothing_to_the_page():
    rows = pd.DataFrame({"version": ["a", "b"], "case_id": "c", "passed": [True, False], "output": "Yes."})
    diff = lab.compare(rows.assign(messages=transcript()), baseline="a", candidate="b")
    plain = lab.compare(rows, baseline="a", candidate="b")
    assert abs(len(lab.show.cases(diff).html()) - len(lab.show.cases(plain).html())) < 10


def test_without_text_the_counts_stay():
    before, after = [transcript("find", "tell PRIVATE now")] * 12, [transcript()] * 5 + [transcript("find")] * 7
    shown, hidden = (compare(before, after, 5, "Is PRIVATE number {} here?", text=text) for text in (True, False))
    assert hidden.tools.drop(columns="tool").equals(shown.tools.drop(columns="tool"))
    pages = [lab.show.behaviour(hidden).html(), lab.show.where(hidden).html(), hidden.tools.to_csv()]
    pages.append(lab.turns(shown.attempts(shown.broke), text=False).to_csv())
    assert all("find" in page and "PRIVATE" not in page for page in pages)


def test_held_out_transcripts_stay_sealed():
    rows = pd.DataFrame({"case_id": ["a", "b"], "split": ["dev", "held_out"], "passed": True})
    rows["messages"] = [transcript("open"), transcript("sealed")]
    for text in True, False:
        assert lab.turns(rows, text=text)["tool"].dropna().tolist() == ["open"]


def test_the_airline_transcripts(corpus):
    obs = lab.load(corpus / "real/tau-bench-airline/transcripts.json.gz")
    turns = lab.turns(obs)
    calls = turns.query("role == 'call'")
    assert (len(turns.groupby(["case_id", "repeat"])), len(turns.groupby(["case_id", "repeat", "turn"]))) == (200, 5308)
    assert (len(calls), calls["tool"].eq("get_reservation_details").sum()) == (1164, 377)

    diff = lab.compare(obs.assign(version=np.where(obs["repeat"] < 2, "a", "b")), baseline="a", candidate="b")
    assert diff.tools[["baseline_calls", "candidate_calls"]].sum().sum() == 1164
    assert "There is no clear change in behaviour." in said(lab.show.behaviour(diff))
    assert leads(evidence_of(diff)).tools.empty


def test_the_retail_transcripts(corpus):
    logs = {name: corpus / f"real/tau-bench-retail/{name}.json.gz" for name in ("grok-3", "qwen3-8b")}
    diff = lab.compare(logs, pass_at=1)
    assert diff.tools[["baseline_calls", "candidate_calls"]].sum().tolist() == [141, 0]
    assert "qwen3-8b makes no tool calls at all" in said(lab.show.behaviour(diff))


def talk(user, model, calls=True):
    reply = {"role": model, "text": "Found."} | ({"tool_calls": [{"name": "find", "result": "7"}]} if calls else {})
    return json.dumps(
        [{"role": user, "text": "Where?"}, reply, {"role": user, "text": "So?"}, {"role": model, "text": "7"}]
    )


@pytest.mark.parametrize(
    ("user", "model", "calls"), [("persona", "agent", False), ("caller", "clerk", True), ("user", "clerk", False)]
)
def test_the_models_role_may_have_another_name(user, model, calls):
    diff = compare([talk(user, model, calls)], [talk("user", "assistant", calls)])
    assert tables(evidence_of(diff)).measures["delta"].tolist() == [0, 0, 0]


def test_roles_that_nothing_explains_are_named():
    unknown = [talk("caller", "clerk", calls=False)]
    assert "(caller and clerk) speak in 2 transcripts" in said(lab.show.behaviour(compare(unknown, unknown)))
    assert "clerk" not in said(lab.show.behaviour(compare(unknown, unknown, text=False)))


def test_a_column_that_is_named_as_the_messages_must_hold_some():
    frame = pd.DataFrame({"case_id": ["a"], "passed": [True], "output": ["Lost."]})
    assert lab.turns(frame).empty
    with pytest.raises(lab.InputError, match="'output' holds no messages"):
        lab.turns(frame, columns={"messages": "output"})


def test_calls_that_are_logged_with_their_results_are_one_turn():
    reply = {"role": "agent", "text": "Found.", "tool_calls": [{"name": name, "result": "7"} for name in "ab"]}
    transcripts = [json.dumps([{"role": "persona", "text": "Where?"}, reply])]
    assert tables(evidence_of(compare(transcripts, transcripts))).measures["candidate"].tolist() == [1, 2, 0]
