"""The rows of a JSON document, however deep they lie. Each level above them is of runs, of sections or of cases."""

from collections.abc import Sequence, Sized
from dataclasses import replace
from typing import Any

from promptlab.read.directions import names_grade
from promptlab.read.json_breakdowns import without_breakdowns
from promptlab.read.json_errors import with_errors
from promptlab.read.json_groups import (
    KEY,
    RUN_COLUMNS,
    Entry,
    Group,
    Nested,
    described,
    joined,
    keys_are_runs,
    overlap,
    own_fields,
    unused,
    values_of,
    with_keys_as,
)
from promptlab.read.json_keyed import CONTAINERS, is_summary
from promptlab.read.json_lists import per_case_columns
from promptlab.read.json_objects import (
    FIRST,
    Chosen,
    has_result,
    has_verdict,
    holds_grade,
    ids_of,
    is_attempt,
    is_case,
    is_objects,
    roles_in,
)
from promptlab.read.json_rivals import with_rivals
from promptlab.read.json_row_level import is_row
from promptlab.read.json_shapes import usual_shape
from promptlab.read.json_values import Record, Unreadable, dig
from promptlab.read.names import could_be_a_version
from promptlab.read.roles import NAMING_A_GRADE, role_of
from promptlab.schema import is_grade, normal
from promptlab.wording.phrases import listing, when

_DEEPEST = 6
TRAFFIC = ("requests", "calls", "events", "logs")
"""Lists whose `ok` says that a call worked. They are the rows only if nothing else is."""


def nested_rows(document: object, chosen: Chosen) -> Nested | None:
    """None if no objects hold results, or if the document or one of its fields is simply keyed by case."""
    found = _below(document, _DEEPEST, chosen)
    if found and found.rivals:
        example = when(found.lone_verdict, f" For the list with a verdict, give --column passed={found.lone_verdict}.")
        raise Unreadable(
            f"it has several unlike lists of graded cases ({listing(map(repr, found.rivals))}). "
            f"Keep one, or name a grade that only it has, with {NAMING_A_GRADE}.{example}"
        )
    if found is None or not found.is_keyed:
        return found
    if keys_are_runs(found):
        return replace(found, rows=with_keys_as(unused(RUN_COLUMNS, found), found.rows))
    return replace(found, rows=with_keys_as("case_id", found.rows)) if len(found.path) > 1 else None


def named_runs(document: Record) -> Nested | None:
    """Lists of the same cases under names such as `v1` and `v2`, whose grades have no name that shows them."""
    lists = {key: rows for key, rows in document.items() if is_objects(rows)}
    if len(lists) < 2 or not all(map(could_be_a_version, lists)) or not overlap(list(lists.values()))[0]:
        return None
    return joined([Group(key, {}, Nested(rows)) for key, rows in lists.items()], (), {}, are_wanted=False)


def may_hold_rows(record: Record) -> bool:
    """Whether a file's first object could be a group. It may have been cut off before its rows' grades."""
    if is_attempt(record):
        return False
    try:
        has_lists = any(is_objects(value) or _below(value, 2, {}) for value in record.values())
        return has_lists and not is_one_row(record, {})
    except Unreadable:
        return True  # The reader of such records names the fault, and its place.


def hold_chosen(records: Sequence[Record], chosen: Chosen) -> bool:
    """Whether the user named a column that `records` lack, and rows inside them have."""
    lacking = _lacking(records, chosen)
    groups = (_group(None, record, _DEEPEST, lacking) for record in records if lacking)
    try:
        return any(roles_in(group.inner.rows, lacking) for group in groups if group)
    except Unreadable:
        return True  # The reader of such records names the fault, and its place.


def is_one_row(document: Record, chosen: Chosen) -> bool:
    """Whether a whole document is one attempt with its details, as in a folder with a file for each."""
    group = _group(None, document, _DEEPEST, {}) if ids_of(document) else None
    return bool(group and is_row(group, chosen) and not hold_chosen([document], chosen))


