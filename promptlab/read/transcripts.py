"""A conversation as it was logged → its turns, whichever provider's shape it has."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant", "developer": "system", "function": "tool"}


class Turn(NamedTuple):
    """A message, a tool call or a call's result."""

    role: str
    """system, user or assistant; `call` for a tool call, and `tool` for its result."""
    text: str = ""
    tool: str = ""
    arguments: str = ""
    """Of a call, as JSON."""
    error: bool = False
    """Whether a result says that its call failed."""


def turns_of(transcript: str | None) -> list[Turn]:
    """The turns in a JSON list of messages. There are none in anything else."""
    try:
        messages = json.loads(transcript or "")
    except (ValueError, RecursionError):
        return []
    if not isinstance(messages, list):
        return []
    tools: dict[str, str] = {}
    return [
        turn
        for message in messages
        if isinstance(message, dict) and "role" in message
        for turn in _turns(message, tools)
    ]


def _turns(message: Mapping[str, Any], tools: dict[str, str]) -> Iterator[Turn]:
    """`tools` remembers which tool each call's id was for, since a result may give only that id."""
    role = str(message.get("role", "")).lower()
    role = _ROLES.get(role, role)
    content = message.get("content")
    if role == "tool":
        yield _result(message.get("name") or tools.get(str(message.get("tool_call_id"))), content, message.get("error"))
        return
    for part in content if isinstance(content, list) else [content]:
        kind = part.get("type") if isinstance(part, dict) else None
        if kind == "tool_use":
            yield _call(part.get("id"), part.get("name"), part.get("input"), tools)
        elif kind == "tool_result":
            yield _result(tools.get(str(part.get("tool_use_id"))), part.get("content"), part.get("is_error"))
        elif _text(part):
            yield Turn(role, _text(part))
    for call in message.get("tool_calls") or ():
        function = call.get("function") or {}
        yield _call(call.get("id"), function.get("name"), function.get("arguments"), tools)


def _call(call_id: object, tool: object, arguments: object, tools: dict[str, str]) -> Turn:
    tools[str(call_id)] = str(tool or "")
    return Turn("call", tool=str(tool or ""), arguments=_as_json(arguments))


def _result(tool: object, content: object, error: object) -> Turn:
    text = _text(content)
    return Turn("tool", text, str(tool or ""), error=bool(error) or text.startswith("Error"))


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict) and "type" in content:
        return str(content.get("text") or f"[{content['type']}]")
    return _as_json(content)


def _as_json(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
