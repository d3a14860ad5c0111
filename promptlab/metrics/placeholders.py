"""A −1 that a script wrote where its grader failed, which must not count as a very bad score."""

import numpy as np

from promptlab.errors import InputError
from promptlab.metrics.scales import extremes
from promptlab.metrics.sums import Sums
from promptlab.read.log import Log
from promptlab.schema import ScoreSpec, grade_name, kind_of
from promptlab.wording.commands import column_flags

PLACEHOLDERS = (-1, -99, -999)


def placeholder_in(column: str, sums: Sums) -> float | None:
    """The value, if a score has one. On a scale of only −1 and 1, or a declared one, it is a grade."""
    spec = sums.account.scores.get(column, ScoreSpec(better="higher"))
    if not spec.better or spec.range:
        return None
    values = extremes(column, sums)
    negatives = np.unique(values[values < 0])
    if len(negatives) != 1 or negatives[0] not in PLACEHOLDERS or np.all(np.abs(values) == 1):
        return None
    return float(negatives[0])


def refuse_placeholders(sums: Sums, log: Log) -> None:
    """Such a value may also be a penalty, so only the user can say."""
    for column in sums.named("total:"):
        value = placeholder_in(column, sums) if kind_of(column) == "score" else None
        if value:
            name = grade_name(column)
            raise InputError(
                f"The column {name} is {value:g} in places, and is otherwise never negative. "
                f"If {value:g} means that the grader failed, {_way_to_blank(column, log)}. "
                f"If it is a grade, set range under [scores.{name}] in the policy."
            )


def _way_to_blank(column: str, log: Log) -> str:
    options = set()
    for grading in log.reading.gradings:
        roles = grading.part.roles
        role = "score" if column in roles.of_metric else column
        header = (roles.named | roles.inferred).get(column)
        options.add(header and f"{role}=nonnegative({header})")
    option = options.pop()
    return f"give {column_flags([option])}" if option and not options else "leave those cells blank"
