"""The one reduction: a scan of the observations into sums, and the merging of any number of such scans."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from promptlab.errors import InputError
from promptlab.metrics.kinds import KINDS
from promptlab.metrics.summary_rows import refuse_summary_rows
from promptlab.metrics.sums import UNTYPED, Sums
from promptlab.read import sql
from promptlab.read.label_shape import LABEL_SUM, label_fingerprint
from promptlab.read.log import KEY_BITS, TWICE, Log
from promptlab.read.split_marks import may_hold_out, split_column
from promptlab.read.values import Cell
from promptlab.schema import MISSING, ORIGIN, PIN, is_grade

if TYPE_CHECKING:
    import pandas as pd

_KEYS = ("case_id", ORIGIN, "family", "group", "error_type")
_KEPT = {"family": "min", "group": "min", "protected": "bool_or", "input": "min"}
_PINS_KEPT_EVERY = 128
_OWN = "FROM sums WHERE case_id IS NOT NULL"


def summed(log: Log, *, by: Sequence[str] = (), portable: bool = False) -> Sums:
    """`by` splits cases further. `portable` takes slower input fingerprints that any later release matches."""
    rows, account = log.gather(partial(scan, by=tuple(by), portable=portable))
    merger, count = Merger(rows), rows.num_rows
    del rows
    log.check(count, merger.twice())
    account = replace(account, origins=account.origins or merger.origins())
    sums = Sums(merger.cases(by), merger.failures(), merger.pins(), merger.latency(), account)
    refuse_summary_rows(sums)
    return sums


def scan(log: Log, by: tuple[str, ...], portable: bool) -> pa.Table:
    """One scan, and one group-by. Rows with no `case_id` are each version's pins and latencies."""
    columns = log.columns
    keys = {name: sql.name(name) for name in ("version", *_KEYS) if name in columns}
    keys |= {f"by:{name}": sql.name(name) for name in by if name in columns}
    keys["block"] = KEY_BITS["block"]
    sums = _about_attempts(log, portable)
    for kind in KINDS:
        sums |= kind.sums(columns)
    pins, aside = [name for name in columns if name.startswith(PIN)], {}
    if pins:
        keys["pinned"] = _pinned(pins)
        aside["pins"] = f"any_value({_together(pins)}) FILTER (hash(case_id) % {_PINS_KEPT_EVERY} = 0)"
    if "latency_ms" in columns:
        aside["latencies"] = "list(latency_ms::FLOAT)"
    rows = log.query(f"SELECT {sql.aliased(keys | sums | aside)} FROM obs GROUP BY {', '.join(keys.values())}")

    tables = [rows.select([name for name in keys | sums if name != "pinned"])]
    if pins:
        tables.append(_pins(log, rows.select(["version", "pinned", "pins"]), pins))
    if "latencies" in aside:
        tables.append(_latencies(rows.select(["version", "latencies"])))
    return pa.concat_tables(tables, promote_options="default")


def _pinned(pins: Sequence[str]) -> str:
    return f"hash({', '.join(map(sql.name, pins))})"


def _together(pins: Sequence[str]) -> str:
    return f"struct_pack({', '.join(map(sql.name, pins))})"


def _pins(log: Log, rows: pa.Table, pins: Sequence[str]) -> pa.Table:
    """version and each pin. A pin can be a whole prompt, so the scan kept a hash of it, and its text for few cases."""
    found = sql.run("SELECT version, pinned, any_value(pins) AS pins FROM rows GROUP BY ALL", {"rows": rows})
    if found["pins"].null_count:
        return log.query(f"SELECT DISTINCT version, {', '.join(map(sql.name, pins))} FROM obs")
    return sql.run("SELECT version, unnest(pins) FROM found", {"found": found})


def _latencies(rows: pa.Table) -> pa.Table:
    """version, latency to three figures, and how many attempts took that long."""
    return sql.run(
        """SELECT version, round(ms, 2 - floor(log10(greatest(ms, 1e-9)))::INTEGER) AS latency, count(*) AS attempts
        FROM (SELECT version, unnest(latencies)::DOUBLE AS ms FROM rows) GROUP BY ALL""",
        {"rows": rows},
    )


def _about_attempts(log: Log, portable: bool) -> dict[str, str]:
    """The aggregates that belong to no metric."""
    columns = log.columns
    sums = {"bits": KEY_BITS["bits"], "numbered": KEY_BITS["numbered"], "attempts": "count(*)"}
    graded = " OR ".join(f"{sql.name(column)} IS NOT NULL" for column in columns if is_grade(column))
    if not log.account.decided_by and any(is_grade(column) for column in columns if column != "passed"):
        sums["graded"] = f"count(*) FILTER ({graded})"
    if "protected" in columns:
        sums["protected"] = "bool_or(protected)"
    if "error" in columns:
        sums["missing"] = f"count_if(passed IS NULL AND error = {sql.text(MISSING)})::BIGINT"
    if "cached" in columns:
        sums["cached"] = "count_if(cached)::BIGINT"
    if "input" in columns:
        sums["input"] = input_fingerprint(portable)
    if "expected" in columns and "output" in columns:
        sums[LABEL_SUM] = label_fingerprint()
    for column in log.account.unjudged:
        if column in columns:
            flag = Cell(sql.name(column)).value("verdict").parsed
            sums |= {f"flagged:{column}": f"count_if({flag})::BIGINT", f"flags:{column}": f"count({flag})"}
    own_split = split_column(columns)
    if own_split:
        sums["set_aside"] = f"count(*) FILTER ({may_hold_out(own_split)})"
    return sums


