"""Why a case has several rows: they are attempts, unless another column tells them apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from promptlab.errors import Ambiguous, Choice
from promptlab.read.cells import SAMPLE
from promptlab.read.directions import names_grade
from promptlab.read.draft import Draft
from promptlab.read.names import ATTEMPTS, names_metric, names_version
from promptlab.read.roles import HASHED, JOIN, METRIC, words_of
from promptlab.schema import normal
from promptlab.wording.phrases import listing

_OF_THE_CASE = ("family", "group")
_MOST_VALUES = 50
_FEWEST_CASES = 3
"""With fewer repeated cases than this, a column of results could look like a design by chance."""
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Spread:
    """How a column's values lie among the rows of the cases that are repeated."""

    header: str
    varies: float
    """The share of those cases in which it has several values."""
    is_crossed: bool
    """Whether nearly every such case has each of its values equally often, as in a design."""
    counts_up: bool
    """Whether its values differ only in their numbers, as `run1` and `run2` or two dates do, and are no settings."""


@dataclass(frozen=True)
class Repeats:
    cases: int
    """How many have more than one row."""
    spreads: tuple[Spread, ...] = ()


def settle_repeats(draft: Draft, alone: bool, thorough: bool = False) -> None:
    """Make a column the version, ask what it is, or note that repeated ids were taken for attempts.

    A table that is `alone` is the whole log, and was given no name. Of a table that numbers its attempts, only the
    first rows are looked at unless `thorough`, since a key that comes twice is refused later in any case.
    """
    numbered = "repeat" in draft.named
    if "repeat" in draft.settled and not numbered:
        return
    suspects = [*draft.free, *(draft.named[role] for role in (*_OF_THE_CASE, "pin_model") if role in draft.named)]
    may_name_versions = "version" not in draft.named and any(map(names_version, suspects))
    if numbered and not thorough and not (may_name_versions or any(map(names_metric, suspects))):
        return
    repeats = _repeats(draft, suspects, SAMPLE if numbered and not thorough else None)
    if not repeats.cases:
        return

    if not any(spread.varies and names_version(spread.header) for spread in repeats.spreads):
        nested = list(filter(names_version, draft.nested))
        if nested:
            suspects += nested
            repeats = _repeats(draft, suspects, SAMPLE if numbered and not thorough else None)

    metrics = [spread.header for spread in repeats.spreads if spread.varies and names_metric(spread.header)]
    if metrics and draft.is_open(METRIC) and not thorough:
        draft.named[METRIC] = metrics[0]
        settle_repeats(draft, alone)
        return

    by_name = [spread for spread in repeats.spreads if spread.varies and names_version(spread.header)]
    clear = _distinct(draft, [spread.header for spread in by_name if spread.varies >= _NEARLY_ALL])
    if clear and alone and draft.is_open("version") and not thorough:
        draft.named["version"] = JOIN.join(clear)
        by_name = []
        repeats = _repeats(draft, [header for header in suspects if header not in clear], SAMPLE if numbered else None)
    if not repeats.cases or not draft.settings.graded:
        return

    telling = [spread.header for spread in repeats.spreads if spread in by_name or _is_design(spread, repeats)]
    if telling:
        raise _what_is(draft, _distinct(draft, telling), alone)
    if not numbered:
        _ask_about_inputs(draft)
        draft.pools_rows = True
        draft.notes.append(f"{draft.label}: rows with the same case id were read as attempts at that case.")


def is_run_again(draft: Draft) -> bool:
    """Whether every case comes once, and only then do some come again, as when a second run was appended."""
    key = ", ".join(_key(draft))
    cases = draft.cells.summarise({0: f"count(DISTINCT hash({key}))"})[0]
    return bool(cases > 1 and draft.cells.summarise({0: f"count(DISTINCT hash({key}))"}, cases)[0] == cases)


def _ask_about_inputs(draft: Draft) -> None:
    """Rows with a loosely named id in common are no attempts at one case if each was asked something else."""
    case_id, asked = draft.named["case_id"], draft.named.get("input")
    if not asked or "case_id" in draft.settled or normal(case_id) == "case_id" or HASHED.fullmatch(case_id):
        return
    inputs = f"count(DISTINCT {draft.parsed(f'hash({asked})', 'label')})"
    repeated = f"SELECT {inputs} > 1 AS differs FROM raw GROUP BY hash({', '.join(_key(draft))}) HAVING count(*) > 1"
    if draft.cells.ask(f"SELECT avg(differs::INTEGER) > 0.5 FROM ({repeated})")[0][0].as_py():
        choices = [
            Choice(f"{asked} names the case", {"case_id": f"hash({asked})"}),
            Choice("the rows are attempts at one case", {"repeat": ""}),
        ]
        raise Ambiguous(f"{draft.label}: rows with the same {case_id!r} have different inputs.", choices)


def _key(draft: Draft) -> list[str]:
    """SQL for what the rows of one attempt, or of one case where attempts have no numbers, have in common."""
    roles = [role for role in ("version", "case_id", "repeat", METRIC) if role in draft.named]
    files = [] if "version" in draft.named else ["file_index"]
    return [*files, *(draft.parsed(draft.named[role], "label") for role in roles)]


