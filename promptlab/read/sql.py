"""DuckDB, set up so that a query reads only what it names and text is never taken for SQL."""

from __future__ import annotations

import atexit
import glob
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import duckdb
import pyarrow as pa

from promptlab.read import deferred

_FUNCTIONS: dict[str, tuple[Any, ...]] = {deferred.FUNCTION: (deferred.deferred_text, ["BIGINT", "BIGINT"], "VARCHAR")}
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "arrow_large_buffer_size": True,
    # Otherwise a scan's memory is only given back during some later query.
    "allocator_background_threads": True,
    # DuckDB takes a text file for a few rows, and would hold all of it to join it. So the right side is the one held.
    "disabled_optimizers": "join_order, build_side_probe_side",
}
_BATCH = 32_768
"""Rows in each piece of a result. A larger piece is copied again each time that it outgrows its memory."""


@cache
def _database(process: int) -> duckdb.DuckDBPyConnection:
    """Opening one takes longer than most queries. It holds no data, and a forked process gets its own."""
    spill = Path(gettempdir(), f"promptlab-{secrets.token_hex(8)}")
    atexit.register(shutil.rmtree, spill, ignore_errors=True)
    return duckdb.connect(config=_SETTINGS | {"temp_directory": str(spill)})


def function(name: str, python: Callable[..., object], *, texts: int, returns: str) -> str:
    """`name`, by which any query can now call a Python function of some `texts`."""
    _FUNCTIONS[name] = python, ["VARCHAR"] * texts, returns
    return name


@cache
def _define(name: str, process: int) -> None:
    """Only when a query needs it, since defining a function imports NumPy."""
    _database(process).create_function(name, *_FUNCTIONS[name])


def run(sql: str, tables: Mapping[str, pa.Table] | None = None) -> pa.Table:
    """The result of one query, which can name any of `tables`."""
    for called in list(_FUNCTIONS):  # An import on another thread may add one.
        if called in sql:
            _define(called, os.getpid())
    with _database(os.getpid()).cursor() as connection:
        connection.execute("SET enable_progress_bar = false; SET max_expression_depth = 100000")
        for key, table in (tables or {}).items():
            connection.register(key, table)
        try:
            return connection.sql(sql).to_arrow_table(_BATCH)
        except (RuntimeError, duckdb.InterruptException) as error:
            if "interrupted" in str(error).lower():
                raise KeyboardInterrupt from None
            raise


def name(identifier: str) -> str:
    """A column's name, quoted."""
    return '"' + identifier.replace('"', '""').replace("\0", "") + '"'


def text(value: str) -> str:
    """A string literal."""
    return "'" + value.replace("'", "''").replace("\0", "") + "'"


def texts(values: Iterable[str]) -> str:
    """String literals with commas between them, as in `IN (...)`."""
    return ", ".join(map(text, values))


def pointer(path: Iterable[str]) -> str:
    """The literal that points at a field inside JSON, given the keys that lead to it."""
    return text("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path))


def aliased(expressions: Mapping[str, str]) -> str:
    """The list of a SELECT, from each column's name to its expression."""
    return ", ".join(f"{expression} AS {name(column)}" for column, expression in expressions.items())


def trimmed(cell: str) -> str:
    """Text without outer white space or carriage returns, which vary with the program that saved it."""
    ends_in_space = f"suffix({cell}, ' ') OR suffix({cell}, chr(10)) OR suffix({cell}, chr(9))"
    slowly = f"trim(replace({cell}, chr(13), ''), ' ' || chr(10) || chr(9))"
    # DuckDB's trim decodes every character, which takes six times as long as this pattern.
    return rf"""CASE WHEN {cell} < '!' OR contains({cell}, chr(13)) THEN {slowly}
        WHEN {ends_in_space} THEN regexp_replace({cell}, '[ \n\t]+$', '') ELSE {cell} END"""


def paths(files: Iterable[Path]) -> str:
    """A list of exactly these files: DuckDB would take `r[1].csv` for a pattern."""
    return f"[{texts(glob.escape(str(file.absolute())) for file in files)}]"


def ids(values: Iterable[str]) -> pa.Table:
    """A one-column table of case ids, to join against."""
    return pa.table({"case_id": pa.array(list(values), pa.large_string())})
