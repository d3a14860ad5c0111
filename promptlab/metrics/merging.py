"""The rows of any number of scans → one row for each version and case."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from promptlab.errors import InputError
from promptlab.metrics.sums import UNTYPED
from promptlab.read import sql
from promptlab.read.log import KEY_BITS, TWICE
from promptlab.schema import ORIGIN, PIN
from promptlab.stats.distinct import distinct_rows
from promptlab.stats.intervals import Ints

if TYPE_CHECKING:
    import pandas as pd

_LABELS = ("family", "group")
_NO_SUMS = ("version", "case_id", ORIGIN, "error_type", "latency", *KEY_BITS)
_NOT_ADDED = dict.fromkeys(("least", "input", *_LABELS), np.minimum) | dict.fromkeys(("most", "protected"), np.maximum)
"""How the columns that start with these words are merged. All others are added up."""


class Merger:
    """Texts are swapped for their ranks meanwhile, as numbers group much faster."""

    def __init__(self, rows: pa.Table) -> None:
        # A batch is either of cases or, with no `case_id`, of whole versions.
        batches = rows.to_batches()
        self._versions = pa.Table.from_batches([each for each in batches if each["case_id"].null_count], rows.schema)
        cases = pa.Table.from_batches([each for each in batches if not each["case_id"].null_count], rows.schema)

        self._names: dict[str, pa.Array] = {}
        self._columns = {name: cases[name] for name in cases.column_names if not name.startswith(PIN)}
        for name, cells in self._columns.items():
            if pa.types.is_nested(cells.type) or pa.types.is_interval(cells.type):  # Sliced by, as it reads.
                cells = sql.run("SELECT cell::VARCHAR FROM cells", {"cells": pa.table({"cell": cells})})[0]
            if pa.types.is_large_string(cells.type):
                named = cells.fill_null(UNTYPED) if name == "error_type" else cells
                self._names[name], self._columns[name] = _ranked(named)

    def twice(self) -> list[dict[str, str]]:
        keys = pa.table({name: self._columns[name] for name in ("version", "case_id", *KEY_BITS)})
        found = sql.run(TWICE.format("FROM keys"), {"keys": keys})
        return list(self._named(dict(zip(found.column_names, found.columns, strict=True))).to_pylist())

    def origins(self) -> tuple[tuple[str, int], ...]:
        keys = {name: self._columns[name] for name in ("version", ORIGIN)}
        return tuple(zip(*self._named(_Groups(keys).keys).to_pydict().values(), strict=True))

    def cases(self, by: Sequence[str]) -> pd.DataFrame:
        keys = ["version", "case_id", *(f"by:{name}" for name in by)]
        groups = _Groups({name: self._columns[name] for name in keys})
        merged = groups.keys | {"rank": groups.keys["case_id"]}
        for name, cells in self._columns.items():
            if name not in (*keys, *_NO_SUMS):
                merged[name] = groups.merged(cells, _NOT_ADDED.get(name.partition(":")[0], np.add))
        for label in _LABELS:
            if label in merged:
                self._refuse_two(label, merged, groups.merged(self._columns[label], np.maximum))
        return self._frame(merged)

    def failures(self) -> pd.DataFrame:
        columns = self._columns
        failures = columns["scored"].to_numpy() - columns["passes"].to_numpy()
        failing = np.flatnonzero(failures if "error_type" in columns else [])
        keys = {name: columns[name].take(failing) for name in ("version", "case_id", "error_type") if name in columns}
        groups = _Groups(keys)
        merged = groups.keys | {"rank": groups.keys["case_id"]}
        merged.setdefault("error_type", pa.array([], pa.large_string()))
        return self._frame(merged | {"failures": groups.merged(pa.array(failures[failing]), np.add)})

    def pins(self) -> pd.DataFrame:
        pins = [
            f"SELECT version, {sql.text(name.removeprefix(PIN))}, {sql.name(name)} FROM versions"
            for name in self._versions.column_names
            if name.startswith(PIN)
        ]
        every = " UNION ".join(["SELECT '' AS version, '' AS pin, NULL::VARCHAR AS value", *pins])
        return self._ask(f"FROM ({every}) WHERE value IS NOT NULL ORDER BY ALL")

    def latency(self) -> pd.DataFrame:
        latency = "latency" if "latency" in self._columns else "NULL::DOUBLE"
        return self._ask(f"""
            SELECT version, {latency} AS latency_ms, sum(attempts)::BIGINT AS attempts
            FROM versions WHERE latency_ms IS NOT NULL GROUP BY ALL ORDER BY ALL""")

    def _ask(self, statement: str) -> pd.DataFrame:
        return sql.run(statement, {"versions": self._versions}).to_pandas()

    def _named(self, columns: dict[str, pa.Array]) -> pa.Table:
        """With texts in place of their ranks."""
        texts = {name: self._names[name].take(ranks) for name, ranks in columns.items() if name in self._names}
        return pa.table(columns | texts)

    def _frame(self, columns: dict[str, pa.Array]) -> pd.DataFrame:
        return self._named(columns).to_pandas(split_blocks=True)

    def _refuse_two(self, label: str, cases: dict[str, pa.Array], last: pa.Array) -> None:
        """`cases` have the first of each one's families or groups, which must be the `last` too."""
        if last.equals(cases[label]):
            return
        table = self._frame({name: cases[name] for name in ("version", "case_id", label)})
        table["last"] = self._names[label].take(last).to_pandas()
        row = table[table[label] < table["last"]].iloc[0]
        raise InputError(
            f"Case {row['case_id']!r} of version {row['version']!r} is in {label} {row[label]!r} and in "
            f"{row['last']!r}. Give each case its own id and one {label}."
        )


class _Groups:
    """Rows that agree on some columns. `keys` has those columns' values for each group."""

    def __init__(self, columns: dict[str, pa.Array]) -> None:
        codes = (_codes(cells) if name.startswith("by:") else np.asarray(cells) for name, cells in columns.items())
        example, self._of_row = distinct_rows(*codes)
        self._count = len(example)
        self.keys = {name: cells.take(example) for name, cells in columns.items()}

    def merged(self, cells: pa.Array, how: np.ufunc) -> pa.Array:
        """Each group's sum, least or greatest. As in SQL, it is null only where all of the group's cells are."""
        group, empty = self._of_row, None
        if cells.null_count:
            group, cells = group[np.asarray(cells.is_valid())], cells.drop_null()
            empty = np.bincount(group, minlength=self._count) == 0
        values = np.asarray(cells)
        merged = np.zeros(self._count, values.dtype)
        if how is not np.add:
            merged[group] = values
        how.at(merged, group, values)
        return pa.array(merged, mask=empty)


def _codes(cells: pa.Array) -> Ints:
    """A number for each distinct value, null being one."""
    return np.asarray(cells.to_pandas().factorize(use_na_sentinel=False)[0])


def _ranked(cells: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    """The distinct values in order, and each cell's place among them."""
    from pyarrow.compute import sort_indices

    encoded = cells.combine_chunks().dictionary_encode()
    order = sort_indices(encoded.dictionary).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return encoded.dictionary.take(order), pa.array(ranks).take(encoded.indices)
