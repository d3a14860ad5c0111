"""Inspect AI's files: the header and samples of a `.json` log or an `.eval` archive, finished or not."""

import glob
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from promptlab.read.files import File, open_file
from promptlab.read.formats import archive
from promptlab.read.formats.case_fields import canonical
from promptlab.read.json_values import Record, dig, document, has, parse, place

SAMPLE = re.compile(r"(?s)(?P<stem>samples/.*_epoch_\d+)(?P<in_folder>/sample)?\.json")
LOG_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d:+-]+(?P<task>_.+_[0-9A-Za-z]{22}\.(eval|json))")
"""The name that Inspect gives a log: when it started, its task and the id that a retry of that task keeps."""
POOL = "promptlab_pool"
"""In a sample that is a folder, the function that reads its messages while the archive is open."""


def tries(path: Path) -> list[Path]:
    """The logs of one task's first run and its retries, oldest first, as their names show them."""
    named = LOG_NAME.fullmatch(path.name)
    if not named:
        return [path]
    return sorted(path.parent.glob("[0-9]*" + glob.escape(named["task"])))


def is_retried(file: File) -> bool:
    """Whether a later log beside this one continues its task. That has the finished samples of this one too."""
    return any(path.name > file.path.name for path in tries(file.path))


def task_name(file: File, spec: Record) -> str:
    """The task's name. If its eval set ran it again on the same ids, with the arguments that tell the runs apart."""
    name = str(spec["task"]).rpartition("/")[2]
    index = file.path.with_name("eval-set.json")
    if not index.is_file():
        return name
    listed = open_file(index)
    with place(listed, "top level"):
        tasks = {task["task_id"]: task for task in document(listed)["tasks"]}
        own = tasks.pop(spec.get("task_id"), None)
        if own is None:
            return name
        namesakes = [task for task in tasks.values() if (task["name"], task["model"]) == (own["name"], own["model"])]
        arguments = own.get("task_args") or {}
        telling = [key for key in arguments if any(dig(task, "task_args", key) != arguments[key] for task in namesakes)]
    if not telling or not any(_shares_ids(file, spec, task["task_id"]) for task in namesakes):
        return name
    settings = [f"{key}={canonical(arguments[key])}" for key in sorted(telling)]
    return f"{name}({', '.join(settings)})"


def _shares_ids(file: File, spec: Record, task_id: str) -> bool:
    """Whether the log of another task, beside `file`, has a sample with the same id as one of its own."""
    own = set(dig(spec, "dataset", "sample_ids") or ())
    for path in file.path.parent.glob(f"*_{glob.escape(task_id)}{file.path.suffix}"):
        _, header = next(records(open_file(path)))
        if own.intersection(dig(header, "eval", "dataset", "sample_ids") or ()):
            return True
    return False


def is_index(first: Record) -> bool:
    """Whether this is the `eval-set.json`, `logs.json` or `listing.json` of a log folder."""
    if has(first, "eval_set_id", "tasks"):
        return True
    name, entry = next(iter(first.items()), ("", None))
    return name.endswith((".eval", ".json")) and (has(entry, "eval") or has(entry, "task"))


def records(file: File) -> Iterator[tuple[str, Any]]:
    """The header, then each sample, with its place in the file."""
    return _from_archive(file) if file.binary else _from_json(file)


def _from_json(file: File) -> Iterator[tuple[str, Any]]:
    log = document(file)
    yield "header", log
    for number, sample in enumerate(log.get("samples") or (), 1):
        yield f"sample {number} (id {dig(sample, 'id')!r})", sample


def _from_archive(file: File) -> Iterator[tuple[str, Any]]:
    members = archive.members(file)
    with file.plain.open("rb") as stream:

        def load(name: str) -> Any:
            with place(file, name):
                return parse(archive.unpack(stream, members[name]))

        # A run that crashed has only the header that it started with.
        yield "header", load("header.json" if "header.json" in members else "_journal/start.json")
        for name in members:
            found = SAMPLE.fullmatch(name)
            if found and found["in_folder"]:
                yield name, load(name) | _kept_apart(found["stem"], members, load)
            elif found:
                yield name, load(name)


def _kept_apart(folder: str, members: Collection[str], load: Callable[[str], Any]) -> Record:
    """A large sample is a folder, with its metadata and its long texts in members of their own."""
    texts = _sequence(f"{folder}/attachments", members, load)
    parts: Record = {"attachments": {str(index): text for index, text in enumerate(texts)}}
    if f"{folder}/metadata.json" in members:
        parts["metadata"] = load(f"{folder}/metadata.json")
    return parts | {POOL: partial(_sequence, f"{folder}/messages", members, load)}


def _sequence(folder: str, members: Collection[str], load: Callable[[str], Any]) -> list[Any]:
    """A list that is kept in chunks, each named by the place of its first item."""
    items: list[Any] = []
    while True:
        name = f"{folder}/{len(items)}.json"
        more = load(name) if name in members else None
        if not more:
            return items
        items += more


def with_attachments(text: str, sample: Record) -> str:
    """`text` with the long texts that it refers to. Each is put in once, so that references cannot multiply it."""
    if "attachment://" not in text:
        return text
    unused = dict(sample.get("attachments") or {})
    return re.sub(r"attachment://(\w+)", lambda found: unused.pop(found[1], found[0]), text)
