"""The one reduction: observations → counts for each version and case. Counts from shards add up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from promptlab.errors import InputError
from promptlab.read import sql
from promptlab.read.log import KEY_BITS, About, Log
from promptlab.schema import CHECK, MEASURES, MISSING, ORIGIN, PIN

if TYPE_CHECKING:
    import pandas as pd

UNTYPED = "(no type)"
TABLES = ("cases", "failures", "pins", "latency")


@dataclass(frozen=True)
class Counts:
    cases: pd.DataFrame
    """A row for each version and case: `attempts`, `scored`, `passes`; where the log has them, `family`,
    `group`, `protected`, `missing`, `cached` and `input` (a fingerprint); `passes:NAME` and `scored:NAME`
    for each check; `total:NAME` and `count:NAME` for each measure."""
    failures: pd.DataFrame
    """version, case_id, error_type, failures. Empty if the log has no error types."""
    pins: pd.DataFrame
    """version, pin, value."""
    latency: pd.DataFrame
    """version, latency_ms (to three figures), attempts."""
    about: About

    @property
    def versions(self) -> list[str]:
        return sorted(self.cases["version"].unique())

    def of(self, version: str) -> Counts:
        tables = {name: getattr(self, name) for name in TABLES}
        return replace(self, **{name: table[table["version"] == version] for name, table in tables.items()})

    def only(self, cases: Iterable[str], inside: bool) -> Counts:
        """With just these cases, or without them. Latencies are of dev cases, so are dropped with those."""
        ids = list(cases)
        own, failures = (table[table["case_id"].isin(ids) == inside] for table in (self.cases, self.failures))
        return replace(self, cases=own, failures=failures, latency=self.latency.iloc[: 0 if inside else None])

    def plus(self, other: Counts | None) -> Counts:
        """With the counts of other versions, or of other cases."""
        import pandas as pd

        if other is None:
            return self
        tables = {
            name: pd.concat([getattr(self, name), getattr(other, name)], ignore_index=True) for name in TABLES
        }
        return Counts(**tables, about=self.about | other.about)

    def named(self, prefix: str) -> list[str]:
        """The checks, for `passes:`, or the measures, for `total:`."""
        return [column.removeprefix(prefix) for column in self.cases if column.startswith(prefix)]


def count(log: Log, *, by: Sequence[str] = (), portable: bool = False) -> Counts:
    """`by` splits cases further. `portable` takes slower input fingerprints that any later release matches."""
    rows, about = log.gather(partial(_reduce, by=tuple(by), portable=portable))
    columns = rows.column_names

    def merge(statement: str) -> pd.DataFrame:
        return sql.run(statement, {"partial": rows}).to_pandas()

    own = "FROM partial WHERE case_id IS NOT NULL"
    log.check(rows, own)
    merged = {name: f"sum({sql.name(name)})::BIGINT" for name in columns if name.startswith(_SUMMED)}
    merged |= {name: f"sum({sql.name(name)})" for name in columns if name.startswith("total:")}
    merged |= {name: f"{how}({sql.name(name)})" for name, how in _KEPT.items() if name in columns}
    labels = [name for name in ("family", "group") if name in columns]
    merged |= {f"{name}_too": f"nullif(max({sql.name(name)}), min({sql.name(name)}))" for name in labels}
    keys = ", ".join(["version", "case_id", *(sql.name(f"by:{name}") for name in by)])
    cases = merge(f"SELECT {keys}, {_aliased(merged)} {own} GROUP BY {keys}")
    for label in labels:
        other = cases.pop(f"{label}_too")
        for row in cases.assign(other=other)[other.notna()].head(1).to_dict("records"):
            raise InputError(
                f"Case {row['case_id']!r} of version {row['version']!r} is in {label} {row[label]!r} and in "
                f"{row['other']!r}. Give each case its own id and one {label}."
            )
    error_type = f"coalesce(error_type, {sql.text(UNTYPED)})" if "error_type" in columns else "NULL::VARCHAR"
    failures = f"""SELECT version, case_id, {error_type} AS error_type, sum(scored - passes)::BIGINT AS failures
        {own} AND scored > passes AND {"error_type" in columns} GROUP BY ALL"""
    pins = [
        f"SELECT version, {sql.text(name.removeprefix(PIN))}, {sql.name(name)} FROM partial"
        for name in columns
        if name.startswith(PIN)
    ]
    pins_sql = " UNION ".join(["SELECT '' AS version, '' AS pin, NULL::VARCHAR AS value", *pins])
    latency = f"""SELECT version, {"latency" if "latency" in columns else "NULL::DOUBLE"} AS latency_ms,
        sum(attempts)::BIGINT AS attempts FROM partial WHERE latency_ms IS NOT NULL GROUP BY ALL ORDER BY ALL"""
    origins = about.origins or merge(f"SELECT DISTINCT version, {ORIGIN} {own}").to_numpy().tolist()
    return Counts(
        cases,
        merge(failures),
        merge(f"FROM ({pins_sql}) WHERE value IS NOT NULL ORDER BY ALL"),
        merge(latency),
        replace(about, origins=origins),
    )


_SUMMED = ("attempts", "scored", "passes", "missing", "cached", "count:")
_KEPT = {"family": "min", "group": "min", "protected": "bool_or", "input": "min"}


def _aliased(expressions: dict[str, str]) -> str:
    return ", ".join(f"{expression} AS {sql.name(name)}" for name, expression in expressions.items())


def _reduce(log: Log, by: tuple[str, ...], portable: bool) -> pa.Table:
    """One scan. Rows with no `case_id` are each version's pins and latencies."""
    has = log.columns
    keys = {
        name: sql.name(name) for name in ("case_id", ORIGIN, "family", "group", "error_type") if name in has
    }
    keys |= {f"by:{name}": sql.name(name) for name in by if name in has} | {"block": KEY_BITS["block"]}
    aside = {name: sql.name(name) for name in has if name.startswith(PIN)}
    if "latency_ms" in has:
        aside["latency"] = "round(latency_ms, 2 - floor(log10(greatest(latency_ms, 1e-9)))::INTEGER)"
    fingerprint = "md5_number_lower" if portable else "hash"
    optional = {
        "protected": ("protected", "bool_or(protected)"),
        "missing": ("error", f"count_if(passed IS NULL AND error = {sql.text(MISSING)})::BIGINT"),
        "cached": ("cached", "count_if(cached)::BIGINT"),
        "input": (
            "input",
            f"min(CASE WHEN input IS NOT NULL THEN ({fingerprint}({sql.trimmed('input')}) >> 11)::DOUBLE END)",
        ),
    }
    sums = {name: bits for name, bits in KEY_BITS.items() if name != "block"} | {"attempts": "count(*)"}
    sums |= {name: expression for name, (column, expression) in optional.items() if column in has}
    verdicts = {"": "passed"} | {
        f":{name.removeprefix(CHECK)}": name for name in has if name.startswith(CHECK)
    }
    for suffix, column in verdicts.items():
        sums[f"scored{suffix}"] = f"count({sql.name(column)})"
        sums[f"passes{suffix}"] = f"coalesce(count_if({sql.name(column)}), 0)::BIGINT"
    for name in (name for name in MEASURES if name in has):
        sums |= {f"total:{name}": f"sum({name})", f"count:{name}": f"count({name})"}
    sets = ", ".join(f"(version, {', '.join(part.values())})" for part in (keys, aside) if part)
    return log.query(
        f"SELECT version, {_aliased(keys | aside | sums)} FROM obs GROUP BY GROUPING SETS ({sets})"
    )
