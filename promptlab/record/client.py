"""Asking one model, over HTTP or through a Python function, and knowing when to stop asking."""

import asyncio
import copy
import inspect
import os
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic_core import to_json

from promptlab.errors import InputError, unknown
from promptlab.record.case_file import Case
from promptlab.record.prompt import Message
from promptlab.record.rejections import LASTING, Rejection, parse_json, read_rejection
from promptlab.record.replies import Reply, UnknownFinish, read_completion, without_thinking
from promptlab.record.resources import code_pin, load_object
from promptlab.record.suite import Model, Suite, canonical
from promptlab.wording.phrases import listing

if TYPE_CHECKING:
    from promptlab.record.transport import Response, Transport

OUTAGE = 10
"""Failed requests in a row after which an endpoint is taken to be down."""
Measure = Literal["latency_ms", "cost", "input_tokens", "output_tokens"]


@dataclass(frozen=True)
class Request:
    """What a target function is given. `case` has the case's columns, but not its expected answer."""

    messages: list[Message]
    seed: int
    case: Case = field(default_factory=dict)
    tools: list[dict[str, Any]] = field(default_factory=list)
    model: str | None = None
    sampling: dict[str, Any] = field(default_factory=dict)


class Unscored(Exception):
    """No verdict can be had. The message is a cause free of case text, then optionally `: details`.

    `paid_for` is a reply that came, and was billed, but cannot be used.
    """

    def __init__(self, message: str, paid_for: Reply | None = None) -> None:
        super().__init__(message)
        self.paid_for = paid_for


class Client:
    """A model at an endpoint. `fatal` says why no further request is worth making, once that is so."""

    def __init__(self, spec: Model, suite: Suite, path: Path, owner: str) -> None:
        """`owner` is how errors name the part of the suite file, at `path`, that `spec` comes from."""
        if spec.endpoint is None and len(suite.endpoints) > 1:
            raise InputError(f"{path}: {owner} names no `endpoint`. Choose one of: {listing(suite.endpoints)}.")
        name = spec.endpoint or next(iter(suite.endpoints))
        if name not in suite.endpoints:
            raise unknown("endpoint", name, suite.endpoints, str(path))
        self.spec = spec
        self.endpoint = suite.endpoints[name]
        self.where = f"{path}: endpoint {name!r}"
        if self.endpoint.url and not spec.model:
            raise InputError(f"{path}: {owner} names no `model`. Add the name that the endpoint knows it by.")
        self.function = load_object(self.endpoint.call, path.parent) if self.endpoint.call else None
        self.pins = {"model": spec.model or self.endpoint.call, "sampling": canonical(spec.sampling)}
        if self.function:
            self.pins["code"] = code_pin(self.function)
        self.fatal: str | None = None
        self._failures_in_a_row = 0
        self._transport: Transport | None = None

    def connect(self) -> None:
        """Read the key and load the SDK. Only work that needs this model calls for either."""
        if self.function or self._transport:
            return
        from promptlab.record.transport import Transport

        variable = self.endpoint.key_env
        key = os.environ.get(variable, "").strip() if variable else "none"
        if not key:
            raise InputError(f"{self.where} has no key. Set the environment variable that its `key_env` names.")
        self._transport = Transport(self.endpoint, key)

    def ask(self, request: Request) -> Reply:
        """The model's reply, with its cost and latency. Raises `Unscored` if there is none to grade."""
        if self.fatal:
            raise Unscored("the run was stopped")
        request = replace(request, model=self.spec.model, sampling=self.spec.sampling)
        started = time.perf_counter()
        try:
            reply = self._call(request) if self.function else self._post(request)
        except UnknownFinish as error:
            self._count_failure(f"finish reason: {error}")
            raise Unscored(f"unknown finish reason: {error}", self._measured(error.reply, started)) from None
        self._failures_in_a_row = 0
        return self._measured(without_thinking(reply), started)

    def _measured(self, reply: Reply, started: float) -> Reply:
        latency_ms = round((time.perf_counter() - started) * 1000, 1)
        price = self.spec.price
        cost = reply.cost
        if price and reply.input_tokens is not None and reply.output_tokens is not None:
            cost = (reply.input_tokens * price.input + reply.output_tokens * price.output) / 1e6
        return replace(reply, cost=cost, latency_ms=latency_ms)

    def _call(self, request: Request) -> Reply:
        assert self.function
        try:
            # Repeats share their messages, which the function might alter.
            answer = self.function(copy.deepcopy(request))
            if inspect.iscoroutine(answer):
                answer = asyncio.run(answer)
            if answer is None:
                raise TypeError("it returned None")
            if isinstance(answer, Reply):
                return answer
            return Reply(answer if isinstance(answer, str) else to_json(answer).decode())
        except Exception as error:
            raise Unscored(f"the target raised {type(error).__name__}: {error}") from None

    def _post(self, request: Request) -> Reply:
        assert self._transport and request.model
        options = dict(request.sampling)
        if self.endpoint.send_seed:
            options["seed"] = request.seed
        if request.tools:
            options["tools"] = request.tools
        try:
            response = self._transport.send(request.model, request.messages, options)
        except (TimeoutError, ConnectionError) as error:
            self._count_failure(str(error))
            raise Unscored(str(error)) from None

        body = parse_json(response.text)
        rejection = read_rejection(response.status, body)
        if rejection:
            return self._rejected(rejection, response)
        try:
            return read_completion(body, response.request_id, response.retries)
        except ValueError:
            self._count_failure("not a chat completion")
            raise Unscored(f"not a chat completion: {response.text}") from None

    def _rejected(self, rejection: Rejection, response: "Response") -> Reply:
        """A filter's rejection is what a user would get too, so it is a reply. Any other raises `Unscored`."""
        status = f"HTTP {rejection.status}"
        if rejection.cause == "filter":
            fault = f"{status}: {rejection.message or 'filtered'}"
            return Reply(ending="refusal", fault=fault, request_id=response.request_id, retries=response.retries)
        if rejection.cause in LASTING:
            to_check = {
                "credit": "its account's credit and spending limit",
                "key": "its key and account",
                "model": f"its `url` and the model {self.spec.model!r}",
            }
            self.fatal = f"{self.where} answered {status}. Check {to_check[rejection.cause]}."
            # The body is left out, since providers quote part of a bad key in it.
            raise Unscored(status)
        if rejection.cause == "outage":
            self._count_failure(status)
        raise Unscored(f"{status}: {response.text}")

    def _count_failure(self, cause: str) -> None:
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= OUTAGE:
            self.fatal = f"{self.where} failed {OUTAGE} requests in a row ({cause}). Check that it is up."


class Meter:
    """Asks a client on behalf of one attempt, and keeps every reply that the attempt paid for."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.replies: list[Reply] = []

    def ask(self, request: Request) -> Reply:
        try:
            reply = self.client.ask(request)
        except Unscored as error:
            if error.paid_for:
                self.replies.append(error.paid_for)
            raise
        self.replies.append(reply)
        return reply

    def total(self, measure: Measure, *, skip: int = 0) -> float | None:
        """The sum over the replies after the first `skip`. It is unknown if any part is, or if there are none."""
        parts = [getattr(reply, measure) for reply in self.replies[skip:]]
        if not parts or None in parts:
            return None
        rounded: float = round(sum(parts), 10)
        return rounded

    @property
    def served_model(self) -> str | None:
        """The model that answered last. A filter's rejection names none."""
        named = [reply.model for reply in self.replies if reply.model]
        return named[-1] if named else None
