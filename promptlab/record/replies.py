"""A model's reply, and how to read one from the chat completions that providers send."""

import re
from dataclasses import field, replace
from typing import Any, Literal

import pydantic

Ending = Literal["stop", "cut_off", "refusal", "bad_tool_call"]

FINISH_REASONS: dict[Ending, tuple[str, ...]] = {
    "stop": ("stop", "tool_calls", "eos", "eos_token", "stop_sequence", "end_turn", "tool_use"),
    "cut_off": ("length", "model_length", "max_tokens", "repetition"),
    "refusal": ("content_filter", "refusal", "safety", "recitation", "prohibited_content", "blocklist", "spii"),
    "bad_tool_call": ("function_call_filter", "malformed_function_call"),
}
"""The reasons that say something about the model's answer. Any other may be the server's own trouble."""
_THINKING = re.compile(r"\s*<think>.*?(</think>\s*|(?P<unfinished>\Z))|((?!<think>).)*?</think>\n\s*", re.DOTALL)
"""How a reply starts if the server leaves the thinking in it. A chat template may have written the opening tag."""


@pydantic.dataclasses.dataclass(frozen=True, config=pydantic.ConfigDict(extra="forbid"))
class Reply:
    """What a target function may return in place of a string. `tool_calls` are in the OpenAI form."""

    text: str = ""
    ending: Ending = "stop"
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    model: str | None = None
    request_id: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    retries: int = 0
    latency_ms: float = 0
    fault: str | None = None
    """The provider's own words for an ending other than "stop"."""
    message: dict[str, Any] = field(default_factory=dict)
    """The assistant's message as the provider wrote it, to be sent back if the conversation goes on."""


class _Usage(pydantic.BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None

    @property
    def output_tokens(self) -> int | None:
        """All that was generated. Gemini bills thinking as output, but counts it in the total only."""
        if not self.total_tokens or self.prompt_tokens is None:
            return self.completion_tokens
        return max(self.total_tokens - self.prompt_tokens, self.completion_tokens or 0)


class _Part(pydantic.BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class _Message(pydantic.BaseModel):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None
    tool_calls: list[dict[str, Any]] | None = None

    @property
    def parts(self) -> list[_Part]:
        content = self.content if isinstance(self.content, list) else [self.content or ""]
        return [_Part(text=part) if isinstance(part, str) else part for part in content]

    @property
    def answer(self) -> str:
        """The text parts alone: thinking is not graded."""
        return "".join(part.text or "" for part in self.parts if part.type == "text")

    @property
    def declined(self) -> str:
        return self.refusal or "".join(part.refusal or "" for part in self.parts)


class _Choice(pydantic.BaseModel):
    message: dict[str, Any] | None = None
    finish_reason: str | None = None


class _Completion(pydantic.BaseModel):
    choices: list[_Choice] = pydantic.Field(min_length=1)
    usage: _Usage | None = None
    model: str | None = None
    id: Any = None


class UnknownFinish(Exception):
    """A reply that stopped for a reason that says nothing of the model. It may be partial, and was paid for."""

    def __init__(self, reason: str, reply: Reply) -> None:
        super().__init__(reason)
        self.reply = reply


def read_completion(body: object, request_id: str | None, retries: int) -> Reply:
    """The reply in a chat completion's JSON. Raises ValueError if `body` is not one."""
    completion = _Completion.model_validate(body)
    choice = completion.choices[0]
    message = _Message.model_validate(choice.message or {})
    usage = completion.usage or _Usage()
    ending = _ending(choice, message)
    reply = Reply(
        text=message.answer or message.declined,
        ending=ending or "stop",
        tool_calls=message.tool_calls or [],
        model=completion.model,
        request_id=request_id or completion.id,
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.output_tokens,
        retries=retries,
        fault=choice.finish_reason if ending == "bad_tool_call" else None,
        # Providers write nulls and empty lists that they do not accept in a request.
        message={key: value for key, value in (choice.message or {}).items() if value not in (None, [])},
    )
    if ending is None:
        raise UnknownFinish(choice.finish_reason or "none was given, and the reply is empty", reply)
    if ending == "stop" and choice.message is None:
        raise ValueError("the choice has no message")
    return reply


def _ending(choice: _Choice, message: _Message) -> Ending | None:
    if message.declined:
        return "refusal"
    if not choice.finish_reason:
        # Some servers never give a reason. What they do send is taken to be whole.
        return "stop" if message.answer or message.tool_calls else None
    # Gemini adds its own reason after a colon, as in "content_filter: RECITATION".
    reason = choice.finish_reason.partition(":")[0].lower()
    for ending, reasons in FINISH_REASONS.items():
        if reason in reasons:
            return ending
    return None


def without_thinking(reply: Reply) -> Reply:
    """`reply` with only its answer as its text. One that stops while it is still thinking was cut off."""
    thinking = _THINKING.match(reply.text)
    if not thinking:
        return reply
    is_cut_off = thinking["unfinished"] is not None and reply.ending == "stop" and not reply.tool_calls
    return replace(reply, text=reply.text[thinking.end() :], ending="cut_off" if is_cut_off else reply.ending)


def unwrap(text: str) -> str:
    """A reply without the Markdown code fence that models like to put around one."""
    fenced = re.fullmatch(r"```\w*\n(.*)```", text.strip(), re.DOTALL)
    return (fenced[1] if fenced else text).strip()