def _lacking(entries: Sequence[object], chosen: Chosen) -> Chosen:
    """The chosen columns that must be sought further down."""
    here = roles_in(entries, chosen)
    return {role: wanted for role, wanted in chosen.items() if wanted and role_of(role) not in here}


def _below(node: Any, depth: int, chosen: Chosen) -> Nested | None:
    """The rows that `node` is, or that its entries hold, with what its other fields say of them."""
    found = _rows_of(node, depth, chosen)
    if found is None or not isinstance(node, dict):
        return found
    found = with_errors(found, node)
    return replace(found, rows=described(found.rows, node, "protected"))


def _rows_of(node: Any, depth: int, chosen: Chosen) -> Nested | None:
    if not depth or not isinstance(node, dict | list):
        return None
    entries = [(key, entry) for key, entry in _entries(node) if isinstance(entry, dict | list) and entry]
    lacking = _lacking([entry for _, entry in entries], chosen)
    of_each = [_group(key, entry, depth, lacking) for key, entry in entries]
    groups = list(filter(None, of_each))
    groups = [group for group in groups if group.key not in TRAFFIC] or groups
    with_chosen = [group for group in groups if roles_in(group.inner.rows, lacking)]
    with_grade = [group for group in with_chosen if any(map(is_grade, roles_in(group.inner.rows, lacking)))]
    # A run's breakdowns can have more rows than the field that is called its cases.
    named = [group for group in with_grade or groups if normal(group.key or "") == "cases"]
    largest = max(named or with_grade or with_chosen or groups, key=_size, default=None)
    if largest:
        of_each = [_like(largest, entry, group) for entry, group in zip(entries, of_each, strict=True)]
    alike = list(filter(None, of_each))
    are_lists = len(alike) > 1 and not any(group.inner.is_keyed for group in alike)
    are_wanted = largest in with_chosen
    are_rows = not are_wanted and any(is_row(group, chosen) for group in alike)
    if not are_rows and (are_lists or _are_most(alike, entries)):
        others = [entry for entry, group in zip(entries, of_each, strict=True) if not group]
        table = joined(alike, others, chosen, are_wanted)
        if table:
            return table

    if isinstance(node, list):
        if largest and len(node) == 1 and len(largest.inner.rows) > 1 and not (are_rows or is_case(largest.own)):
            return replace(largest.inner, is_joined=True)
        are_graded = are_rows or any(map(is_grade, roles_in(node, chosen)))
        return Nested(node) if is_objects(node) and (are_graded or has_result(node)) else None
    keyed = _keyed_rows(node, entries)
    # A few objects of figures beside a longer list of graded rows only sum that up.
    lists = (group.inner.rows for group in groups if isinstance(node[group.key], list) and not group.inner.is_keyed)
    if len(keyed) >= max(map(len, lists), default=1):
        return Nested(keyed)
    if largest is None or len(alike) > 1:
        return None
    found = with_rivals(largest, groups, is_chosen=with_grade == [largest])
    return replace(found, path=(str(largest.key), *found.path))


def _size(group: Group) -> tuple[int, bool]:
    """Of two lists of one length the `results` count as the longer, whichever comes first."""
    return len(group.inner.rows), normal(group.key or "") == "results"


def _entries(node: Record | list[Any]) -> list[Entry]:
    """Without what speaks of a whole run, unless it has a list of rows like any other."""
    if isinstance(node, list):
        return [(None, entry) for entry in node]
    return [(key, entry) for key, entry in without_breakdowns(node).items() if not is_summary(key) or is_objects(entry)]


