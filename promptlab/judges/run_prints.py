"""Fingerprints of a log's versions, by which a gate knows the very run that labels were drawn from."""

from promptlab.read import sql
from promptlab.read.log import Log


def run_prints(log: Log, column: str) -> dict[str, str]:
    """Version → a hash of its cases' outputs and the judge's `column`, then one of what was asked, in any row order.

    A saved calibration has this or only its first hash, and is matched on what it has. So neither may change.
    """
    if column not in log.columns:
        return {}

    def hashed(*names: str) -> str:
        cells = ", ".join(f"coalesce({sql.name(name)}::VARCHAR, '')" for name in names if name in log.columns)
        return f"left(sha256(sum(('0x' || left(sha256(concat_ws(chr(31), {cells})), 15))::BIGINT)::VARCHAR), 16)"

    answered, asked = hashed("case_id", "family", "group", "output", column), hashed("case_id", "input", "expected")
    rows = log.query(f"SELECT version, {answered} || '-' || {asked} AS print FROM obs GROUP BY 1")
    return dict(zip(rows["version"].to_pylist(), rows["print"].to_pylist(), strict=True))


def is_same_run(found: str, saved: str) -> bool:
    return saved in (found, found.partition("-")[0])