def input_fingerprint(portable: bool) -> str:
    """The aggregate that tells one case's input from another's."""
    text = sql.trimmed("input")
    fingerprint = f"md5_number_lower({text})" if portable else f"hash(nfc_normalize({text}))"
    return f"min(CASE WHEN input IS NOT NULL THEN ({fingerprint} >> 11)::DOUBLE END)"


def _ranked(cells: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    """The distinct values in order, and each cell's place among them."""
    from pyarrow.compute import sort_indices

    encoded = cells.combine_chunks().dictionary_encode()
    order = sort_indices(encoded.dictionary).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return encoded.dictionary.take(order), pa.array(ranks).take(encoded.indices)


class Merger:
    """Adds up the rows of `scan`. Names are swapped for their ranks meanwhile, as numbers group much faster."""

    def __init__(self, sums: pa.Table) -> None:
        self.columns = sums.column_names
        named = [name for name in ("case_id", "version", "family", "group", "error_type") if name in self.columns]
        cells = [sums[name].fill_null(UNTYPED) if name == "error_type" else sums[name] for name in named]
        self._names: dict[str, pa.Array] = {}
        with ThreadPoolExecutor() as pool:
            for name, (names, ranks) in zip(named, pool.map(_ranked, cells), strict=True):
                self._names[name] = names
                sums = sums.set_column(self.columns.index(name), name, ranks)
        self._sums = sums

    def _ask(self, statement: str) -> pd.DataFrame:
        rows = sql.run(statement, {"sums": self._sums})
        for index, column in enumerate(rows.column_names):
            if (names := self._names.get(column.removeprefix("other "))) is not None:
                rows = rows.set_column(index, column, names.take(rows[column]))
        return rows.to_pandas(split_blocks=True, self_destruct=True)

    def twice(self) -> list[dict[str, str]]:
        return list(self._ask(TWICE.format(_OWN)).to_dict("records"))

    def cases(self, by: Sequence[str]) -> pd.DataFrame:
        labels = [name for name in ("family", "group") if name in self.columns]
        keyed = {"version", "latency", *_KEYS, *KEY_BITS}
        sums = [name for name in self.columns if name not in keyed and not name.startswith((PIN, "by:"))]
        merged = {name: self._merged(name) for name in (*sums, *labels)}
        merged |= {f"other {name}": f'nullif(max("{name}"), min("{name}"))' for name in labels}
        keys = ", ".join(["version", "case_id", *(sql.name(f"by:{name}") for name in by)])
        cases = self._ask(f"SELECT {keys}, case_id AS rank, {sql.aliased(merged)} {_OWN} GROUP BY {keys}")
        for label in labels:
            other = cases.pop(f"other {label}").dropna()
            if len(other):
                row = cases.loc[other.index[0]]
                raise InputError(
                    f"Case {row['case_id']!r} of version {row['version']!r} is in {label} {row[label]!r} and in "
                    f"{other.iloc[0]!r}. Give each case its own id and one {label}."
                )
        return cases

    def _merged(self, name: str) -> str:
        """SQL for one of a case's sums, from its rows in every shard."""
        how = _KEPT.get(name) or {"least": "min", "most": "max"}.get(name.partition(":")[0], "sum")
        counted = how == "sum" and pa.types.is_integer(self._sums.schema.field(name).type)
        return f"{how}({sql.name(name)}){'::BIGINT' if counted else ''}"

    def failures(self) -> pd.DataFrame:
        typed = "error_type" in self.columns
        return self._ask(f"""
            SELECT version, case_id, case_id AS rank, {"error_type" if typed else "''"} AS error_type,
                sum(scored - passes)::BIGINT AS failures
            {_OWN} AND scored > passes AND {typed} GROUP BY ALL ORDER BY ALL""")

    def pins(self) -> pd.DataFrame:
        pins = [
            f"SELECT version, {sql.text(name.removeprefix(PIN))}, {sql.name(name)} FROM sums"
            for name in self.columns
            if name.startswith(PIN)
        ]
        every = " UNION ".join(["SELECT 0 AS version, '' AS pin, NULL::VARCHAR AS value", *pins])
        return self._ask(f"FROM ({every}) WHERE value IS NOT NULL ORDER BY ALL")

    def latency(self) -> pd.DataFrame:
        return self._ask(f"""
            SELECT version, {"latency" if "latency" in self.columns else "NULL::DOUBLE"} AS latency_ms,
                sum(attempts)::BIGINT AS attempts
            FROM sums WHERE latency_ms IS NOT NULL GROUP BY ALL ORDER BY ALL""")

    def origins(self) -> tuple[tuple[str, int], ...]:
        return tuple(map(tuple, self._ask(f"SELECT DISTINCT version, {ORIGIN} {_OWN}").to_numpy().tolist()))
