"""The observation table as something to query, so that no analysis has to hold it in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from promptlab.errors import InputError
from promptlab.read import sql
from promptlab.read.reading import Reading, select
from promptlab.read.sources import find_sources
from promptlab.read.table import no_rows
from promptlab.schema import CHECK, ORIGIN, PIN, kind_of

if TYPE_CHECKING:
    import pandas as pd

    from promptlab.read.sources import Logs

_ATTRS = "promptlab"


@dataclass(frozen=True)
class About:
    """What is known of a log besides its rows. It travels in a loaded frame's `attrs`, so it is plain JSON."""

    notes: list[str] = field(default_factory=list)
    """What had to be interpreted or was left out, a sentence each."""
    files: list[str] = field(default_factory=list)
    decided_by: list[str] = field(default_factory=list)
    """Where verdicts came from: passed, checks, score, match or nothing."""
    origins: list[list[Any]] = field(default_factory=list)
    """Pairs of a version and the place of its path among those given."""
    applied: dict[str, Any] = field(default_factory=dict)
    """What was already done to the rows, so that it is not done twice."""

    def __or__(self, other: About) -> About:
        def both(key: str) -> list[Any]:
            return list(dict.fromkeys(getattr(self, key) + getattr(other, key)))

        origins, applied = self.origins or other.origins, self.applied | other.applied
        return About(both("notes"), both("files"), both("decided_by"), origins, applied)


@dataclass(frozen=True)
class Log:
    reading: Reading
    known: About = field(default_factory=About)
    executor: Executor | None = None
    steps: tuple[str, ...] = ()
    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    text: bool = True
    """If not, no query sees a column that could hold an input, an output or a reason."""

    @property
    def columns(self) -> list[str]:
        columns = dict.fromkeys(column for part in self.reading.parts for column in part.columns)
        return [c for c in columns if self.text or _is_safe(c)]

    @property
    def about(self) -> About:
        parts = self.reading.parts
        files = [str(source.data) for source in self.reading.given if isinstance(source.data, Path)]
        decided_by = [] if self.known.decided_by else [part.decided_by for part in parts]
        return About([note for part in parts for note in part.notes], files, decided_by) | self.known

    def query(self, statement: str, **tables: pa.Table) -> pa.Table:
        """The result of a SELECT from `obs`, the observations, and from any of `tables`."""
        hiding = () if self.text else (f"SELECT {', '.join(map(_without_text, self.columns))} FROM obs",)
        return select(self.reading.parts, statement, self.steps + hiding, **self.tables, **tables)

    def gather(self, reduce: Callable[[Log], pa.Table]) -> tuple[pa.Table, About]:
        """The rows that `reduce` gives, for the caller to add up: from each file apart, given an executor."""
        if self.executor and len(self.reading.given) > 1:
            shards = [replace(self, reading=reading, executor=None) for reading in self.reading.shards()]
            results = list(self.executor.map(partial(_reduce_shard, reduce), shards))
            if all(results):
                tables, abouts = zip(*filter(None, results), strict=True)
                return pa.concat_tables(tables, promote_options="permissive"), sum_of(abouts)
        return self.reading.first_pass(partial(reduce, self)), self.about

    def derive(self, step: str | None = None, known: About | None = None, **tables: pa.Table) -> Log:
        """This log as `step`, a SELECT from `obs` and `tables` that keeps its columns, changes it."""
        steps = (*self.steps, step) if step else self.steps
        return replace(self, steps=steps, known=self.known | (known or About()), tables={**self.tables, **tables})

    def frame(self, versions: Iterable[str] | None = None, cases: Iterable[str] | None = None) -> pd.DataFrame:
        """The observations, or those of some versions and cases, as a plain DataFrame."""
        import pandas as pd

        where = ["true" if versions is None else f"version IN ({sql.texts(versions)})"]
        where += [] if cases is None else ["case_id IN (FROM wanted)"]
        wanted = sql.ids(() if cases is None else cases)
        rows = self.reading.first_pass(lambda: self.query(f"FROM obs WHERE {' AND '.join(where)}", wanted=wanted))
        origins = sql.run(f"SELECT DISTINCT version, {ORIGIN} FROM obs", {"obs": rows}).to_pylist()
        rows = rows.drop_columns(ORIGIN)
        if cases is None:
            bits = ", ".join(f"{expression} AS {name}" for name, expression in KEY_BITS.items())
            twice = TWICE.format(f"FROM (SELECT version, case_id, {bits} FROM obs GROUP BY ALL)")
            self.check(rows.num_rows, sql.run(twice, {"obs": rows}).to_pylist())
        for index, name in enumerate(rows.column_names):
            if not kind_of(name):
                rows = rows.set_column(index, name, _as_numbers(rows[name]))
        frame = rows.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
        if (unnumbered := frame["repeat"].isna()).any():
            case = [frame["version"], frame["case_id"]]
            after = frame["repeat"].groupby(case).transform("max").fillna(-1)
            frame["repeat"] = frame["repeat"].fillna(after + unnumbered.groupby(case).cumsum()).astype("int64")
        for flag in {"protected", "cached"} & set(frame):
            frame[flag] = frame[flag].fillna(False).astype(bool)
        if "protected" in frame and frame["protected"].any():
            frame["protected"] = frame["case_id"].isin(frame["case_id"][frame["protected"]].unique())
        frame.attrs[_ATTRS] = asdict(self.about | About(origins=[list(row.values()) for row in origins]))
        return frame

    def check(self, rows: int, twice: list[dict[str, str]]) -> None:
        """Refuse a log with no rows, or for which `TWICE` found a case."""
        if not rows and not self.steps:
            raise no_rows(self.reading.given[0].given)
        if twice:
            raise self.reading.duplicate(**twice[0])


