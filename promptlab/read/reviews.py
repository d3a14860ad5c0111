"""Applying reviewers' decisions to a log. A review holds for the output that was read, and for no other."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from promptlab.errors import InputError
from promptlab.read import sql
from promptlab.read.account import Account
from promptlab.read.decisions import Decision, reading_note, rulings
from promptlab.read.log import Log
from promptlab.read.review_rows import Review, read_reviews, standing
from promptlab.schema import BEFORE
from promptlab.wording.phrases import plural

_AS_GRADED = "CASE {} WHEN 'pass' THEN true WHEN 'fail' THEN false END"


def fingerprint(log: Log) -> str:
    """SQL for what a reviewer read. Its prefix keeps a spreadsheet from taking it for a number."""
    named = set(log.columns).difference(log.account.inferred)
    parts = (sql.trimmed(c) if c in named else "NULL" for c in ("input", "expected", "output"))
    return f"'md5:' || left(md5(concat({', chr(31), '.join(parts)})), 20)"


def graded(reviewed: bool) -> str:
    """SQL for the grader's own verdict, as a word. `reviewed` says that the rows have the column `BEFORE`."""
    word = "CASE WHEN passed THEN 'pass' WHEN NOT passed THEN 'fail' ELSE 'unscored' END"
    return f"coalesce({BEFORE}::VARCHAR, {word})" if reviewed else word


def keeps_graded(log: Log) -> bool:
    """Whether reviewed attempts still have the grader's verdict. A frame may have had that column dropped."""
    columns = log.reading.columns
    return BEFORE in columns or ("reviews" in log.tables and "output" in columns)


def apply_reviews(log: Log, paths: Sequence[Path], sealed: Collection[str]) -> Log:
    """`log` with the verdicts of some review files and folders. Each recorded check and score keeps its own value.

    Reviews of `sealed` cases are left unread.
    """
    source = ", ".join(map(str, paths))
    if not paths or (log.known.reviews == source and "output" not in log.columns):
        return log
    on_file = standing(read_reviews(paths))
    log = log.derive(known=Account(reviews_on_file=len(on_file)))
    reviews = [review for review in on_file if review.case_id not in sealed]
    if not reviews:
        return log
    if not log.account.decided_by:
        raise InputError(f"{source} overturns verdicts, and no attempt in this log passes or fails. Give --pass-at.")

    # A loaded frame brings the decisions that were applied to it, and these add to them.
    known, given = log.known, [_decision(review) for review in reviews]
    decisions = list({(one.key, one.reviewer): one for one in (*known.decisions, *given)}.values())
    rows = pa.table({"cells": [json.dumps(review.cells) for review in reviews]})
    step = _overturning(log, {decision.case_id for decision in decisions})
    log = log.derive(step, reviews=_verdicts(decisions), review_rows=rows)

    graded_as = _graded_as(log)
    matched = [one._replace(graded=graded_as[one.key]) for one in decisions if one.key in graded_as]
    if "output" not in log.columns:
        matched = list(known.decisions)
    notes = [note for note in known.notes if note != reading_note(known.reviews, known.decisions)]
    if matched:
        notes.append(reading_note(source, matched))
    stale = sum(decision.key not in graded_as for decision in given)
    if stale:
        counted = plural(stale, "review no longer matches", "reviews no longer match")
        notes.append(f"{source}: {counted} an output in this log, and so changed nothing.")
    known = replace(known, notes=tuple(dict.fromkeys(notes)), reviews=source, decisions=tuple(matched))
    return replace(log, known=known)


def applied_rows(log: Log) -> list[dict[str, str]]:
    """The cells of each review that was applied, whether or not it matched. They hold notes, which are text."""
    if "review_rows" not in log.tables or not log.text:
        return []
    return [json.loads(cells) for cells in log.tables["review_rows"]["cells"].to_pylist()]


