import json
import shutil
from pathlib import Path

import pytest

import promptlab as lab
from promptlab.read.deferred import Deferred

FIXTURES = Path(__file__).with_name("fixtures")
AGENT = Path(__file__).parents[2] / "fixtures/inspect-agent"
RUNS = {version: AGENT / f"agent-{version}.eval" for version in ("v1", "v2")}
CALL = {"id": "c", "type": "function", "function": {"name": "find", "arguments": "{}"}}


def told(log, case):
    turns = lab.turns(log).query("case_id == @case").fillna("")
    return [(turn.role, turn.tool or turn.text) for turn in turns.itertuples()]


@pytest.mark.parametrize("name", ["agent-v1.eval", "agent-v1-chunked.eval"])
def test_an_agent_that_inspect_ran(name):
    turns = lab.turns(AGENT / name)
    assert turns["role"].tolist() == ["system", "user", "assistant", "call", "tool", "assistant"] * 2
    assert turns["arguments"].dropna().map(json.loads).tolist() == [{"order": "A1"}, {"order": "B2"}]
    found, failed = turns.query("role == 'tool'").itertuples()
    assert (found.error, found.text) == (False, "The order was sent on Monday. " + "It is with the carrier. " * 6)
    assert (failed.error, failed.text, failed.tool) == (True, "no such order", "get_order")


def test_an_agent_that_never_calls_its_tool():
    diff = lab.compare(RUNS)
    [tool] = diff.tools.itertuples()
    assert (tool.tool, tool.baseline, tool.candidate, tool.baseline_errors, tool.stopped) == ("get_order", 1, 0, 1, 2)
    assert "v2 makes no tool calls at all" in lab.show.behaviour(diff).html()


@pytest.mark.parametrize("options", [[], ["--no-text"], ["--format", "json"], ["--format", "markdown"]])
def test_the_gate_makes_no_transcript(cli, monkeypatch, options):
    asked = []
    monkeypatch.setattr(Deferred, "text", lambda self, place: asked.append(place) or "")
    assert cli("gate", *RUNS.values(), *options).code != 2 and not asked
    lab.load(RUNS)
    assert asked


def test_attachments_are_resolved(sample, save):
    log = sample("inspect.json")
    long = 'A "long" text.\n'
    log["samples"][0]["attachments"] = {"a1": long}
    log["samples"][0]["messages"] = [
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"function": "find", "arguments": {"q": "attachment://a1"}}],
        },
        {"role": "tool", "content": [{"type": "text", "text": "attachment://a1"}, {"type": "image", "image": "data:"}]},
    ]
    call, result = lab.turns(save(log)).itertuples()
    assert (json.loads(call.arguments), result.text) == ({"q": long}, long + "\n[image]")


def test_a_replaced_file_does_not_lend_its_transcripts():
    diff = lab.compare({"v1": shutil.copy(RUNS["v1"], "v1.eval"), "v2": RUNS["v2"]})
    shutil.copy(RUNS["v2"], "v1.eval")
    assert diff.attempts("A1")["messages"].isna().tolist() == [True, False]


@pytest.mark.parametrize("name", ["inspect.json", "promptfoo.json", "deepeval.json"])
def test_questions_and_answers_have_no_transcript(name):
    assert "messages" not in lab.load(FIXTURES / name)


@pytest.mark.parametrize(
    "response",
    [
        {"output": [CALL]},
        {"output": {"role": "assistant", "content": None, "tool_calls": [CALL]}},
        {"output": CALL["function"]},
        {"output": '{"type":"tool_use","id":"c","name":"find","input":{}}'},
        {"output": "", "metadata": {"toolCalls": [{"id": "c", "name": "find", "input": {}, "is_error": False}]}},
    ],
)
def test_promptfoos_calls(sample, save, response):
    run = sample("promptfoo.json")
    run["results"]["results"][0]["response"] = response
    assert told(save(run), "refund")[1:] == [("call", "find")]
    assert told(save(run), "address") == [("user", "Be brief. Change my address"), ("assistant", "Settings, fool.")]
    assert told(save(run), "outage") == []


def test_a_promptfoo_provider_that_has_tools_and_calls_none(sample, save):
    run = sample("promptfoo.json")
    run["config"]["providers"][0]["config"]["tools"] = [{"name": "find"}]
    assert [role for role, _ in told(save(run), "refund")] == ["user", "assistant"]


def test_promptfoos_simulated_user(sample, save):
    run = sample("promptfoo.json")
    chat = [("user", "Hi"), ("assistant", "Yes?"), ("user", "Refund"), ("assistant", "Done")]
    run["results"]["results"][0]["response"]["metadata"] = {"messages": [{"role": r, "content": t} for r, t in chat]}
    assert told(save(run), "refund") == chat


def test_deepevals_turns_and_tools(sample, save):
    run = sample("deepeval.json")
    called = [{"name": "find", "inputParameters": {}, "output": "sent"}]
    run["testCases"][1]["toolsCalled"] = called
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Sent", "toolsCalled": called}]
    run["conversationalTestCases"] = [{"name": "chat", "success": True, "turns": turns}]
    assert told(save(run), "chat") == [("user", "Hi"), ("call", "find"), ("tool", "find"), ("assistant", "Sent")]
    assert [role for role, _ in told(save(run), "address")] == ["user", "call", "tool", "assistant"]
    assert [role for role, _ in told(save(run), "refund")] == ["user", "assistant"]


@pytest.mark.parametrize("odd", [7, "text", [7, None, {}], {"a": 1}, [{"role": [], "content": {}}] * 3])
def test_an_odd_shape_changes_nothing_else(sample, save, odd):
    foo, deep = sample("promptfoo.json"), sample("deepeval.json")
    foo["results"]["results"][0]["response"]["metadata"] = {"messages": odd, "toolCalls": odd}
    deep["testCases"][0]["toolsCalled"] = odd
    for name, run in ("promptfoo.json", foo), ("deepeval.json", deep):
        path = save(run, name)
        assert lab.load(path).drop(columns="messages", errors="ignore").equals(lab.load(FIXTURES / name))


def test_a_cases_own_metadata_keeps_its_columns(sample, load):
    run = sample("deepeval.json")
    for case in run["testCases"]:
        case |= {"toolsCalled": [], "metadata": {"messages": 4, "conversation": [{"role": "user", "content": "Hi"}]}}
    assert [(row["messages"], "conversation" in row) for row in load(run)] == [(4, True)] * 3
