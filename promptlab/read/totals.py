"""A table of whole runs' totals, such as `model, accuracy`. Its rows are so few that no drop could be shown."""

from collections.abc import Sequence

from promptlab.errors import HoldsTotals
from promptlab.read.cells import SAMPLE
from promptlab.read.directions import names_only_a_metric, names_size
from promptlab.read.draft import Draft
from promptlab.read.part import Part
from promptlab.read.roles import ROW, claims
from promptlab.read.selecting import select
from promptlab.schema import kind_of

_MOST_METRICS = 100
_REMEDY = "Give the log that has a row for each case or, if these are cases, name their id with --column case_id=NAME."


def has_guessed_ids(parts: Sequence[Part]) -> bool:
    """Whether neither the user nor a usual header says which column names the case."""
    is_usual = claims([part.roles.named["case_id"] for part in parts], ["case_id"])
    return not is_usual and not any("case_id" in part.draft.settled for part in parts)


def refuse_totals(parts: Sequence[Part]) -> None:
    """Refuse a log of nothing but numbers that has only one case, or one for each metric."""
    if not all(map(_has_only_a_few_figures, parts)):
        return
    cases = select(parts, "SELECT count(DISTINCT case_id) FROM obs")[0][0].as_py()
    if cases == 1:
        sign = "has only one set of figures for each version"
    elif all(_has_a_row_for_each_metric(part.draft, cases) for part in parts):
        sign = "has a row for each metric"
    else:
        return
    raise HoldsTotals(f"{parts[0].first.label} {sign}, so it seems to hold totals. {_REMEDY}")


def _has_only_a_few_figures(part: Part) -> bool:
    """A verdict or a text shows that a row is one attempt."""
    is_of_attempts = any(kind_of(column) in ("verdict", "choice", "text") for column in part.columns)
    return not (part.first.native or is_of_attempts) and part.draft.rows(SAMPLE) < SAMPLE


def _has_a_row_for_each_metric(draft: Draft, cases: int) -> bool:
    case_id = draft.named["case_id"]
    headers = draft.table.headers if case_id == ROW else [case_id]
    for header, found in draft.sample(headers).items():
        if cases <= found.distinct <= _MOST_METRICS and not found.numbers:
            listed = f"SELECT DISTINCT {draft.parsed(header, 'label')} AS name FROM raw WHERE name IS NOT NULL"
            names = [name for name in draft.cells.ask(listed)["name"].to_pylist() if not names_size(name)]
            if names and 2 * sum(map(names_only_a_metric, names)) >= len(names):
                return True
    return False
