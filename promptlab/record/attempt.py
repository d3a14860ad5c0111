"""One attempt: a conversation that runs through tool calls and schema retries to a final answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from promptlab.errors import InputError
from promptlab.read.formats.conversations import only, opening
from promptlab.read.table import to_json
from promptlab.record.case_file import Case
from promptlab.record.client import Client, Meter, Request, Unscored
from promptlab.record.examples import Mark, Store
from promptlab.record.output_schema import load_schema
from promptlab.record.prompt import Message, Prompt
from promptlab.record.recordings import Recording, Recordings, ToolCall, read_tool_call
from promptlab.record.replies import Reply
from promptlab.record.resources import load_json, read_text
from promptlab.record.suite import Suite, Version, canonical, digest

Row = dict[str, Any]
"""Some or all of an attempt's columns in the log."""


class Target:
    """A version, ready to be asked. `pins` cover all that its answers depend on, apart from the case."""

    def __init__(
        self,
        suite: Suite,
        path: Path,
        name: str,
        cases: Sequence[Case],
        sealed: set[Mark],
        draft: str | None = None,
    ) -> None:
        """`sealed` marks the rows that may not be examples, and `draft` replaces the version's prompt."""
        spec = suite.version(name)
        folder = path.parent
        self.spec = spec
        self.client = Client(spec, suite, path, f"version {name!r}")
        self.prompt = _load_prompt(spec, path, list(cases[0]), draft)
        self.store = Store(spec.examples, folder, sealed) if spec.examples else None
        self.schema = load_schema(spec.output_schema, folder) if spec.output_schema else None
        self.tools = load_json(folder / spec.tools, list[dict[str, Any]]) if spec.tools else []
        recordings = load_json(folder / suite.recordings, list[Recording]) if suite.recordings else []
        self.recordings = Recordings(recordings)
        self.is_agent = bool(self.tools or recordings)

        self.pins = self.client.pins | {"prompt": self.prompt.text}
        if self.store:
            self.pins["index"] = self.store.pin
        if self.schema:
            self.pins["schema"] = f"{self.schema.pin}, retries: {spec.schema_retries}"
        if self.is_agent:
            recorded = [recording.model_dump() for recording in recordings]
            self.pins["tools"] = digest([self.tools, spec.tool_rounds, recorded])

    def render(self, cases: Sequence[Case]) -> list[list[Message]]:
        """Each case's opening messages."""
        examples = self.store.choose(cases) if self.store else [[] for _ in cases]
        return [self.prompt.render(case, shown) for case, shown in zip(cases, examples, strict=True)]

    def attempt(self, case: Case, messages: list[Message], seed: int) -> Row:
        """The attempt's columns. They have an `ending` if the conversation took place, and otherwise an `error`."""
        visible = {name: text for name, text in case.items() if name != "expected"}
        conversation = Conversation(self, Request(messages, seed, visible, self.tools))
        try:
            end = conversation.finish()
        except Unscored as error:
            return {"error": str(error)} | conversation.spending()
        return conversation.result(end) | conversation.spending()


def _load_prompt(spec: Version, suite_file: Path, columns: Sequence[str], draft: str | None) -> Prompt:
    if draft:
        prompt = Prompt(draft, "The draft", columns)
    elif spec.prompt:
        file = suite_file.parent / spec.prompt
        prompt = Prompt(read_text(file), str(file), columns)
    else:
        prompt = Prompt("{{ input }}", str(suite_file), columns)
    if "expected" in prompt.variables:
        raise InputError(f"{prompt.source} shows the model the expected answer. Remove that variable.")
    return prompt


@dataclass(frozen=True)
class End:
    """How a conversation ended, as the log's `ending` and `fault`."""

    ending: str
    fault: str | None = None


