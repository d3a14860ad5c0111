"""What can only be seen by holding a log's files against each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import permutations

from promptlab.errors import Ambiguous, Choice, InputError, unknown
from promptlab.read.categories import category_column, chosen_passing, refuse_garbled
from promptlab.read.directions import names_grade
from promptlab.read.part import Part
from promptlab.read.repeats import is_run_again
from promptlab.read.roles import OR, MissingColumn, locate, role_of, words_of
from promptlab.read.settings import Settings
from promptlab.read.table import Table
from promptlab.schema import normal
from promptlab.wording.phrases import listing

Group = tuple[Sequence[Table], str | None, int]
"""Tables of one kind, the version that the user gave them, and the place of their path."""


def parts_of(groups: Iterable[Group], settings: Settings, by_task: bool, every_table: Sequence[Table]) -> list[Part]:
    """A part for each group. What one file shows about a column holds for the others, in which it may not show."""
    groups = list(groups)
    settings = replace(settings, common_names=_common_names(every_table))
    parts = _each_alone(groups, settings, by_task, every_table)
    _refuse_other_units(parts)
    tallies = frozenset(role for part in parts for role in part.roles.tallies)
    answers = next((part.roles.answers for part in parts if part.roles.answers), {})
    if any(tallies & part.roles.inferred.keys() or part.roles.answers != answers for part in parts):
        return _each_alone(groups, replace(settings, tallies=tallies, answers=answers), by_task, every_table)
    return parts


def _refuse_other_units(parts: Sequence[Part]) -> None:
    """A score is read as the number in front, so `4/5` does not compare with `8/10`, nor `85%` with `0.85`."""
    for part, other in permutations(parts, 2) if any(part.draft.units for part in parts) else ():
        theirs = other.roles.named | other.roles.inferred
        for role, header in (part.roles.named | part.roles.inferred).items():
            unit = part.draft.units.get(header)
            if not unit or role not in theirs:
                continue
            other_unit = other.draft.units.get(theirs[role])
            if other_unit != unit and (other_unit or other.draft.peek(theirs[role]).is_share):
                raise InputError(
                    f"{header} ends in {unit!r} in {part.first.label}, and is on another scale in "
                    f"{other.first.label}. Write it the same way in both."
                )


def _common_names(tables: Sequence[Table]) -> dict[str, str]:
    """For headers such as `gpt2_f1` in one file and `llama_7b_f1` in another, what is left without the file's name."""
    kinds = {table.headers: table for table in tables if not table.native}
    shortened: dict[str, dict[str, str]] = defaultdict(dict)
    for headers, table in kinds.items():
        of_the_file = words_of(table.name)
        for header in headers:
            words = normal(header).split("_")
            rest = [word for word in words if word not in of_the_file or names_grade(word)]
            if rest and rest != words and not all(header in others for others in kinds):
                shortened["_".join(rest)].setdefault(table.label, header)
    return {header: rest for rest, own in shortened.items() if len(own) > 1 for header in own.values()}


def _each_alone(groups: Iterable[Group], settings: Settings, by_task: bool, every_table: Sequence[Table]) -> list[Part]:
    """Where one lacks a chosen column that another has, ask which it has in its place."""
    parts = []
    for group in groups:
        try:
            parts.append(Part(*group, settings, by_task))
        except MissingColumn as missing:
            role, label = missing.role, group[0][0].label
            # The columns of `match(pred,gold)` were chosen under no role of their own.
            wanted = {role_of(name): column for name, column in settings.columns.items()}.get(role, "")
            if not any(locate(wanted, table.headers) for table in every_table):
                raise
            choices = [
                Choice(f"{label} has {name or 'nothing'} as {role}", {role: f"{wanted}{OR}{name}"})
                for name in _own_columns(group, settings, role, by_task)
            ]
            if not choices:
                raise
            raise Ambiguous(f"{label} has no column {wanted!r}.", choices) from None
    return parts


def _own_columns(group: Group, settings: Settings, role: str, by_task: bool) -> list[str]:
    """What could play `role` in these tables, were nothing chosen that they lack. Empty text stands for no column."""
    headers = group[0][0].headers
    present = {name: wanted for name, wanted in settings.columns.items() if locate(wanted, headers) is not None}
    alone = replace(settings, columns=present, graded=role == "passed")
    try:
        return [Part(*group, alone, by_task).roles.named.get(role, "")]
    except Ambiguous as question:
        answers = [choice.columns[role] for choice in question.choices if role in choice.columns]
        further = alone.choosing(question.choices[0].columns)
        if answers or further == alone:
            return answers
        return _own_columns(group, further, role, by_task)
    except InputError:
        return []


def check_categories(parts: Sequence[Part], settings: Settings) -> None:
    """Refuse a name under `passing` that no file has, and a choice of categories by which nothing would pass."""
    for part in parts:
        for role, passing in part.roles.categories.items():
            if role in part.roles.named:
                refuse_garbled(part.draft, part.roles.named[role], passing)
    for role, passing in chosen_passing(settings.columns, parts[0].first.headers).items():
        values = passing.values
        columns = [(part.draft, part.roles.named[role]) for part in parts if role in part.roles.named]
        if columns and not any(draft.any_row(draft.cells[header].among(values).parsed) for draft, header in columns):
            draft, header = columns[0]
            raise InputError(f"{draft.label}: {header} is never {listing(values)}. Check the spelling in --column.")
    for name in settings.passing:
        if not any(category_column(name, part.first) for part in parts):
            raise unknown("column of categories", name, filter(None, parts[0].first.headers), parts[0].first.label)


def refuse_appended_run(parts: Sequence[Part]) -> None:
    """Of two files, one has each case once and the other starts again at its end. Pooling would halve a change."""
    if len(parts) != 2 or any(part.first.native or "repeat" in part.roles.named for part in parts):
        return
    once, again = sorted(parts, key=lambda part: part.draft.pools_rows)
    if again.draft.pools_rows and not once.draft.pools_rows and is_run_again(again.draft):
        raise Ambiguous(
            f"{again.first.label} goes through its cases and then starts again, while {once.first.label} has each "
            "once. If a run was appended to an earlier one, remove the rows of the earlier one.",
            [Choice("all its rows are attempts of one version", {"repeat": ""})],
        )
