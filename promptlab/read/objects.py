"""An output against an expected JSON object, field by field and as values."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from promptlab.schema import composed

Object = dict[str, Any]
Path = tuple[str, ...]
"""The keys that lead to a field."""
RIGHT, WRONG, MISSING, EXTRA, UNPARSEABLE = OUTCOMES = ("right", "wrong", "missing", "extra", "unparseable")
DEEPEST = 4
"""An object that lies deeper than this is one value."""
_FENCE = re.compile(r"```[\w-]*(.*)```", re.DOTALL)


def _number(text: str) -> tuple[Decimal]:
    """In a tuple, so that `true` is not 1."""
    return (Decimal(text),)


_decode = json.JSONDecoder(parse_int=_number, parse_float=_number).decode


def same_json(one: str, other: str) -> bool:
    """The order of keys, white space and the spelling of a number do not matter."""
    try:
        return bool(_decode(one) == _decode(other))
    except (ValueError, ArithmeticError, RecursionError):
        return False


def as_object(text: str) -> Object | None:
    try:
        value = _decode(composed(text))
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def unfenced(output: str) -> str:
    """What is inside a code fence, if the output is one and nothing more."""
    fence = _FENCE.fullmatch(output.strip())
    return fence[1] if fence else output


def outcomes(expected: Object, output: Object | None, within: Path = ()) -> Iterator[tuple[Path, str]]:
    """What became of each expected field, and then each extra one. An `output` of None could not be parsed."""
    for key, wanted in expected.items():
        path = (*within, key)
        if output is None:
            fault = UNPARSEABLE
        elif key not in output:
            fault = MISSING
        elif _has_fields(wanted, path) and isinstance(output[key], dict):
            yield from outcomes(wanted, output[key], path)
            continue
        else:
            fault = RIGHT if output[key] == wanted else WRONG
        for field in paths(wanted, path):
            yield field, fault
    for key in output or ():
        if key not in expected:
            yield (*within, key), EXTRA


def paths(value: object, within: Path = ()) -> Iterator[Path]:
    """The fields of an expected value. A list is one field."""
    if isinstance(value, dict) and _has_fields(value, within):
        for key, inner in value.items():
            yield from paths(inner, (*within, key))
    elif within:
        yield within


def _has_fields(value: object, path: Path) -> bool:
    return isinstance(value, dict) and bool(value) and len(path) < DEEPEST


def dotted(path: Path) -> str:
    """A field's name. Half of an emoji, which JSON can spell, is not valid text."""
    return ".".join(path).encode(errors="replace").decode()
