"""Which row of a sheet or a CSV file is the header. People put titles and empty rows above it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median_low
from typing import NamedTuple

from promptlab.read.directions import is_grader, known_direction, names_success
from promptlab.read.names import is_result, names_case, names_output
from promptlab.read.roles import role_of
from promptlab.schema import ROLES, is_grade, normal
from promptlab.wording.phrases import plural

TOP = 30
"""Rows among which the header is looked for."""
_LONGEST_NAME = 30


class Header(NamedTuple):
    first: int
    last: int
    """The indices of the rows that it takes up."""
    names: tuple[str, ...]


def filled(row: Sequence[str]) -> int:
    """How many cells hold more than white space."""
    return sum(bool(cell.strip()) for cell in row)


def names_cases(row: Sequence[str]) -> bool:
    """Whether one of the cells is a name for the column of case ids."""
    return any(len(cell) < _LONGEST_NAME and role_of(cell) == "case_id" for cell in row)


def _names_roles(row: Sequence[str]) -> bool:
    """Whether its cells are names for two different roles, such as `question` and `correct`."""
    return len({role_of(cell) for cell in row if len(cell) < _LONGEST_NAME} & set(ROLES)) > 1 and not _has_number(row)


def find_header(rows: Sequence[Sequence[str]]) -> Header:
    """The header among a table's first rows. It may have two levels."""
    index = _header_index(rows)
    stacked = (_stacked(rows, top) for top in (index - 1, index, index - 2) if 0 <= top < len(rows) - 2)
    return next(filter(None, stacked), None) or Header(index, index, tuple(cell.strip() for cell in rows[index]))


def _stacked(rows: Sequence[Sequence[str]], top: int) -> Header | None:
    """The header, if names in the row `top` each span several columns, which the next row names alike.

    A spreadsheet leaves the rest of a merged cell blank. pandas repeats the name, and gives its index a third row.
    """
    width = len(rows[top + 1])
    upper, lower, third, *rest = ([cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows[top:])
    joined = _joined(upper, lower)
    if not joined:
        return None
    # A row of data has numbers, or values that come again further down.
    is_data = any(is_number(lower[place]) or lower[place] in (row[place] for row in (third, *rest)) for place in joined)
    if is_data or len(set(joined.values())) < len(joined):
        return None
    left = min(joined)
    has_id = any(map(names_case, [*upper[:left], *lower[:left]]))
    names_index = filled(third) and not filled(third[left:]) and not has_id
    levels = [third, lower, upper] if names_index else [lower, upper]
    names = [joined.get(place) or next(filter(None, (row[place] for row in levels)), "") for place in range(width)]
    return Header(top, top + len(levels) - 1, tuple(names))


def _joined(upper: Sequence[str], lower: Sequence[str]) -> dict[int, str]:
    """By place, both names of each column under a span. Empty unless spans repeat two names, of which one is a result.

    A span ends where the next starts, but a name that comes only once and is no result, such as `family`, is in none.
    """
    spans, name = [], ""
    for cell in upper[: len(lower)]:
        name = cell or name
        spans.append(name)
    pairs = {place: pair for place, pair in enumerate(zip(spans, lower, strict=True)) if all(pair)}
    times = Counter(below for _, below in set(pairs.values()))
    repeated = {(above, below) for above, below in pairs.values() if times[below] > 1}
    widths = Counter(above for above, _ in repeated)
    # Under a mere banner, names such as `notes` may repeat too.
    has_results = any(_is_plain_grade(above) or _is_grade_or_answer(below) for above, below in repeated)
    if sum(width > 1 for width in widths.values()) < 2 or not has_results:
        return {}
    return {
        place: f"{above}_{below}"
        for place, (above, below) in pairs.items()
        if above != below and (times[below] > 1 or is_result(below))
    }


def _is_plain_grade(name: str) -> bool:
    return is_grade(role_of(name)) or is_grader(name) or normal(name) in ("verdict", "grade")


def _is_grade_or_answer(name: str) -> bool:
    return bool(_is_plain_grade(name) or names_success(name) or known_direction(name) or names_output(name))


def _header_index(rows: Sequence[Sequence[str]]) -> int:
    """A header is told from a title by the roles that it names, or else by being as full as any row."""
    fullest = max(map(filled, rows), default=0)
    if not rows or filled(rows[0]) == fullest:
        return 0
    for index, row in enumerate(rows):
        is_numbered = row and row[0].isdecimal()  # Then `id` is a value, such as the code of a language.
        if filled(row) > fullest / 2 and (names_cases(row) or _names_roles(row)) and not is_numbered:
            return index
    for index, row in enumerate(rows):
        unnamed_index = 0 if row[0] else 1  # pandas leaves the first header blank.
        if filled(row) and filled(row) + unnamed_index >= fullest:
            return _above_notes(rows, index)
    return 0


def _above_notes(rows: Sequence[Sequence[str]], fullest: int) -> int:
    """Notes beside a table can make a row of data the `fullest`. The header is then a row of words above it."""
    cells = filled(rows[fullest])
    wordy = [index for index in range(fullest) if filled(rows[index]) > cells / 2 and not _has_number(rows[index])]
    if not wordy or not _has_number(rows[fullest]):
        return fullest
    header = max(wordy, key=lambda index: filled(rows[index]))
    return header if median_low(map(filled, rows[header + 1 :])) < cells else fullest


def _has_number(row: Sequence[str]) -> bool:
    return any(map(is_number, row))


def is_number(cell: str) -> bool:
    return cell.strip().removeprefix("-").replace(".", "", 1).isdecimal()


def title_notes(label: str, above: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """The note that says how many of the rows `above` the header were skipped, if any held something."""
    titles = sum(1 for row in above if filled(row))
    return (f"{label}: skipped {plural(titles, 'title row')} above the header.",) if titles else ()