def undo_reviews(log: Log, only: Collection[Decision] | None = None) -> Log:
    """`log`, under its real names, with the grader's verdicts again: on every output, or `only` on some."""
    undone = f"{BEFORE} IS NOT NULL"
    if only is not None:
        key, keys = _key(log), [decision.key for decision in only]
        if "output" not in log.columns:  # A frame that was loaded without text cannot tell a case's outputs apart.
            key, keys = "concat_ws(chr(31), version, case_id)", [f"{one.version}\x1f{one.case_id}" for one in only]
        undone = f"CASE WHEN {undone} THEN {key} IN ({sql.texts(['', *keys])}) END"
    checked = [one.fields for one in log.reading.gradings if one.fields and one.field_checks]
    for step in dict.fromkeys(fields.restored(f"({undone})") for fields in checked):
        log = log.derive(step)
    passed = f"CASE WHEN {undone} THEN {_AS_GRADED.format(graded(True))} ELSE passed END"
    return log.derive(f"SELECT * REPLACE ({passed} AS passed) FROM obs")


def _decision(review: Review) -> Decision:
    cells = review.cells
    flip_in = cells["comparison"] if cells["change"] in ("broke", "fixed") else ""
    return Decision(cells["version"], review.case_id, cells["fingerprint"], review.reviewer, cells["verdict"], flip_in)


def _verdicts(decisions: Sequence[Decision]) -> pa.Table:
    found = rulings(decisions)
    verdicts = ["disputed" if ruling.disputed else ruling.output.verdict for ruling in found]
    return pa.table({"key": [ruling.output.key for ruling in found], "verdict": verdicts})


def _key(log: Log) -> str:
    """SQL for what `Decision.key` is."""
    return f"concat_ws(chr(31), version, case_id, {fingerprint(log)})"


def _overturning(log: Log, cases: Collection[str]) -> str:
    """SQL that gives each attempt in the table `reviews` its reviewers' verdict, and keeps the grader's in `BEFORE`."""
    # Hashing every output would take longer than reading the log.
    wanted = f"case_id IN ({sql.texts(cases)})" if "output" in log.columns else "false"
    again = BEFORE in log.columns
    dropped = f"promptlab_key, {BEFORE}" if again else "promptlab_key"
    earlier = BEFORE if again else "NULL"
    accepted = "promptlab_key IN (SELECT key FROM reviews WHERE verdict = 'pass')"
    # A field's check is only exact match, so it gives way to a reviewer who overturns the failure.
    overturned = f"({accepted} AND {graded(again)} = 'fail') IS TRUE"
    checks = [sql.name(name) for name in log.account.field_checks if name in log.columns]
    fields = "".join(f"CASE WHEN NOT {name} THEN {overturned} ELSE {name} END AS {name}, " for name in checks)
    return f"""
        SELECT * EXCLUDE ({dropped}) REPLACE ({fields}CASE
            WHEN {accepted} THEN true
            WHEN promptlab_key IN (SELECT key FROM reviews WHERE verdict = 'fail') THEN false
            WHEN promptlab_key IN (SELECT key FROM reviews) THEN {_AS_GRADED.format(graded(again))}
            ELSE passed END AS passed),
          CASE WHEN promptlab_key IN (SELECT key FROM reviews) THEN {graded(again)}
               ELSE {earlier}::VARCHAR END AS {BEFORE}
        FROM (SELECT *, CASE WHEN {wanted} THEN {_key(log)} END AS promptlab_key FROM obs)"""


def _graded_as(log: Log) -> dict[str, tuple[str, ...]]:
    """The grader's verdicts on each output that a review matched."""
    found: dict[str, set[str]] = {}
    reviewed, _ = log.gather(_reviewed)
    for row in reviewed.to_pylist():
        found.setdefault(row["key"], set()).add(row[BEFORE])
    return {key: tuple(sorted(words)) for key, words in found.items()}


def _reviewed(log: Log) -> pa.Table:
    return log.query(f"SELECT DISTINCT {_key(log)} AS key, {BEFORE} FROM obs WHERE {BEFORE} IS NOT NULL")
