"""The text that the explorer shows of a case: what was asked, and each version's attempts."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from promptlab.analysis.cases import valued
from promptlab.analysis.evidence import Evidence
from promptlab.metrics.metric import Metric
from promptlab.metrics.sides import positions
from promptlab.read import sql
from promptlab.read.log import Log
from promptlab.read.reviews import fingerprint, graded
from promptlab.schema import BEFORE, CHECK, SIDES
from promptlab.stats.intervals import Ints
from promptlab.view.conversations import LONGEST_TRANSCRIPT, MOST_CONVERSATIONS, Conversations, cut
from promptlab.view.html import as_json

TEXTS = ("input", "expected", "output", "reason", "error")
BUDGET, MOST_ATTEMPTS = 4_000_000, 20_000
"""A page's bytes of text, and the attempts that are read to fill those."""
LONGEST_TEXT, LONGEST_CASE = 20_000, 400_000
"""Characters."""
_AT_ONCE = 200
_NAMES = len('{"baseline":,"candidate":},')

Attempt = dict[str, Any]


def has_text(log: Log) -> bool:
    return any(column in log.columns for column in (*TEXTS, "messages"))


def attempts_at(evidence: Evidence, cases: Ints) -> Ints:
    return np.asarray(evidence.sides[0]["attempts"][cases] + evidence.sides[1]["attempts"][cases])


def first_cases(ids: pd.Series, attempts: Ints, most: int) -> list[str]:
    """The cases that start within the first `most` attempts."""
    return list(ids[attempts.cumsum() - attempts < most])


def texts(evidence: Evidence, order: Ints, log: Log) -> list[dict[str, Any]]:
    """A comparison's text for the cases at `order`, by side."""
    cells = attempt_cells(evidence.log, [pair.metric for pair in valued(evidence)], bool(evidence.verdicts))
    # One question and one answer would only repeat the input and the output.
    if "messages" in evidence.log.columns and ("output" not in cells or any(own.converses for own in evidence.conduct)):
        cells["messages"] = f"CASE WHEN strlen(messages) <= {LONGEST_TRANSCRIPT} THEN messages ELSE 'too long' END"
    versions = [evidence.baseline, evidence.candidate]
    found = case_texts(log, versions, evidence.ids.iloc[order], attempts_at(evidence, order), cells)
    return [dict(zip(SIDES, sides, strict=True)) for sides in found]


def case_texts(
    log: Log, versions: Sequence[str | None], ids: pd.Series, attempts: Ints, cells: dict[str, str]
) -> list[list[dict[str, Any]]]:
    """Each version's text on the cases `ids`, from the first until the budget is spent. One pass over the log."""
    wanted = first_cases(ids, attempts, MOST_CONVERSATIONS if "messages" in cells else MOST_ATTEMPTS)
    rows = log.query(
        f"""SELECT version, case_id, repeat, {sql.aliased(cells)}
        FROM obs WHERE version IN ({sql.texts(filter(None, versions))})""",
        wanted,
    )
    found: list[list[dict[str, Any]]] = []
    spent, conversations = 0, Conversations()
    for own in _by_case(rows, wanted):
        distinct = len({row.get(column) for row in own for column in TEXTS})
        longest = min(LONGEST_TEXT, LONGEST_CASE // (1 + distinct))
        by_version = [[row for row in own if row["version"] == version] for version in versions]
        sides = [_folded(rows, longest) for rows in by_version]
        if "messages" in cells:
            conversations.add(sides, by_version)
        # What several versions were asked is sent once.
        for (side, later), name in product(pairwise(sides), ("input", "expected")):
            if side.get(name) == later.get(name):
                side.pop(name, None)
        spent += len(as_json(sides).encode()) + _NAMES
        if found and spent > BUDGET:
            break
        found.append(sides)
    return found


def _by_case(rows: pa.Table, cases: Sequence[str]) -> Iterator[list[Attempt]]:
    """The attempts at each of `cases` in turn. They become Python objects only once they are reached."""
    place = positions(rows["case_id"].to_pandas(), pd.Series(cases, dtype="str"))
    rows = rows.append_column("place", [place]).sort_by([("place", "ascending"), ("repeat", "ascending")])
    attempts = chain.from_iterable(batch.to_pylist() for batch in rows.to_batches(_AT_ONCE))
    for count in np.bincount(place, minlength=len(cases)):
        yield list(islice(attempts, count))


def within_budget(texts: pd.DataFrame) -> list[dict[str, str]]:
    """The filled cells of each row, from the first row until a page's budget is spent."""
    found: list[dict[str, str]] = []
    spent = 0
    for row in texts.head(MOST_ATTEMPTS).to_dict("records"):
        cells = {str(name): cut(str(text), LONGEST_TEXT) for name, text in row.items() if pd.notna(text)}
        spent += len(as_json(cells).encode())
        if found and spent > BUDGET:
            break
        found.append(cells)
    return found


def attempt_cells(log: Log, grades: Sequence[Metric], verdicts: bool) -> dict[str, str]:
    """SQL for what is shown of one attempt. Where attempts do not pass or fail, there is no verdict to review."""
    columns = log.columns
    cells = {name: f"left({name}, {LONGEST_TEXT + 1})" for name in (*TEXTS, "error_type") if name in columns}
    failed = [
        f"CASE WHEN NOT {sql.name(name)} THEN {sql.text(name.removeprefix(CHECK))} END"
        for name in columns
        if name.startswith(CHECK)
    ]
    logged = [metric for metric in grades if metric.column in columns]
    values = [f"{sql.text(f'{metric.name} ')} || {_briefly(sql.name(metric.column))}" for metric in logged]
    for name, parts in ("checks", failed), ("scores", values):
        if parts:
            cells[name] = f"concat_ws(', ', {', '.join(parts)})"
    if "output" in columns:
        cells["fingerprint"] = fingerprint(log)
    if verdicts:
        cells |= {"graded": graded(BEFORE in columns or "reviews" in log.tables), "verdict": graded(False)}
    return cells or {"output": "NULL"}


def _briefly(column: str) -> str:
    """A number to four figures, and anything else as it is."""
    return f"coalesce(printf('%.4g', try_cast({column} AS DOUBLE)), {column}::VARCHAR)"


def _folded(rows: list[Attempt], longest: int) -> dict[str, Any]:
    """One version's attempts at a case. Those with the same output and verdict are one."""
    outputs: dict[object, dict[str, Any]] = {}
    for number, row in enumerate(rows, 1):
        alike = {name: row.get(name) for name in ("fingerprint", "graded", "verdict")}
        fresh = alike | {"output": cut(row.get("output") or "", longest), "attempts": []}
        output = outputs.setdefault(tuple(alike.values()), fresh)
        output["attempts"].append(number)
        for name in filter(row.get, ("error_type", "checks", "scores", "error", "reason")):
            text = cut(row[name], longest)
            if text not in output.setdefault(name, []):
                output[name].append(text)
    asked = {name: cut(row[name], longest) for row in reversed(rows) for name in ("input", "expected") if row.get(name)}
    return asked | {"outputs": list(outputs.values())}
