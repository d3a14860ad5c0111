"""A table of whole runs' totals, such as `model, accuracy`. Its rows are so few that no drop could be shown."""

import re
from collections.abc import Sequence

from promptlab.errors import HoldsTotals
from promptlab.read.cells import SAMPLE
from promptlab.read.directions import names_accuracy, names_only_a_metric, names_size, vocabulary
from promptlab.read.draft import Draft
from promptlab.read.names import IDS
from promptlab.read.part import Part
from promptlab.read.roles import ROW, claims, words_of
from promptlab.read.selecting import select
from promptlab.schema import is_grade, kind_of

_MOST_METRICS, _MOST_GROUPS = 100, 20
_OF_TRAINING = vocabulary("runtime flos second epoch samples steps")
_LIKE_AN_ID = re.compile(r"\D*\d+|[0-9a-f-]{8,}|.*\.[a-z]{2,4}|.{1,2}")
"""A number with any name before it, a hash, a file's name or a letter."""


def has_guessed_ids(parts: Sequence[Part]) -> bool:
    """Whether neither the user nor a usual header says which column names the case."""
    headers = [part.roles.named["case_id"] for part in parts if not part.first.ids_are_keys]
    return not claims(headers, ["case_id"]) and not any("case_id" in part.draft.settled for part in parts)


def refuse_totals(parts: Sequence[Part]) -> None:
    """Refuse a log of nothing but numbers whose rows are about runs, metrics or groups of cases."""
    sign = all(map(_has_only_a_few_figures, parts)) and _sign_of_totals(parts)
    if sign:
        key = "case_id" if parts[0].first.ids_are_keys else "NAME"
        raise HoldsTotals(
            f"{parts[0].first.label} {sign}, so it seems to hold totals. Give the log that has a row for each case "
            f"or, if these are cases, name their id with --column case_id={key}."
        )


def _has_only_a_few_figures(part: Part) -> bool:
    """A verdict or a text shows that a row is one attempt."""
    is_of_attempts = any(kind_of(column) in ("verdict", "choice", "text") for column in part.columns)
    return not (part.first.native or is_of_attempts) and part.draft.rows(SAMPLE) < SAMPLE


def _sign_of_totals(parts: Sequence[Part]) -> str | None:
    ids = select(parts, "SELECT DISTINCT case_id FROM obs")[0].to_pylist()
    are_places = any(part.roles.named["case_id"] == ROW for part in parts)
    are_like_ids = not are_places and 2 * sum(bool(_LIKE_AN_ID.fullmatch(case)) for case in ids) > len(ids)
    if len(ids) == 1 and not (are_like_ids and parts[0].first.ids_are_keys):
        return "has only one set of figures for each version"
    if all(_has_a_row_for_each_metric(part.draft, len(ids)) for part in parts):
        return "has a row for each metric"
    if len(ids) <= _MOST_GROUPS and not are_like_ids and all(map(_has_accuracy_of_groups, parts)):
        return f"has an accuracy in each of only {len(ids)} rows for a version"
    return None


def _has_a_row_for_each_metric(draft: Draft, cases: int) -> bool:
    case_id = draft.named["case_id"]
    for header, found in draft.sample(draft.table.headers if case_id == ROW else [case_id]).items():
        if cases <= found.distinct <= _MOST_METRICS and not found.numbers:
            listed = f"SELECT DISTINCT {draft.parsed(header, 'label')} AS name FROM raw WHERE name IS NOT NULL"
            names = draft.cells.ask(listed)["name"].to_pylist()
            names = [name for name in names if not (names_size(name) or words_of(name) & _OF_TRAINING)]
            if names and 2 * sum(map(names_only_a_metric, names)) >= len(names):
                return True
    return False


def _has_accuracy_of_groups(part: Part) -> bool:
    """One answer is right or wrong, so an accuracy in between is of many, unless a header says that it is of one."""
    draft, roles = part.draft, part.roles
    if not part.first.ids_are_keys and words_of(roles.named["case_id"]) & (IDS - {"name"}):
        return False
    columns = [pair for own in (roles.named, roles.inferred, *roles.versions.values()) for pair in own.items()]
    accuracies = draft.sample(header for role, header in columns if is_grade(role) and names_accuracy(header))
    return any(found.is_share or (found.all_numbers and 10 < found.most <= 100) for found in accuracies.values())
