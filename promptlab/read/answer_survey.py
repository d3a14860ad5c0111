"""One quick pass over a log's outputs and expected answers, which spares most logs two slower ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from promptlab.read.field_checks import is_object
from promptlab.read.part import Part
from promptlab.read.selecting import select


@dataclass(frozen=True)
class Survey:
    mostly_equal: bool = False
    """Whether most outputs of every version are their expected answer, to the letter."""
    expects_objects: bool = False


def survey_answers(parts: Sequence[Part]) -> Survey:
    parts = [part for part in parts if {"output", "expected"} <= set(part.columns)]
    if not parts:
        return Survey()
    asked = f"2 * count_if(output = expected) > count(*) AS equal, bool_or({is_object('expected')}) AS objects"
    versions = select(parts, f"SELECT {asked} FROM obs GROUP BY version").to_pydict()
    return Survey(all(versions["equal"]), any(versions["objects"]))
