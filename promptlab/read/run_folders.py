"""A run's folder holds more than its log: its settings, its totals, the test set, the outputs before grading."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from promptlab.errors import InputError
from promptlab.read.directions import names_grade, vocabulary
from promptlab.read.files import File, bare_name, open_file
from promptlab.read.formats import is_companion
from promptlab.read.json_objects import has_verdict, roles_in
from promptlab.read.json_runs import nested_rows
from promptlab.read.json_values import Record, Unreadable, document
from promptlab.read.recognise import open_tables
from promptlab.read.roles import role_of, words_of
from promptlab.read.sources import Source
from promptlab.read.table import Table, query
from promptlab.schema import is_grade
from promptlab.wording.phrases import listing

_OF_THE_RUN = vocabulary("config configuration settings args params hparams meta metadata manifest info")
_OF_THE_RUN |= vocabulary("summary metrics stats statistics totals aggregate usage report accuracy")
_MANY_ROWS = 20
_MANY_FOLDERS = 5
_LARGEST = 1 << 20
"""Bytes. No run has more settings or totals."""


def without_descriptions(
    sources: Sequence[Source], chosen: Mapping[str, str]
) -> tuple[tuple[Source, ...], tuple[str, ...]]:
    """`sources` without the files that only describe a run whose log lies beside them, and a note that names those."""
    found: dict[int, dict[Source, Path]] = defaultdict(dict)
    for source in sources:
        if isinstance(source.data, Path) and not Path(source.given).is_file():
            found[source.origin][source] = source.data
    is_version = sources[-1].origin > 0 or sources[0].name is not None
    left_out = {source: file for files in found.values() for source, file in _described(files, chosen, is_version)}
    names = listing(dict.fromkeys(file.name for file in left_out.values()))
    notes = (f"Left out {names}, as describing a run and not its cases.",) if left_out else ()
    return tuple(source for source in sources if source not in left_out), notes


def _described(files: Mapping[Source, Path], chosen: Mapping[str, str], is_version: bool) -> list[tuple[Source, Path]]:
    """Those of one path's files that are named like a description, are smaller than a log, and hold no cases."""
    sizes = {file: file.stat().st_size for file in files.values() if file.is_file()}
    named_so = {source: file for source, file in files.items() if words_of(bare_name(file)) & _OF_THE_RUN}
    largest = max((size for file, size in sizes.items() if not words_of(bare_name(file)) & _OF_THE_RUN), default=0)
    # A version may have a folder for each case, and then its `metrics.json` are that case's.
    namesakes = Counter(file.name for file in named_so.values())
    return [
        (source, file)
        for source, file in named_so.items()
        if sizes.get(file, _LARGEST) < min(largest, _LARGEST)
        and not _may_hold_cases(file, chosen, may_be_one=is_version and namesakes[file.name] >= _MANY_FOLDERS)
    ]


def _may_hold_cases(path: Path, chosen: Mapping[str, str], may_be_one: bool) -> bool:
    file = open_file(path, may_be_empty=True)
    try:
        if is_companion(file):
            return True  # The tool's reader has its own note.
        [[table, *others]] = open_tables([file], chosen=chosen)
        rows = _first_rows(table)
    except InputError:
        return not _is_small_object(file)
    # A `case_id` that the file lacks was made from its keys, and totals have keys too.
    roles = {role_of(header) for header in table.headers if header != "case_id" or header in file.text or file.binary}
    if {"step", "loss"} <= roles and not roles & {"case_id", "input"}:
        return False  # A training curve.
    has_grade = any(is_grade(role_of(header)) or names_grade(header) for header in table.headers)
    if table.native or others or len(rows) >= _MANY_ROWS or any(map(has_verdict, rows)):
        return True
    if len(rows) > 1:
        return bool(roles & {"case_id", "input", "output"}) or "case_id" in roles_in(rows, chosen)
    return has_grade and (may_be_one or bool(roles & {"case_id", "input"}))


def _is_small_object(file: File) -> bool:
    """Whether a file is sound JSON with no list of results. Any other that cannot be read may be a damaged log."""
    try:
        value = document(file, as_written=True)
        has_rows = nested_rows(value, {}) is not None
    except (Unreadable, InputError):
        return False
    if has_rows or not isinstance(value, dict):
        return False
    return all(len(part) < _MANY_ROWS for part in (value, *value.values()) if isinstance(part, dict | list))


def _first_rows(table: Table) -> list[Record]:
    cells = ", ".join(f"{column}::VARCHAR" for column in table.columns)
    rows = query([table], lambda: f"SELECT [{cells}] FROM ({table.scan([table])}) LIMIT {_MANY_ROWS}")
    return [dict(zip(table.headers, row, strict=True)) for row in rows[0].to_pylist()]


def blame_stray(error: InputError, tables: Mapping[Source, Sequence[Table]]) -> InputError | None:
    """If `error` is about a file with no grades that lies beside graded ones, one that says to name those instead."""
    for source, own in tables.items():
        if own and own[0].label in error.message.split("\n")[0] and not _names_grades(own):
            beside = {other: found for other, found in tables.items() if other.origin == source.origin and found}
            graded = [found[0].label for found in beside.values() if _names_grades(found)]
            if graded:
                strays = [found[0].path.name for found in beside.values() if not _names_grades(found)]
                return InputError(
                    f"{source.given} also holds {listing(strays)}, where no column is named like a grade. "
                    f"In place of the folder, give the logs that you mean, such as {graded[0]}."
                )
    return None


def _names_grades(tables: Sequence[Table]) -> bool:
    roles = {role_of(header) for table in tables for header in table.headers}
    return any(is_grade(role) or names_grade(role) for role in roles) or {"output", "expected"} <= roles
