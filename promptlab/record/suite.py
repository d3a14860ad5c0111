"""The suite file: which cases, versions and graders make up a run."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from promptlab.wording.phrases import listing
from promptlab.write.checksum import checksum

Positive = Annotated[int, Field(ge=1)]
Count = Annotated[int, Field(ge=0)]

SET_BY_RECORDER = {"model", "messages", "seed", "tools", "stream", "n"}
NEEDED_KEY = {"regex": "pattern", "schema": "output_schema", "call": "call", "judge": "rubric"}
"""The key that a kind of grader cannot do without."""
OPTIONAL_KEYS = {
    "exact": ("ignore_case",),
    "contains": ("values", "ignore_case", "absent"),
    "regex": ("ignore_case", "absent"),
    "words": ("min", "max"),
    "tools": ("allowed", "required"),
    "judge": ("against",),
}


def canonical(value: object) -> str:
    """JSON text that is the same for equal values."""
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def digest(value: object) -> str:
    """A short SHA-256 of any JSON value."""
    return "sha256:" + checksum(value, 32)


class Strict(BaseModel):
    """A table of the suite file. A misspelt key is an error, since ignoring it would change what is run."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Endpoint(Strict):
    """An OpenAI-compatible `url`, or a Python function to `call`."""

    url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    call: str | None = None
    key_env: str | None = None
    timeout: Annotated[float, Field(gt=0)] = 120
    retries: Count = 3
    send_seed: bool = True

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.url is None) == (self.call is None):
            raise ValueError("give either `url` or `call`")
        return self


class Price(Strict):
    """Per million tokens."""

    input: Annotated[float, Field(ge=0)]
    output: Annotated[float, Field(ge=0)]


class Model(Strict):
    """A model and how to call it: all of `[judge]` and `[reviser]`, and part of a version."""

    model: str | None = None
    endpoint: str | None = None
    sampling: dict[str, Any] = {}
    price: Price | None = None

    @field_validator("sampling")
    @classmethod
    def _only_sampling(cls, sampling: dict[str, Any]) -> dict[str, Any]:
        taken = sorted(sampling.keys() & SET_BY_RECORDER)
        if taken:
            raise ValueError(f"remove {listing(taken)}, which the recorder sets")
        return sampling


class Examples(Strict):
    """All the rows of `file`, or the `k` nearest to the case."""

    file: Path
    k: Positive | None = None
    embedder: str | None = None


class Version(Model):
    """One thing under test: a model, and all that it is given."""

    prompt: Path | None = None
    examples: Examples | None = None
    output_schema: str | None = None
    schema_retries: Annotated[int, Field(ge=0, le=10)] = 1
    tools: Path | None = None
    tool_rounds: Positive = 8


class Grader(Strict):
    """One check of an output. Which keys apply depends on its `kind`."""

    kind: Literal["exact", "contains", "regex", "words", "schema", "tools", "call", "judge"]
    ignore_case: bool = False
    absent: bool = False
    values: list[Annotated[str, Field(min_length=1)]] = []
    pattern: str = ""
    min: Count = 1
    max: Count | None = None
    output_schema: str = ""
    allowed: list[str] = []
    required: list[str] = []
    call: str = ""
    rubric: str = ""
    against: str | None = None

    @property
    def column(self) -> str | None:
        """The case's column that the output is compared with, if there must be one."""
        if self.kind in ("exact", "contains") and not self.values:
            return "expected"
        return self.against

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        needed = NEEDED_KEY.get(self.kind)
        if needed and not getattr(self, needed):
            raise ValueError(f"a {self.kind} grader needs `{needed}`")
        accepted = {"kind", needed, *OPTIONAL_KEYS.get(self.kind, ())}
        stray = sorted(key for key in self.model_fields_set if key not in accepted)
        if stray:
            raise ValueError(f"a {self.kind} grader does not take {listing(stray)}")
        return self


class Suite(Strict):
    """Paths are relative to the suite file."""

    cases: Path
    endpoints: Annotated[dict[str, Endpoint], Field(min_length=1)]
    defaults: Version = Version()
    versions: Annotated[dict[str, Version], Field(min_length=1)]
    graders: Annotated[dict[Annotated[str, Field(pattern=r"^[a-z0-9_]+$")], Grader], Field(min_length=1)]
    judge: Model | None = None
    reviser: Model | None = None
    recordings: Path | None = None
    log: Path | None = None
    repeats: Annotated[int, Field(ge=1, le=10_000)] = 3
    seed: int = 0
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    store: Literal["text", "hashes"] = "text"
    keep: list[str] = []
    tolerate: list[Literal["refusal", "cut_off"]] = []

    def version(self, name: str) -> Version:
        """A version's own keys, over the defaults."""
        own = self.versions[name]
        return self.defaults.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})
