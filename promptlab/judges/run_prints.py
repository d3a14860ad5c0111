"""Fingerprints of a log's versions, by which a gate knows the very run that labels were drawn from."""

from promptlab.read import sql
from promptlab.read.log import Log


def run_prints(log: Log, column: str) -> dict[str, str]:
    """Version → a hash of its cases, their outputs and the judge's `column`, in any order of rows.

    Saved calibrations are matched on this, so it may not change.
    """
    if column not in log.columns:
        return {}
    names = [name for name in ("case_id", "family", "group", "output") if name in log.columns]
    cells = ", ".join(f"coalesce({sql.name(name)}::VARCHAR, '')" for name in (*names, column))
    hashed = f"('0x' || left(sha256(concat_ws(chr(31), {cells})), 15))::BIGINT"
    rows = log.query(f"SELECT version, left(sha256(sum({hashed})::VARCHAR), 16) AS print FROM obs GROUP BY 1")
    return dict(zip(rows["version"].to_pylist(), rows["print"].to_pylist(), strict=True))