class Conversation:
    """One attempt in progress. What it has spent can still be read after an error."""

    def __init__(self, target: Target, request: Request) -> None:
        self.target = target
        self.request = request
        self.said = [*opening(request.messages)]
        self.meter = Meter(target.client)
        self.calls: list[ToolCall] = []
        self.tool_rounds = 0
        self.schema_retries = 0
        self.replies_before_retry = 0

    def finish(self) -> End:
        """Ask until the model gives a final answer, or the conversation cannot go on."""
        end = None
        while end is None:
            reply = self.meter.ask(self.request)
            if reply.ending != "stop":
                end = End(reply.ending, reply.fault)
            elif reply.tool_calls:
                end = self._answer_tool_calls(reply)
            else:
                end = self._validate(reply)
        return end

    def result(self, end: End) -> Row:
        """The columns that graders read."""
        calls = canonical([call.logged for call in self.calls]) if self.calls else None
        columns = {"ending": end.ending, "output": self.meter.replies[-1].text, "tool_calls": calls}
        if end.fault:
            columns["fault"] = end.fault
        if self.target.is_agent or self.calls:
            columns["messages"] = self._transcript()
        return columns

    def _transcript(self) -> str:
        """All that was said, from the question to the last reply, without the thinking that providers add."""
        last = self.meter.replies[-1]
        final = {"role": "assistant", "content": last.text, "tool_calls": last.tool_calls or None}
        messages = [*self.said, final]
        return to_json([only(message, ("role", "content", "tool_calls", "tool_call_id")) for message in messages])

    def spending(self) -> Row:
        """The columns for time, tokens, cost and retries. There are none if no reply came."""
        meter = self.meter
        if not meter.replies:
            return {}
        columns: Row = {
            "latency_ms": meter.total("latency_ms"),
            "cost": meter.total("cost"),
            "input_tokens": meter.total("input_tokens"),
            "output_tokens": meter.total("output_tokens"),
            "retries": self.schema_retries + sum(reply.retries for reply in meter.replies),
            "request_id": meter.replies[-1].request_id,
            "pin_served_model": meter.served_model,
        }
        if self.target.schema:
            asked_again = self.schema_retries > 0 and len(meter.replies) > self.replies_before_retry
            columns["schema_retries"] = self.schema_retries
            columns["retry_cost"] = meter.total("cost", skip=self.replies_before_retry) if asked_again else 0
        return columns

    def _answer_tool_calls(self, reply: Reply) -> End | None:
        """Add the recorded results to the conversation, or say why it ends here."""
        try:
            calls = [read_tool_call(call) for call in reply.tool_calls]
        except ValueError:
            return End("bad_tool_call", canonical(reply.tool_calls))
        self.calls += calls
        self.tool_rounds += 1
        if self.tool_rounds > self.target.spec.tool_rounds:
            return End("tool_loop")
        results = []
        for call in calls:
            result = self.target.recordings.result(call, self.request.case["case_id"])
            if result is None:
                return End("no_recording", canonical(call.logged))
            results.append({"role": "tool", "tool_call_id": call.id, "content": result})
        self._continue(reply, results)
        return None

    def _validate(self, reply: Reply) -> End | None:
        """End the conversation, or send an invalid answer back with its errors."""
        schema = self.target.schema
        problem = schema.problem(reply.text) if schema else None
        if not problem:
            return End("stop")
        if self.schema_retries == self.target.spec.schema_retries:
            return End("invalid_output", problem)
        if self.schema_retries == 0:
            self.replies_before_retry = len(self.meter.replies)
        self.schema_retries += 1
        feedback = f"That answer is not valid: {problem}\nAnswer again with the corrected JSON only."
        self._continue(reply, [{"role": "user", "content": feedback}])
        return None

    def _continue(self, reply: Reply, responses: Sequence[Message]) -> None:
        turn: Message = {"role": "assistant", "content": reply.text}
        if reply.tool_calls:
            turn["tool_calls"] = reply.tool_calls
        self.said += [turn, *responses]
        # Once tools are in use, providers want their thinking back, each under a name of its own.
        if self.calls:
            turn = turn | reply.message
        self.request = replace(self.request, messages=[*self.request.messages, turn, *responses])
