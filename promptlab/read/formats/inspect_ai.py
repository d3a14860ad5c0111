"""Inspect AI logs: each sample is a case, and each of its epochs an attempt."""

import re
from collections.abc import Sequence

from promptlab.errors import InputError
from promptlab.read.files import ZIP, File
from promptlab.read.formats.case_fields import message_text, metadata, number
from promptlab.read.formats.case_ids import identifier
from promptlab.read.formats.conversations import when_wanted
from promptlab.read.formats.inspect_calls import Calls, usage_cells
from promptlab.read.formats.inspect_files import records, task_name, tries, with_attachments
from promptlab.read.formats.inspect_messages import may_converse, transcripts
from promptlab.read.formats.inspect_pins import RunPins, served_model
from promptlab.read.formats.inspect_scores import Scorers
from promptlab.read.formats.native import Attempt, Native, error_text, tabulate
from promptlab.read.formats.promised import lacking, unnamed
from promptlab.read.formats.tool_pins import model_with
from promptlab.read.json_values import Record, dig, has, place
from promptlab.wording.phrases import listing, plural

MEMBER = rb"(?s)PK\x03\x04.{26}(_journal/|header\.json|summaries\.json|samples/[^\n]{1,200}_epoch_\d)"
DEFAULT_NAME = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d"
"""How a log's name starts unless someone chose it."""
SAMPLE_ERROR = "sample_error"
"""The column for the error of a sample that was scored all the same."""


def matches(file: File, first: Record) -> bool:
    if file.head.startswith(ZIP):
        return bool(re.search(MEMBER, file.head))
    return has(first.get("eval"), "task", "created") or has(first.get("eval"), "task", "dataset", "model")


def read(file: File) -> Native:
    """Every scorer counts towards an attempt's verdict."""
    samples = records(file)
    _, log = next(samples)
    spec = log["eval"]
    model = str(spec["model"])
    scorers, pins = Scorers(spec), RunPins(log)
    attempts: list[Attempt] = []
    converses = False
    for where, sample in samples:
        with place(file, where):
            calls = Calls.of(sample)
            # Epochs count from 1. A range refuses anything but a positive whole number.
            attempt = Attempt(identifier(sample["id"]), range(sample["epoch"])[-1], _cells(sample, spec, calls))
            _add_outcome(attempt, sample, scorers)
            if attempt.grades:
                pins.add(sample, calls, [_question(sample), attempt.cells["output"]])
            attempt.record = len(attempts)
            attempts.append(attempt)
            converses = converses or may_converse(sample, calls)
    if not attempts and dig(spec, "config", "log_samples") is False:
        raise InputError(f"{file.path} holds totals and no samples. Run it again without --no-log-samples.")

    scores = scorers.settle(attempts)
    attempts = _with_missing(attempts, log)
    served = (attempt.cells.get("pin_model") for attempt in attempts)
    shared = {
        "version": model if re.match(DEFAULT_NAME, file.name) else None,
        "task": task_name(file, spec),
        "pin_model": next(filter(None, served), model_with(model, spec.get("model_args"))),
        **pins.cells(),
    }
    notes = [*_notes(file, log, attempts), *scorers.notes()]
    later = when_wanted(file, transcripts) if converses else None
    return tabulate(
        "Inspect AI", attempts, shared=shared, notes=notes, scores=scores, names_deciders=True, transcripts=later
    )


def _cells(sample: Record, spec: Record, calls: Calls) -> Record:
    model = str(spec["model"])
    served = served_model(sample, model)
    cells: Record = metadata(sample.get("metadata")) | {
        "input": _question(sample),
        "expected": sample.get("target") or None,
        "output": _output(sample.get("output") or {}),
        "latency_ms": number(sample.get("working_time", sample.get("total_time")), 1000),
        "retries": len(sample.get("error_retries") or ()),
        "pin_model": served and model_with(served, spec.get("model_args")),
        **usage_cells(sample, model, calls),
    }
    if sample.get("choices"):
        # Sorted, because a task may shuffle its choices anew in each run.
        choices = sorted(with_attachments(choice, sample) for choice in sample["choices"])
        cells["input"] += "\n" + "".join(f"\n- {choice}" for choice in choices)
        cells["choices"] = sample["choices"]
    if dig(sample, "limit", "type"):
        cells["limit"] = sample["limit"]["type"]
    return cells


