"""Which column says what case a row is an attempt at."""

from collections.abc import Sequence
from itertools import combinations

from promptlab.errors import Ambiguous, Choice, InputError
from promptlab.read.cells import SAMPLE
from promptlab.read.draft import Draft
from promptlab.read.names import names_version
from promptlab.read.roles import JOIN, ROW, could_each_be, hinted, locate, words_of
from promptlab.schema import normal
from promptlab.wording.phrases import listing

_NAMING = {"id", "idx", "index", "key", "name", "no", "num", "number", "file", "filename", "path", "title", "scenario"}
_NAMING |= {"sample", "item", "image", "document"}
_ASKING = {"question", "query", "input", "prompt", "task", "problem", "instruction", "text", "case", "test", "example"}
_OF_A_RUN = {"run", "trace", "span", "request", "session", "response", "output", "answer", "error", "time", "tokens"}
_MOST_OFFERED = 3
_NEARLY_ALL = 0.95


class NoCaseColumn(Ambiguous):
    """No header is a usual one for an id. `likely` are those that need no asking if they pair the versions."""

    likely: Sequence[str] = ()


def case_column(draft: Draft, claimants: Sequence[str]) -> str:
    """The one column that fits, of `claimants` or else of those with a less usual name, or else the input's hash."""
    if len(claimants) == 1 and normal(claimants[0]) != "id":
        return claimants[0]
    fitting = _fitting(draft, claimants) if len(claimants) > 1 else list(claimants)
    fitting = fitting or _fitting(draft, hinted("case_id", draft.free)) or list(claimants)
    by_input = [f"hash({draft.named['input']})"] if "input" in draft.named else []

    if len(fitting) > 1:
        by_preference = sorted(fitting, key=lambda header: normal(header) == "id")
        raise _which(could_each_be(draft.label, fitting, "case_id"), by_preference)
    if not fitting and draft.settings.case_column and not by_input:
        return locate(draft.settings.case_column, draft.table.headers) or draft.settings.case_column
    if not fitting and by_input:
        return by_input[0]
    if not fitting:
        raise _no_case_column(draft)

    [header] = fitting
    if header in claimants:
        rivals = _repeated_beside(draft, header, [*hinted("case_id", draft.free), *by_input])
        if rivals:
            problem = f"{draft.label}: {header!r} differs on every row, while {rivals[0]!r} repeats as a case would."
            raise _which(problem, [rivals[0], header])
    elif by_input and draft.distinct(header, by_input[0]) >= 2 * draft.distinct(header):
        raise _which(f"{draft.label}: rows with the same {header!r} have different inputs.", [*by_input, header])
    return header


def _fitting(draft: Draft, headers: Sequence[str]) -> list[str]:
    """An id is filled in, and is not the same on every row."""
    rows = draft.rows(SAMPLE) if headers else 0
    filled = [header for header, found in draft.sample(headers).items() if 2 * found.filled > rows]
    return [header for header in filled if rows == 1 or draft.distinct(header) > 1]


def _repeated_beside(draft: Draft, header: str, rivals: Sequence[str]) -> list[str]:
    """Those of `rivals` that come once for each version and repeat, if `header` only numbers the rows."""
    runs = [draft.named[role] for role in ("version", "repeat") if role in draft.named]
    runs += filter(names_version, draft.free)
    if not runs or not rivals:
        return []
    rows = draft.rows()
    if draft.distinct(header) < rows:
        return []
    repeated = [rival for rival in rivals if 2 <= draft.distinct(rival) <= rows / 2]
    return [rival for rival in repeated if draft.distinct(rival, *runs) == rows]


def _no_case_column(draft: Draft) -> InputError:
    problem = f"{draft.label} has no case id column; its columns are {listing(filter(None, draft.table.headers), 20)}."
    rows = draft.rows(SAMPLE)
    holders = {path.rpartition(".")[0] for path in draft.nested}
    sample = draft.sample([*(header for header in draft.free if header not in holders), *draft.nested])
    possible = [
        header
        for header, found in sample.items()
        if found.filled == rows and (found.distinct > 1 or rows == 1) and not found.all_verdicts
    ]
    words = {header: words_of(header.rpartition(".")[2] if header in draft.nested else header) for header in possible}
    likely = [header for header in possible if words[header] & (_NAMING | _ASKING) and not words[header] & _OF_A_RUN]
    likely.sort(key=lambda name: (-sample[name].distinct, sample[name].all_numbers, not words[name] & _NAMING))
    texts = [header for header in possible if not sample[header].all_numbers]
    unique = [header for header in texts if sample[header].distinct == rows]
    grid = [header for header in possible if 2 * sample[header].distinct <= rows]
    offered = (likely or unique or _unique_pairs(draft, texts) or _unique_pairs(draft, grid))[:_MOST_OFFERED]

    choices = _which(problem, offered).choices
    if not any(2 * sample[header].distinct > rows for header in likely if words[header] & _NAMING):
        choices += (Choice("every version has the same cases in the same order", {"case_id": ROW}),)
    question = NoCaseColumn(problem, choices)
    # Numbers may only count the rows, and would then pair cases whose texts differ.
    question.likely = [header for header in offered if header in texts or JOIN in header] or offered
    return question


def _unique_pairs(draft: Draft, headers: Sequence[str]) -> list[str]:
    """The pairs of the first few `headers` that together tell nearly every row apart."""
    pairs = combinations(headers[: _MOST_OFFERED + 1], 2)
    return [JOIN.join(pair) for pair in pairs if draft.distinct(*pair) >= _NEARLY_ALL * draft.rows()]


def _which(problem: str, headers: Sequence[str]) -> Ambiguous:
    return Ambiguous(problem, [Choice(f"{header} names the case", {"case_id": header}) for header in headers])