def _is_safe(column: str) -> bool:
    return column == ORIGIN or column.startswith(PIN) or (kind_of(column) not in (None, "text") and column != "error")


def _without_text(column: str) -> str:
    """A prompt, or any long pin, becomes a hash, so that a change in it still shows."""
    name = sql.name(column)
    if not column.startswith(PIN):
        return name
    return f"CASE WHEN {column == 'pin_prompt'} OR length({name}) > 60 THEN md5({name}) ELSE {name} END AS {name}"


KEY_BITS = {"block": "repeat >> 6", "bits": "bit_or(1::UBIGINT << (repeat & 63)::UBIGINT)", "numbered": "count(repeat)"}
"""A case's repeats as one bit each. Fewer bits than rows means a duplicate, and shards' bits combine."""
TWICE = """SELECT version, case_id {} GROUP BY version, case_id, block
    HAVING sum(numbered) > bit_count(bit_or(bits)) ORDER BY ALL LIMIT 1"""


def open_log(
    logs: Logs, columns: Mapping[str, str], pass_at: float | None, executor: Executor | None = None, judged: bool = True
) -> Log:
    sources = find_sources(logs)
    settings = {"columns": dict(columns), "pass_at": pass_at}
    frames = [source.data for source in sources if not isinstance(source.data, Path)]
    abouts = [About(**frame.attrs.get(_ATTRS, {})) for frame in frames]
    known = sum_of(abouts) if len(sources) == 1 else About(sum_of(abouts).notes, sum_of(abouts).files)
    if known.origins:  # The frame may have been filtered since it was loaded.
        present = set(frames[0]["version"].unique()) if "version" in frames[0] else set()
        known = replace(known, origins=[pair for pair in known.origins if pair[0] in present])
    if len(frames) == len(sources) and all(about.applied.get("reading") == settings for about in abouts):
        columns, pass_at = {}, None
    for frame, about in zip(frames, abouts, strict=True):
        if pass_at is not None and "passed" not in columns and about.applied.get("reading", settings) == settings:
            _refuse_two_verdicts(frame, pass_at)
    return Log(Reading(sources, columns, pass_at, judged), known | About(applied={"reading": settings}), executor)


def _refuse_two_verdicts(frame: pd.DataFrame, pass_at: float) -> None:
    """Verdicts that someone edited must not be quietly decided again by the score."""
    if {"passed", "score"} <= set(frame) and frame["passed"].dtype.kind == "b" and frame["score"].dtype.kind in "iuf":
        by_score = frame["score"].ge(pass_at) & frame.filter(regex=f"^{CHECK}").ne(False).all(axis=1)
        if frame["passed"].ne(by_score).any():
            raise InputError(
                f"The DataFrame's passed disagrees with its score at pass_at = {pass_at:g}. Drop one of them."
            )


def sum_of(abouts: Iterable[About]) -> About:
    total = About()
    for about in abouts:
        total |= about
    return total


def _reduce_shard(reduce: Callable[[Log], pa.Table], shard: Log) -> tuple[pa.Table, About] | None:
    """None for another tool's file, whose case ids depend on which tasks the other files hold."""
    result = shard.gather(reduce)
    return None if any(part.first.native for part in shard.reading.parts) else result


def _as_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A text column as numbers, if they spell exactly the same: `007` and `1.10` stay text."""
    if pa.types.is_large_string(column.type) or pa.types.is_string(column.type):
        for kind in (pa.int64(), pa.float64()):
            try:
                column.slice(0, 100).cast(kind)
                numbers = column.cast(kind)
            except pa.ArrowInvalid:
                continue
            spelled = sql.run(
                "SELECT bool_and(text IN (number::VARCHAR, rtrim(rtrim(number::VARCHAR, '0'), '.'))) FROM cells",
                {"cells": pa.table({"text": column, "number": numbers})},
            )
            return numbers if spelled[0][0].as_py() else column
    return column
