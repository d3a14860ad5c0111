"""The transcripts in other tools' files. A verdict needs none, so a file is read again for them when they are wanted.

Nothing here may refuse a file: a record of an unexpected shape only has no transcript.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from promptlab.errors import InputError
from promptlab.read.deferred import Deferred
from promptlab.read.files import File
from promptlab.read.json_values import Record, Unreadable, as_list, dig, parse
from promptlab.read.table import to_json
from promptlab.read.transcripts import is_call, is_conversation, turns_of

Transcripts = Callable[[File], Iterable[str | None]]
"""The JSON of each record's messages, in the order in which the file's reader takes the records."""


def when_wanted(file: File, transcripts: Transcripts) -> Deferred:
    return Deferred("messages", partial(_read_again, file, transcripts, _stamp(file)))


def _read_again(file: File, transcripts: Transcripts, stamp: tuple[int, int]) -> list[str | None]:
    """None, if another run has replaced the file since: its conversations are not those of these attempts."""
    try:
        return list(transcripts(file)) if _stamp(file) == stamp else []
    except (OSError, InputError, Unreadable, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _stamp(file: File) -> tuple[int, int]:
    status = file.plain.stat()
    return status.st_size, status.st_mtime_ns


def records_in(value: object) -> list[Record]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def deepeval_converses(case: Record) -> bool:
    """An empty list of tools called is a record that none was."""
    turns = records_in(case.get("turns"))
    with_tools = any(isinstance(holder.get("toolsCalled"), list) for holder in (case, *turns))
    return with_tools or bool(case.get("expectedTools")) or len(turns) > 2


def deepeval_transcript(case: Record) -> str | None:
    turns = records_in(case.get("turns")) or [
        {"role": "user", "content": case.get("input")},
        {"role": "assistant", "content": case.get("actualOutput"), "toolsCalled": case.get("toolsCalled")},
    ]
    return to_json([only(turn, ("role", "content", "toolsCalled")) for turn in turns])


def promptfoo_converses(result: Record) -> bool:
    """Turns in the prompt itself do not count: they are examples, or the same in every attempt."""
    return (
        len(_promptfoo_chat(result)) > 2
        or isinstance(dig(result, "response", "metadata", "toolCalls"), list)
        or bool(dig(result, "prompt", "config", "tools"))
        or _promptfoo_calls(dig(result, "response", "output")) is not None
    )


def promptfoo_transcript(result: Record) -> str | None:
    """The chat that a provider such as the simulated user kept, or else the question and the reply with its calls."""
    chat = _promptfoo_chat(result)
    if is_conversation(turns_of(to_json(chat))):
        return to_json(chat)
    output = dig(result, "response", "output")
    called = dig(result, "response", "metadata", "toolCalls")
    if output is None and not called:
        return None
    reply = _promptfoo_calls(output) or {"content": output if isinstance(output, str | None) else to_json(output)}
    reply = reply | {"role": "assistant"} | ({"toolsCalled": called} if called else {})
    return to_json([*opening(_promptfoo_prompt(dig(result, "prompt", "raw"))), reply])


def _promptfoo_chat(result: Record) -> list[Record]:
    return [message for message in records_in(dig(result, "response", "metadata", "messages")) if "role" in message]


def _promptfoo_calls(output: object) -> Record | None:
    """The reply, if it calls tools. A provider's output is then its whole message, its calls, or its one call."""
    if isinstance(output, dict) and (output.get("tool_calls") or output.get("function_call")):
        return output
    if isinstance(output, dict) and set(output) == {"name", "arguments"}:
        return {"function_call": output}
    if isinstance(output, str) and '{"type":"tool_use"' in output:
        # Anthropic's blocks are joined by blank lines, each call as one line of JSON.
        output = [_json_or_text(block) for block in output.split("\n\n")]
    parts = as_list(output)
    calls = [part for part in records_in(parts) if "functionCall" in part or (is_call(part) and "id" in part)]
    return {"content": parts} if calls else None


def _promptfoo_prompt(raw: object) -> list[Record]:
    """A chat prompt is logged as the JSON of its messages."""
    messages = records_in(_json_or_text(raw)) if isinstance(raw, str) else []
    is_chat = messages and all("role" in message for message in messages)
    return messages if is_chat else [{"role": "user", "content": raw}]


def _json_or_text(text: str) -> object:
    try:
        value = parse(text.encode(errors="replace"))
    except Unreadable:
        return text
    return value if isinstance(value, dict | list) else text


def opening(messages: Sequence[Record]) -> list[Record]:
    """A prompt without its example turns, which would count as the model's own."""
    last = max((index for index, message in enumerate(messages) if message.get("role") == "assistant"), default=-1)
    return [message for index, message in enumerate(messages) if index > last or message.get("role") == "system"]


def only(fields: Record, keys: Iterable[str]) -> Record:
    return {key: fields[key] for key in keys if fields.get(key) is not None}
