"""The ledger: an append-only JSON Lines file of held-out scorings, accepted releases and retirements.

No entry refers to another's position, so two branches' lines can be merged in any order.
"""

from __future__ import annotations

import codecs
import getpass
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from promptlab.errors import InputError
from promptlab.schema import composed
from promptlab.wording.phrases import shorten
from promptlab.write.atomic import add_line, write_atomic
from promptlab.write.checksum import checksum

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 1
_LATER_FORMATS = {"retire": 2}
"""Kinds of entry that format 1 lacks. A release that cannot read one then asks for an upgrade, and not a repair."""


def case_key(case: str) -> str:
    """What the ledger calls a case."""
    return checksum(case, 12)


def slice_key(keys: Iterable[str]) -> str:
    """What it calls a set of cases, given their keys in the order of their ids."""
    return checksum(list(keys))


def _now() -> datetime:
    return datetime.now(UTC)


def _user() -> str:
    try:
        return os.environ.get("PROMPTLAB_USER") or os.environ.get("GITHUB_ACTOR") or getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One line of the ledger. Each `kind` fills in only the fields that it needs."""

    format: int = FORMAT
    time: datetime = field(default_factory=_now)
    who: str = field(default_factory=_user)
    kind: Literal["scoring", "judge_scoring", "accept", "unprotect", "retire"]
    name: str = ""
    """The version, the judge, or the split's file."""
    reason: str | None = None
    """Why a rule was set aside: a second scoring, a release over a block, a case no longer protected."""
    candidate: str | None = None
    """A fingerprint of the pins, where they are enough to tell candidates apart."""
    slice: str | None = None
    results: str | None = None
    verdict: str | None = None
    pass_at: float | None = None
    file: str | None = None
    """An accepted release's results, relative to the ledger."""
    protected: tuple[str, ...] = ()
    scored: dict[str, str] = field(default_factory=dict)
    """A fingerprint of each case's id → one of its verdicts."""
    graded: dict[str, str] = field(default_factory=dict)
    """The same for its checks, scores and preferences. A scoring without it is matched on its verdicts alone."""
    inputs: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The same keys → fingerprints of the input and of its results, by which to know it under another id."""
    cases: tuple[str, ...] = ()
    """The keys of the cases that were retired, or whose outputs a judge was scored on."""
    replacement: tuple[str, ...] = ()
    """The keys of the cases that are held out in place of the retired ones."""
    held_out: tuple[str, ...] = ()
    """The ids of an accepted release's held-out cases, since a later log may lack them and their `split` column."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "format", _LATER_FORMATS.get(self.kind, FORMAT))

    def describe(self) -> str:
        return f"{self.name!r}, scored by {self.who} on {self.time:%Y-%m-%d at %H:%M} UTC"


def read_ledger(path: Path) -> list[Entry]:
    """The entries, oldest first; none if there is no file yet."""
    if not path.exists():
        return []
    entries = []
    lines = _bytes(path).removeprefix(codecs.BOM_UTF8).splitlines()
    for number, line in enumerate(lines, 1):
        if line.strip():
            entries.append(_entry(line, f"{path}, line {number}"))
    return sorted(entries, key=lambda entry: entry.time)


def _entry(line: bytes, place: str) -> Entry:
    """A line that cannot be read stops everything, since to skip it would forget a scoring."""
    damaged = InputError(
        f"{place} is damaged: {shorten(line.decode(errors='replace'))!r}. "
        "Restore it from version control; after a merge, keep the lines of both sides."
    )
    try:
        keys = json.loads(line)
        written_in = keys["format"]
        readable = _LATER_FORMATS.get(keys.get("kind"), FORMAT)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged from None
    if written_in != readable:
        raise InputError(f"{place}: ledger format {written_in!r}. Upgrade promptlab.")
    try:
        entry = _adapter().validate_python(keys)
    except ValueError:
        raise damaged from None
    # The defaults are for new entries. A stored one has to say when it was made, and by whom.
    if "time" not in keys or "who" not in keys or entry.time.tzinfo is None:
        raise damaged
    return entry


@cache
def _adapter() -> TypeAdapter[Entry]:
    """pydantic is slow to import, and most commands have no ledger to read."""
    from pydantic import TypeAdapter

    return TypeAdapter(Entry)


@contextmanager
def appending(path: Path) -> Iterator[tuple[Sequence[Entry], list[Entry]]]:
    """The entries so far and a list to add to, with every other writer kept out until the block ends."""
    from filelock import FileLock

    real = path.resolve()
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(real.with_name(f".{real.name}.lock"), timeout=120):
            added: list[Entry] = []
            yield read_ledger(path), added
            if added:
                _append(real, added)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}. Nothing was recorded.") from None


def _append(path: Path, entries: Sequence[Entry]) -> None:
    """The file is replaced whole, so that a killed process leaves no half line."""
    if path.exists():
        old = _bytes(path)
    else:
        old = b""
        _tell_git(path)
    if old and not old.endswith(b"\n"):
        old += b"\n"
    write_atomic(path, old + "".join(map(_line, entries)).encode())


def remembered(entries: Sequence[Entry]) -> frozenset[str]:
    """The cases that some accepted release protected and nobody has since released."""
    cases: set[str] = set()
    for entry in entries:
        if entry.kind == "unprotect":
            cases.difference_update(map(composed, entry.protected))
        else:
            cases.update(map(composed, entry.protected))
    return frozenset(cases)


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the ledger's path.") from None


def _line(entry: Entry) -> str:
    """Empty fields are left out, but a `pass_at` of 0 is not empty."""
    keys: dict[str, Any] = {key: value for key, value in vars(entry).items() if value or value == 0}
    return json.dumps(keys | {"time": entry.time.isoformat()}, separators=(",", ":")) + "\n"


def _tell_git(ledger: Path) -> None:
    """Have it keep both sides' lines, where it would call two appends a conflict, and pass over the lock."""
    name = json.dumps(ledger.name, ensure_ascii=False) if " " in ledger.name else ledger.name
    rules = {".gitattributes": f"{name} merge=union", ".gitignore": f".{ledger.name}.lock"}
    for file, rule in rules.items():
        add_line(ledger.with_name(file), rule)