def _keyed_rows(node: Record, entries: Sequence[Entry]) -> list[Record]:
    """The objects in `node`, each with its key, if most of its `entries` are rows and not graders or totals."""
    rows = [entry for key, entry in entries if isinstance(entry, dict) and not names_grade(key or "")]
    if not _are_most(rows, entries) or not has_result(rows):
        return []
    if not _are_alike(set(rows[0]), set(rows[-1])) and not (has_verdict(rows[0]) and has_verdict(rows[-1])):
        return []
    usual = set(map(frozenset, rows))

    def is_like_them(key: str, entry: Record) -> bool:
        """A case may be called `order_status` or `summary`, and then its fields show that it is one."""
        if is_summary(key):
            return frozenset(entry) in usual and has_verdict(entry)
        has_more = has_verdict(entry) and any(fields < entry.keys() for fields in usual)
        return frozenset(entry) in usual or has_more

    return [{KEY: key} | entry for key, entry in node.items() if isinstance(entry, dict) and is_like_them(key, entry)]


def _group(key: str | None, entry: Record | list[Any], depth: int, chosen: Chosen) -> Group | None:
    """An attempt is no group, unless its rows have a `chosen` column."""
    if isinstance(entry, list):
        inner = _below(entry, depth - 1, chosen)
    elif normal(key or "") in CONTAINERS and usual_shape(entry.values()) == "verdict":
        inner = Nested([{KEY: case, "passed": verdict} for case, verdict in entry.items()])
    elif columns := per_case_columns(key, entry):
        inner = Nested(columns)
    else:
        is_one = is_attempt(entry)
        inner = None if is_one and not chosen else _below(entry, depth - 1, chosen)
        if is_one and inner and not roles_in(inner.rows, chosen):
            return None
    return Group(key, own_fields(entry), inner) if inner else None


def _like(largest: Group, entry: Entry, found: Group | None) -> Group | None:
    """An entry's rows, if they belong with the `largest`.

    Those that were `found` in it may only be its totals, if its real rows show no grade.
    """
    if found and _belongs_with(found, largest):
        return found
    ungraded = _ungraded_run(*entry, largest.inner)
    return ungraded if ungraded and _belongs_with(ungraded, largest) else None


def _ungraded_run(key: str | None, entry: Record | list[Any], graded: Nested) -> Group | None:
    """More rows like `graded`, with only errors, blanks or unknown words. Left out, their failures would not count."""
    rows = dig(entry, *graded.path)
    if graded.is_keyed and isinstance(rows, dict) and is_objects(list(rows.values())):
        rows = [{KEY: case} | row for case, row in rows.items()]
    if not is_objects(rows):
        return None
    usual = set.intersection(*map(set, graded.rows[:FIRST]))
    is_alike = usual <= Nested(rows).fields
    grades = {name for row in graded.rows[:FIRST] for name in usual if has_result([{name: row[name]}])}
    has_words = is_alike and any(row.get(name) not in (None, "") for row in rows for name in grades)
    may_be_a_run = graded.path or could_be_a_version(key or "")  # A bare list may only repeat the failures.
    may_be_blank_run = may_be_a_run and (is_alike or "error" in map(role_of, rows[0]))
    if not (has_words or may_be_blank_run):
        return None
    is_shared, is_repeated = overlap([graded.rows, rows])
    is_section = has_words and not is_repeated
    if not (is_shared or is_section):
        return None
    blank = dict.fromkeys(sorted(graded.fields))
    return Group(key, own_fields(entry), replace(graded, rows=[blank | row for row in rows]))


def _belongs_with(group: Group, largest: Group) -> bool:
    """Whether a group has more of the same rows. Those of failures or of another suite may have many other fields."""
    ours, theirs = group.inner, largest.inner
    if _are_alike(ours.fields, theirs.fields):
        return True
    shared = ours.fields & theirs.fields
    if not any(holds_grade(key, row.get(key)) for key in shared for row in ours.rows[:FIRST]):
        return False
    if (ours.path and ours.path == theirs.path) or all(could_be_a_version(one.key or "") for one in (group, largest)):
        return True
    ids = [key for key in shared if role_of(key) == "case_id"]
    return any(values_of(ours.rows, key).isdisjoint(values_of(theirs.rows, key)) for key in ids)


def _are_alike(one: set[str], other: set[str]) -> bool:
    return 2 * len(one & other) >= len(one | other)


def _are_most(some: Sized, entries: Sized) -> bool:
    return len(some) > max(1, len(entries) / 2)
