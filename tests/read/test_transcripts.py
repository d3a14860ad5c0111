import json
import random

import pandas as pd
import pytest

import promptlab as lab
from promptlab.read.transcripts import UNNAMED, Turn, is_conversation, turns_of

ASKED, ANSWERED = {"role": "user", "content": "Where?"}, {"role": "assistant", "content": "Lost."}
ARGUMENTS = '{"id": 7}'
TURNS = [
    Turn("user", "Where?"),
    Turn("call", tool="find", arguments=ARGUMENTS),
    Turn("tool", "gone", "find", error=True),
    Turn("assistant", "Lost."),
]
BLOCK = {"type": "tool_use", "id": "c", "name": "find", "input": {"id": 7}}
SHAPES = {
    "chat": [
        ASKED,
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c", "function": {"name": "find", "arguments": ARGUMENTS}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "gone", "status": "error"},
        ANSWERED,
    ],
    "functions": [
        ASKED,
        {"role": "assistant", "content": None, "function_call": {"name": "find", "arguments": ARGUMENTS}},
        {"role": "function", "name": "find", "content": "gone", "error": True},
        ANSWERED,
    ],
    "responses": [
        {"role": "user", "content": [{"type": "input_text", "text": "Where?"}]},
        {"type": "reasoning", "id": "r", "summary": []},
        {"type": "function_call", "id": "f", "call_id": "c", "name": "find", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "c", "output": "gone", "status": "failed"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Lost."}]},
    ],
    "mcp": [ASKED, {"type": "mcp_call", "id": "c", "name": "find", "arguments": ARGUMENTS, "error": "gone"}, ANSWERED],
    "anthropic": [
        ASKED,
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, BLOCK]},
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "c",
                    "is_error": True,
                    "content": [{"type": "text", "text": "gone"}],
                }
            ],
        },
        ANSWERED,
    ],
    "inspect": [
        ASKED,
        {"role": "assistant", "content": "", "tool_calls": [{"id": "c", "function": "find", "arguments": {"id": 7}}]},
        {"role": "tool", "function": "find", "content": "", "error": {"type": "unknown", "message": "gone"}},
        ANSWERED,
    ],
    "langchain": [
        {"type": "human", "data": {"content": "Where?"}},
        {"type": "ai", "content": [BLOCK], "tool_calls": [{"id": "c", "name": "find", "args": {"id": 7}}]},
        {"type": "tool", "tool_call_id": "c", "content": "gone", "status": "error"},
        {"from": "gpt", "value": "Lost."},
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "Where?"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "find", "args": {"id": 7}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "find", "response": "gone", "error": True}}]},
        {"role": "model", "parts": [{"text": "Lost."}]},
    ],
    "tools called": [
        ASKED,
        ANSWERED
        | {"toolsCalled": [{"name": "find", "inputParameters": {"id": 7}, "output": "gone", "is_error": True}]},
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_turns(shape):
    assert turns_of(json.dumps(SHAPES[shape])) == TURNS


def test_a_providers_own_tools():
    failed = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    blocks = [
        BLOCK | {"type": "server_tool_use", "name": "web_search"},
        {"type": "web_search_tool_result", "tool_use_id": "c", "content": failed},
    ]
    messages = [{"type": "file_search_call", "id": "f", "queries": ["q"]}, {"role": "assistant", "content": blocks}]
    found = [(turn.role, turn.tool, turn.error) for turn in turns_of(json.dumps(messages))]
    assert found == [("call", "file_search", False), ("call", "web_search", False), ("tool", "web_search", True)]


def test_parallel_results_find_their_own_calls():
    results = [{"type": "tool_result", "tool_use_id": key, "content": key} for key in "ab"]
    calls = [BLOCK | {"id": key, "name": key} for key in "ab"]
    turns = turns_of(json.dumps([{"role": "assistant", "content": calls}, {"role": "user", "content": results}]))
    assert [(turn.text, turn.tool) for turn in turns[2:]] == [("a", "a"), ("b", "b")]


def test_a_malformed_call_is_still_a_call():
    calls = [None, 3, {"function": None}, {"function": {"name": "find", "arguments": '{"id'}}]
    turns = turns_of(json.dumps([{"role": "assistant", "tool_calls": calls}]))
    assert [(turn.tool, turn.arguments) for turn in turns] == [(UNNAMED, "3"), (UNNAMED, ""), ("find", '{"id')]


def result(content):
    return turns_of(json.dumps([{"role": "tool", "content": content}]))[0]


@pytest.mark.parametrize(
    "text",
    [
        "Error: no such user",
        "ERROR 503: unavailable",
        "Error executing tool find: timeout",
        "requests.HTTPError: 404",
        "Traceback (most recent call last):",
        '{"error": {"code": 4}}',
        '{"success": false}',
        '{"status": "error"}',
    ],
)
def test_errors(text):
    assert result(text).error


@pytest.mark.parametrize(
    "text",
    [
        "Error rates fell in May.",
        "Errors: 0",
        "Error: none",
        "Error handling: a guide",
        "The log says Error: 5",
        "Terror: a film",
        '{"error": null}',
        '{"error": 0.02}',
        '{"payment": {"error": "declined"}, "status": "failed"}',
        "",
    ],
)
def test_ordinary_results(text):
    assert not result(text).error


def test_data_stays_whole_and_media_is_named():
    rows = [{"type": "economy", "price": 90}]
    assert json.loads(result(rows).text) == rows
    assert result([{"type": "text", "text": "See"}, {"type": "image", "source": {}}]).text == "See\n[image]"


@pytest.mark.parametrize("text", [None, "", "7", "{}", "[1, null]", '[{"a": 1}]', '[{"role": "us', "[" * 5000, "[{'a"])
def test_anything_else_has_no_turns(text):
    assert turns_of(text) == []


def test_any_value_in_any_place_gives_typed_turns():
    draw = random.Random(0)

    def altered(value):
        if draw.random() < 0.12:
            return draw.choice([None, 1.5, True, "", "\ud83d", [], {}, [None], [[{}]], {"type": []}, BLOCK, ASKED])
        if isinstance(value, dict):
            return {key: altered(inner) for key, inner in value.items()}
        return [altered(inner) for inner in value] if isinstance(value, list) else value

    for messages in [*SHAPES.values()] * 300:
        for turn in turns_of(json.dumps(altered(messages))):
            assert list(map(type, turn)) == [str, str, str, str, bool]
            assert "".join(turn[:4]).encode()


def test_one_question_and_one_answer_are_no_conversation():
    assert not is_conversation(turns_of(json.dumps([{"role": "system", "content": "Be brief."}, ASKED, ANSWERED])))
    assert is_conversation(turns_of(json.dumps([ASKED, ANSWERED] * 2))) and is_conversation(TURNS[:2])


@pytest.mark.parametrize("header", ["messages", "traj", "Trajectory", "transcript", "conversation"])
@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_column_as_pandas_saves_it(header, suffix):
    frame = pd.DataFrame({"case_id": ["a", "b"], "passed": True, header: [None, SHAPES["chat"]]})
    path = f"log.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{suffix}")(path, index=False)
    for log in (path, pd.read_parquet(path) if suffix == "parquet" else frame):
        assert turns_of(lab.load(log)["messages"][1]) == TURNS
    assert "messages" not in lab.load(path, text=False)


def test_other_values_do_not_take_the_role():
    others = {"messages": 3, "transcript": "Hello.", "conversation": "c-1", "traj": '[{"x": 1}]'}
    frame = lab.load(pd.DataFrame([{"case_id": "a", "passed": True} | others]))
    assert frame[["original_messages", "transcript", "conversation", "traj"]].iloc[0].tolist() == [*others.values()]
    assert "messages" not in frame and lab.turns(frame).empty