def _add_outcome(attempt: Attempt, sample: Record, scorers: Scorers) -> None:
    """A score that was given despite an error stands, as it does in Inspect's own totals."""
    if sample.get("invalidation"):
        attempt.error = "the sample was invalidated"
        return
    if sample.get("error") is not None:
        error = error_text(dig(sample, "error", "message") or sample["error"])
        if not scorers.finished(sample):
            attempt.error = error
            return
        attempt.cells[SAMPLE_ERROR] = error
    attempt.grades = scorers.grades(attempt.case_id, sample)


def _question(sample: Record) -> str:
    """The case's own text. A chat's system message is the prompt, and its message ids differ in every run."""
    given = sample["input"]
    if isinstance(given, str):
        return with_attachments(given, sample)
    turns = [turn for turn in given if turn["role"] != "system"] or given
    if len(turns) == 1:
        return with_attachments(message_text(turns[0]["content"]), sample)
    lines = [f"{turn['role']}: {message_text(turn['content'])}" for turn in turns]
    return with_attachments("\n".join(lines), sample)


def _output(output: Record) -> str | None:
    message = dig(output, "choices", 0, "message")
    return output.get("completion") or (message_text(message["content"]) if message else None)


def _with_missing(attempts: list[Attempt], log: Record) -> list[Attempt]:
    """`attempts` and those that the log promises and lacks, in the order of its data set."""
    epochs = dig(log, "eval", "config", "epochs") or 1
    listed = [identifier(case) for case in dig(log, "eval", "dataset", "sample_ids") or ()]
    attempts = attempts + lacking(attempts, listed or [attempt.case_id for attempt in attempts], epochs)
    if not listed:
        return attempts + unnamed(_promised(log, epochs) - len(attempts))
    order = {case: index for index, case in enumerate(dict.fromkeys(listed))}
    return sorted(attempts, key=lambda attempt: order.get(attempt.case_id, len(order)))


def _promised(log: Record, epochs: int) -> int:
    """The number of attempts in a log that is too old to list its sample ids."""
    total = dig(log, "results", "total_samples")
    if total:
        return int(total)
    config = log["eval"].get("config") or {}
    if log.get("status") == "success" or config.get("sample_id"):
        return 0
    dataset = range(dig(log, "eval", "dataset", "samples") or 0)
    limit = config.get("limit")
    chosen = slice(*limit) if isinstance(limit, list) else slice(limit)
    return len(dataset[chosen]) * epochs


def _notes(file: File, log: Record, attempts: Sequence[Attempt]) -> list[str]:
    notes = []
    status = log.get("status", "started")
    if status != "success":
        notes.append(f"The run did not finish: its status is {status!r}.")
    retried = [path.name for path in tries(file.path) if path.name < file.path.name]
    if retried:
        notes.append(f"It retries {listing(retried)}. In a folder, only a task's last log is read.")
    despite = sum(SAMPLE_ERROR in attempt.cells for attempt in attempts)
    if despite:
        notes.append(f"Inspect scored {plural(despite, 'attempt')} despite an error, which is in {SAMPLE_ERROR}.")
    config = log["eval"].get("config") or {}
    reducers = [name for name in config.get("epochs_reducer") or () if name != "mean"]
    if reducers and (config.get("epochs") or 1) > 1:
        notes.append(f"Inspect's totals reduce epochs by {listing(reducers)}. Here every epoch counts alike.")
    return notes
