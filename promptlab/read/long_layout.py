"""A table with a row for each metric of an attempt, such as `id, metric, score` → a grade for each metric."""

from collections.abc import Mapping
from dataclasses import replace
from unicodedata import normalize

from promptlab.errors import Ambiguous, Choice, InputError
from promptlab.read import sql
from promptlab.read.directions import known_direction, names_size
from promptlab.read.draft import Draft
from promptlab.read.inference import Roles
from promptlab.read.names import names_metric
from promptlab.read.roles import METRIC
from promptlab.read.table import MOST_COLUMNS
from promptlab.schema import CHECK, KEY, SCORE, grade_name, is_grade, kind_of, normal


def ask_about_direction(draft: Draft) -> None:
    """A `score` beside `toxicity` may measure that, or grade a case that tests for it. Those run opposite ways."""
    declared = "score" in draft.settled or "score" in draft.settings.scores
    if "score" not in draft.named or declared or not draft.is_open(METRIC):
        return
    for header in filter(names_metric, draft.free):
        names = draft.cells.ask_first(f"SELECT DISTINCT {draft.parsed(header, 'label')} FROM raw ORDER BY 1")
        harm = next((name for name in names[0].to_pylist() if name and known_direction(name) == "lower"), None)
        if harm:
            raise Ambiguous(
                f"{draft.label}: {header} is sometimes {harm!r}, so a higher score could be better or worse.",
                [
                    Choice(f"{header} names what the score measures, and less of a harm is better", {METRIC: header}),
                    Choice("a higher score is always better", {METRIC: ""}),
                ],
            )


def by_metric(draft: Draft, roles: Roles) -> Roles:
    """`roles` with each grade in place once for each metric. A verdict becomes a check, and all must pass."""
    column = roles.named[METRIC]
    named = {role: header for role, header in roles.named.items() if role != METRIC and not is_grade(role)}
    grades = {role: header for role, header in (roles.named | roles.inferred).items() if is_grade(role)}
    of_metric: dict[str, str] = {}
    categories, undirected = {}, set()
    metrics = _metrics(draft, column)
    for role, header in grades.items():
        prefix = SCORE if kind_of(role) == "score" else CHECK
        is_first = role == next(other for other in grades if kind_of(other) == kind_of(role))
        for metric in metrics:
            own = prefix + normal(normalize("NFKC", metric if is_first else f"{metric} {grade_name(role)}"))
            if own in of_metric:
                raise InputError(
                    f"{draft.label}: {column} has both {of_metric[own]!r} and {metric!r}. Spell it one way."
                )
            if own in draft.settled:
                continue
            named[own], of_metric[own] = header, metric
            if role in roles.categories:
                categories[own] = roles.categories[role]
            has_direction = known_direction(metric) or not (role in roles.undirected or names_size(metric))
            if prefix == SCORE and not has_direction and own not in draft.settings.columns:
                undirected.add(own)
    return replace(
        roles,
        named=named,
        inferred={},
        undirected=frozenset(undirected),
        categories=categories,
        metric=column,
        of_metric=of_metric,
    )


def merged(rows: str, columns: list[str], of_metric: Mapping[str, str]) -> str:
    """SQL that makes one row of each attempt's `rows`. A metric's second row for a case is its second attempt.

    A row that names no metric is an attempt of its own, unless it has a number.
    """
    key = ", ".join(KEY)
    placed = f"SELECT *, row_number() OVER () AS promptlab_place FROM ({rows})"
    nth = f"row_number() OVER (PARTITION BY {key}, promptlab_metric ORDER BY promptlab_place)"
    nth = f"CASE WHEN promptlab_metric IS NULL AND repeat IS NULL THEN -promptlab_place ELSE {nth} END"
    fields = {}
    for column in columns:
        cell = sql.name(column)
        own = f" FILTER (promptlab_metric = {sql.text(of_metric[column])})" if column in of_metric else ""
        fields[column] = cell if column in KEY else f"arg_min({cell}, promptlab_place){own}"
    return f"""FROM (SELECT {sql.aliased(fields)} FROM (SELECT *, {nth} AS promptlab_nth FROM ({placed}))
        GROUP BY {key}, promptlab_nth ORDER BY min(promptlab_place))"""


def _metrics(draft: Draft, column: str) -> list[str]:
    """In the order in which they first come."""
    numbered = f"SELECT {draft.parsed(column, 'label')} AS name, row_number() OVER () AS place FROM raw"
    first = f"SELECT name FROM ({numbered}) WHERE name IS NOT NULL GROUP BY name ORDER BY min(place)"
    metrics: list[str] = draft.cells.ask(f"{first} LIMIT {MOST_COLUMNS + 1}")[0].to_pylist()
    if len(metrics) > MOST_COLUMNS:
        raise InputError(f"{draft.label}: {column} names over {MOST_COLUMNS:,} metrics. Is it the right column?")
    return metrics