def _repeats(draft: Draft, suspects: Sequence[str], rows: int | None) -> Repeats:
    source = "raw" if rows is None else f"(FROM raw LIMIT {rows})"
    few = [header for header, found in draft.sample(suspects).items() if found.distinct <= _MOST_VALUES]
    tallies = "".join(f", histogram({draft.cells[header].text}) AS h{i}" for i, header in enumerate(few))
    grouped = f"FROM {source} GROUP BY hash({', '.join(_key(draft))}) HAVING count(*) > 1"
    if not draft.cells.ask(f"SELECT 1 {grouped} LIMIT 1").num_rows:
        return Repeats(0)
    summaries = "".join(f", {_summary(f'h{i}')} AS s{i}" for i in range(len(few)))
    [found] = draft.cells.ask(f"SELECT count(*) AS cases{summaries} FROM (SELECT 1{tallies} {grouped})").to_pylist()
    spreads = [_spread(header, **found[f"s{i}"]) for i, header in enumerate(few)]
    return Repeats(found["cases"], tuple(spreads))


def _summary(tally: str) -> str:
    """SQL for the arguments of `_spread`, from each case's tally of a column's values."""
    several = f"coalesce(cardinality({tally}) > 1, false)"
    even = f"{several} AND list_min(map_values({tally})) = list_max(map_values({tally}))"
    return f"""{{'varies': avg({several}::INTEGER), 'even': avg(({even})::INTEGER),
        'sets': count(DISTINCT map_keys({tally})), 'cases': count(*),
        'values': arg_max(map_keys({tally}), cardinality({tally}))}}"""


def _spread(header: str, varies: float, even: float, sets: int, cases: int, values: list[str] | None) -> Spread:
    is_crossed = even >= _NEARLY_ALL and sets <= max(1, cases / 4)
    return Spread(header, varies, is_crossed, _counts_up(header, values or []))


def _counts_up(header: str, values: Sequence[str]) -> bool:
    if all(value.isdecimal() for value in values):
        numbers = sorted(map(int, values))
        in_order = numbers in (list(range(len(values))), list(range(1, len(values) + 1)))
        return in_order or bool(words_of(header) & ATTEMPTS)
    stems = {"".join(filter(str.isalpha, value)).lower() for value in values}
    is_time = all(value.count("-") >= 2 or ":" in value for value in values) and stems <= {"", "t", "tz"}
    are_labels = all(value.isalpha() or value.lower().startswith("v") for value in values)
    return is_time or (bool(words_of(header) & ATTEMPTS) and not are_labels) or stems <= ATTEMPTS


def _is_design(spread: Spread, repeats: Repeats) -> bool:
    return spread.is_crossed and not spread.counts_up and repeats.cases >= _FEWEST_CASES


def _distinct(draft: Draft, headers: Sequence[str]) -> list[str]:
    """`headers` without those that say no more than the others, as `provider` does beside `model`."""
    kept = list(headers)
    for header in sorted(headers, key=lambda name: ("model" in words_of(name), -headers.index(name))):
        others = [other for other in kept if other != header]
        if others and draft.distinct(*others) == draft.distinct(*kept):
            kept = others
    return kept


def _version_so_far(draft: Draft, headers: Sequence[str], alone: bool) -> list[str]:
    """What a version must go on including. Without its `model`, one file's rows would be pooled with another's."""
    if "version" in draft.named:
        return [draft.named["version"]]
    others = [header for header in draft.free if names_version(header) and header not in headers]
    return [] if alone else [header for header in others if draft.distinct(header) == 1]


def _holds_metrics(draft: Draft, header: str) -> bool:
    values = draft.cells.ask(f"SELECT DISTINCT {draft.cells[header].text} FROM (FROM raw LIMIT {SAMPLE})")[0]
    return any(map(names_grade, filter(None, values.to_pylist())))


def _own_keys(draft: Draft) -> list[str]:
    """The ids that a name and a label make, such as `name+language`, if they tell every row of a version apart."""
    rows, sample = draft.rows(), draft.sample(draft.free)
    runs = [draft.named[role] for role in ("version", "repeat") if role in draft.named]
    labels = [name for name, found in sample.items() if 1 < found.distinct <= found.filled / 2 and not found.numbers]
    labels.sort(key=lambda name: sample[name].distinct)
    pairs = product([name for name in labels if words_of(name) & {"name", "id", "title"}], labels)
    return [JOIN.join(pair) for pair in pairs if draft.distinct(*pair, *runs) == rows]


def _what_is(draft: Draft, headers: Sequence[str], alone: bool) -> Ambiguous:
    names = listing(headers)
    texts = [header for header in headers if draft.any_row(f"contains({draft.cells[header].text}, chr(10))")]
    # A text that hardly any rows share is the case's rendered prompt.
    is_rendered = any(2 * draft.distinct(header) > draft.rows() for header in texts)
    parts = [f"hash({header})" if header in texts else header for header in headers]
    version = JOIN.join([*_version_so_far(draft, headers, alone), *parts])
    as_version = Choice(f"{names} tells versions apart", {"version": version})
    as_case = Choice(f"{names} tells cases apart", {"case_id": JOIN.join([*parts, draft.named["case_id"]])})
    is_of_the_case = any(draft.named.get(role) in headers for role in _OF_THE_CASE)
    choices = [as_version, as_case] if alone and not is_of_the_case else [as_case, as_version]
    if is_rendered:
        choices = [*(Choice(f"{key} names the case", {"case_id": key}) for key in _own_keys(draft)[:1]), as_case]
    if len(headers) == 1 and draft.is_open(METRIC) and _holds_metrics(draft, headers[0]):
        choices.insert(0, Choice(f"{names} says which metric a row has", {METRIC: headers[0]}))
    choices.append(Choice("the rows are attempts at one case", {"repeat": ""}))
    return Ambiguous(f"{draft.label}: case ids repeat, and their rows differ in {names}.", choices)
