"""Whether a choice of case id lines the versions up, which can only be seen from all of them together."""

from collections.abc import Sequence

from promptlab.errors import InputError
from promptlab.read.part import Part
from promptlab.read.roles import ROW
from promptlab.read.selecting import select

_NEARLY_ALL = 0.9
_FEWEST_CASES = 5


def pairs_one_to_one(parts: Sequence[Part]) -> bool:
    """Whether there are several versions, in which nearly every row has its own id, and nearly all ids are shared."""
    rows, cases, shared, versions = _counts(parts)
    return versions > 1 and shared >= _FEWEST_CASES and min(cases / rows, shared / cases) >= _NEARLY_ALL


def refuse_unpaired(parts: Sequence[Part]) -> None:
    _, _, shared, versions = _counts(parts)
    if versions > 1 and not shared:
        raise InputError("no case is in more than one version.")


def refuse_shifted_rows(parts: Sequence[Part]) -> None:
    """One missing row would pair every later one with the wrong case."""
    if not any(part.roles.named["case_id"] == ROW for part in parts):
        return
    sizes = select(parts, "SELECT version, count(DISTINCT case_id) AS n FROM obs GROUP BY version ORDER BY n, version")
    found = sizes.to_pylist()
    if found and found[0]["n"] != found[-1]["n"]:
        short, long = found[0], found[-1]
        raise InputError(
            f"{short['version']!r} has {short['n']:,} rows and {long['version']!r} has {long['n']:,}, so a row's "
            "place cannot say which case it is. Add a column of case ids."
        )


def _counts(parts: Sequence[Part]) -> tuple[int, int, int, int]:
    """Over all versions: first attempts, cases, and cases that another version has too. Then the versions."""
    attempts = "count(*) / greatest(count(DISTINCT repeat), 1)"
    each = f"SELECT version, case_id, {attempts} AS rows FROM obs GROUP BY version, case_id"
    counted = f"SELECT *, count(*) OVER (PARTITION BY case_id) > 1 AS shared FROM ({each})"
    totals = "sum(rows)::BIGINT AS a, count(*) AS b, count_if(shared)::BIGINT AS c, count(DISTINCT version) AS d"
    [(rows, cases, shared, versions)] = map(dict.values, select(parts, f"SELECT {totals} FROM ({counted})").to_pylist())
    return rows, cases, shared, versions
