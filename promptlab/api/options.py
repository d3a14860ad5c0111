"""The options that every verb on a log shares, and the door that they open."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, TypedDict

from promptlab.holdout.door import Door, open_door
from promptlab.policy import File, Policy, PolicyLike, Scope, find_policy
from promptlab.read.cluster import Workers

if TYPE_CHECKING:
    from promptlab.read.sources import Logs


class Options(TypedDict, total=False):
    """Those from `columns` to `reviews` override the policy's key."""

    policy: PolicyLike
    columns: Mapping[str, str] | None
    pass_at: float | None
    scope: Scope | None
    split: File
    ledger: File
    reviews: File | Sequence[File]
    held_out: bool
    override: str | None
    text: bool
    executor: Workers | None


@dataclass(frozen=True)
class Shared:
    """A parameter of several verbs. Any value but None that it does not accept is refused, with what is `wanted`."""

    meaning: str
    wanted: str = ""
    accepts: Callable[[Any], bool] = lambda _: True
    default: object = None


def _one_of(*classes: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, classes)


def _switch(meaning: str, default: bool) -> Shared:
    """The text "False" is true, and would show what was to be hidden."""
    return Shared(meaning, "True or False", lambda value: isinstance(value, Hashable) and value in {0, 1}, default)


def _file(meaning: str) -> Shared:
    return Shared(meaning, "a file's path", _one_of(str, os.PathLike))


SHARED = {
    "logs": Shared("A file, folder, pattern or DataFrame, a list of them, or a dict from version names to them."),
    "diff": Shared("A comparison from `lab.compare`, its verdict or its explorer."),
    "baseline": Shared("The version in use. By default the first of two logs, or the last accepted release."),
    "candidate": Shared("The version to judge. By default the only other one."),
    "rerun": Shared("The baseline run again, to measure noise."),
    "metric": Shared("The headline. By default `passed`, else the first score.", "one metric's name", _one_of(str)),
    "policy": Shared(
        "A policy file or a `lab.Policy`. By default `promptlab.toml`, if there is one.",
        "a file's path or a lab.Policy",
        _one_of(str, os.PathLike, Policy),
    ),
    "columns": Shared(
        'Which column plays each role, such as `{"passed": "is_correct"}`.',
        'a dict such as {"passed": "is_correct"}',
        _one_of(Mapping),
    ),
    "pass_at": Shared("Make scores pass or fail: the worst score that passes.", "a number", _one_of(Real)),
    "scope": Shared('What intervals are about: cases like these ("population"), or these run again ("fixed").'),
    "split": _file("The file whose held-out cases are sealed, in place of the policy's."),
    "ledger": _file("The ledger's file. By default the policy's, or `ledger.jsonl` beside the split or policy."),
    "reviews": Shared("Reviewers' decisions to apply: a file, a folder or a list of them."),
    "held_out": _switch("Record a scoring in the ledger, and then show the held-out cases.", False),
    "override": Shared("The reason for a second held-out scoring, which then counts as dev results."),
    "text": _switch("If false, inputs, outputs and reasons are kept out, and names that are text are hashed.", True),
    "executor": Shared("A `concurrent.futures` executor that sums each file apart, or a Dask scheduler's address."),
}
_OF_THE_DOOR = ("held_out", "override", "text", "executor")


def door_to(logs: Logs, options: Options, sides: tuple[str | None, str | None] = (None, None)) -> Door:
    keys: dict[str, Any] = dict(options)
    own = {key: keys.pop(key) for key in _OF_THE_DOOR if key in keys}
    return open_door(logs, find_policy(**keys), sides=sides, **own)


def several(names: str | Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()
