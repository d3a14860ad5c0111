import json

import pytest

import promptlab as lab

SCHEMA = {"type": "object", "required": ["total"], "properties": {"total": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "lookup"}}]


def call(name, arguments):
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "t1", "type": "function", "function": function}]}


@pytest.fixture(params=["schema.json", "app:Invoice"])
def structured(project, request):
    project.write("schema.json", SCHEMA)
    project.write("app.py", "import pydantic\nclass Invoice(pydantic.BaseModel):\n    total: int\n")
    project.setup(version=f'output_schema = "{request.param}"\nschema_retries = 2', grader='kind = "words"')
    return project


def test_a_schema_error_is_fed_back_and_the_retry_is_costed(structured, mock):
    mock.script('{"total": "lots"}', '{"total": 3}')
    [row] = structured.run()
    rejected, feedback = mock.requests[1]["messages"][-2:]
    assert rejected == {"role": "assistant", "content": '{"total": "lots"}'}
    assert "total" in feedback["content"] and "integer" in feedback["content"]
    assert (row["passed"], row["retries"], row["schema_retries"], row["input_tokens"]) == (True, 1, 1, 200)
    assert (row["cost"], row["retry_cost"]) == pytest.approx((0.0004, 0.0002))


def test_schema_retries_are_bounded(structured, mock):
    mock.script("[" * 5000)
    [row] = structured.run()
    assert (row["passed"], row["error_type"], len(mock.requests)) == (False, "invalid_output", 3)


@pytest.fixture
def agent(project):
    project.write("tools.json", TOOLS)
    project.write(
        "world.json",
        [
            {"tool": "lookup", "arguments": {"order": 7, "full": True}, "result": {"state": "sent"}},
            {"tool": "lookup", "case_id": "c1", "result": "lost"},
        ],
    )
    project.setup(
        top='recordings = "world.json"',
        version='tools = "tools.json"\ntool_rounds = 2',
        grader='kind = "tools"\nrequired = ["lookup"]',
    )
    return project


def test_tool_calls_are_answered_from_recordings(agent, mock):
    agent.cases(2)
    asking = call("lookup", {"full": True, "order": 7})
    mock.answer = lambda body: last["content"] if (last := body["messages"][-1])["role"] == "tool" else asking
    rows = agent.run()
    assert mock.requests[0]["tools"] == TOOLS
    assert [(row["passed"], row["output"]) for row in rows] == [(True, '{"state": "sent"}'), (True, "lost")]
    assert json.loads(rows[0]["tool_calls"]) == [{"tool": "lookup", "arguments": {"order": 7, "full": True}}]


@pytest.mark.parametrize(
    ("answer", "passed", "kind", "requests"),
    [
        (call("lookup", {"order": 8}), None, None, 1),
        (call("refund", {}), False, "right", 1),
        (call("lookup", "{order"), False, "bad_tool_call", 1),
        (call("lookup", {"order": 7, "full": True}), False, "tool_loop", 3),
        ("It is on its way.", False, "right", 1),
    ],
)
def test_a_conversation_that_goes_astray_never_passes(agent, mock, answer, passed, kind, requests):
    mock.script(answer)
    agent.run()
    [row] = agent.run()
    assert (row["passed"], row["error_type"], len(mock.requests)) == (passed, kind, requests)


def test_the_transcript_keeps_tool_results_and_no_secret(agent, mock, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", 'my"pass\\wörd')
    agent.write("world.json", [{"tool": "lookup", "result": {"login": 'my"pass\\wörd'}}])
    mock.script(call("lookup", {}) | {"reasoning_content": "Hm."}, "Sent.")
    [row] = agent.run()
    turns = lab.turns(agent.log)
    assert turns["role"].tolist()[-4:] == ["user", "call", "tool", "assistant"] and "Hm." not in row["messages"]
    assert turns["text"].tolist()[-2:] == ['{"login": "[secret]"}', "Sent."]


def test_a_log_without_transcripts_resumes(agent, mock):
    mock.script("Sent.")
    [row] = agent.run()
    del row["messages"]
    agent.log.write_text(json.dumps(row) + "\n")
    agent.cases(2)
    assert [row["messages"] is None for row in agent.run()] == [True, False] and len(mock.requests) == 2
    assert lab.turns(agent.log)["case_id"].unique().tolist() == ["c1"]


@pytest.mark.parametrize(("top", "version"), [('store = "hashes"', 'tools = "tools.json"'), ("", "")])
def test_no_transcript_is_stored_with_hashes_or_without_tools(agent, mock, top, version):
    agent.setup(top=top, version=version)
    mock.script("Sent.")
    assert "messages" not in agent.run()[0]
