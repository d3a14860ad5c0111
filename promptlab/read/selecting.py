"""Querying the rows of several parts as one table."""

from collections.abc import Mapping, Sequence

import duckdb
import pyarrow as pa

from promptlab.read.grading import Grading
from promptlab.read.part import Part
from promptlab.read.table import query


def select(
    members: Sequence[Part | Grading],
    statement: str,
    steps: Sequence[str] = (),
    tables: Mapping[str, pa.Table] | None = None,
    where: str = "true",
) -> pa.Table:
    """The result of `statement` over `obs`: the rows of `members`, after each of `steps` has selected from them.

    Only the rows that meet `where` are graded.
    """
    parts = [member.part if isinstance(member, Grading) else member for member in members]

    def build() -> str:
        rows = " UNION ALL BY NAME ".join(
            member.select(where) if isinstance(member, Grading) else member.select() for member in members
        )
        for step in (*steps, statement):
            rows = f"WITH obs AS NOT MATERIALIZED ({rows}) FROM ({step})"
        return rows

    try:
        return query([table for part in parts for table in part.tables], build, **tables or {})
    except duckdb.InvalidInputException:
        for part in parts:
            part.explain()
        raise


def any_row(members: Sequence[Part | Grading], condition: str) -> bool:
    """Whether some observation meets `condition`, which is SQL."""
    return bool(select(members, f"SELECT 1 FROM obs WHERE {condition} LIMIT 1").num_rows)
