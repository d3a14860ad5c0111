"""Errors under `--no-text`. A message puts any cell that it cites in quotes, and here those are taken out."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import ParamSpec, TypeVar

from promptlab.errors import Ambiguous, InputError
from promptlab.read.categories import without_own_words
from promptlab.read.disguise import Disguise
from promptlab.read.hidden import HIDDEN, ID_HASH
from promptlab.read.roles import ANY_CODES, ANY_MATCH
from promptlab.wording.keywords import QUOTED

P = ParamSpec("P")
T = TypeVar("T")

_MADE_ID = rf"\b\w+{ID_HASH}(?!\.\w)"
_QUOTED = re.compile(rf"(?<!\w)(?:{QUOTED})|{_MADE_ID}", re.DOTALL)
_HARMLESS = re.compile(rf"{HIDDEN}|higher|lower|passed=not\(\w+\)")
"""A hidden name, and what advice puts in quotes."""


def discreet(verb: Callable[P, T]) -> Callable[P, T]:
    """Have a verb that is given `text=False` raise errors that quote nothing but its own arguments."""

    @wraps(verb)
    def wrapper(*arguments: P.args, **options: P.kwargs) -> T:
        given = [value for value in options.values() if isinstance(value, str)]
        with quoting_nothing(bool(options.get("text", True)), given):
            return verb(*arguments, **options)

    return wrapper


@contextmanager
def quoting_nothing(text: bool, given: Collection[str] = ()) -> Iterator[None]:
    """Unless `text` is wanted, errors from the block quote only what the user has `given`."""
    try:
        yield
    except InputError as error:
        if text:
            raise
        if not isinstance(error, Ambiguous):
            raise InputError(_without_quotations(error.message, given)) from None
        # A question quotes headers and no cells, but it may name versions and categories.
        versions = [name for choice in error.choices for name, _ in choice.origins]
        choices = {choice.meaning: choice for choice in map(without_own_words, error.choices)}
        question = Ambiguous(error.problem, list(choices.values()))
        raise _with_names_hidden(question, Disguise().including("version", versions)) from None


@contextmanager
def hiding_names(disguise: Disguise | None) -> Iterator[None]:
    """Errors from the block call cases, versions and families as the results do."""
    try:
        yield
    except InputError as error:
        if disguise is None:
            raise
        raise _with_names_hidden(error, disguise) from None


def _with_names_hidden(error: InputError, disguise: Disguise) -> InputError:
    if not isinstance(error, Ambiguous):
        return InputError(disguise.message(error.message))
    choices = [
        replace(
            choice,
            meaning=disguise.message(choice.meaning),
            baseline=disguise.version(choice.baseline),
            candidate=disguise.version(choice.candidate),
            origins=(),
        )
        for choice in error.choices
    ]
    return Ambiguous(disguise.message(error.problem), choices)


def _without_quotations(message: str, given: Collection[str]) -> str:
    def shown(quoted: re.Match[str]) -> str:
        words = quoted["words"] or ""
        return quoted[0] if words in (*given, ANY_MATCH, ANY_CODES) or _HARMLESS.fullmatch(words) else "(hidden)"

    safe = _QUOTED.sub(shown, message)
    return message if safe == message else f"{safe} To see what is hidden, leave out --no-text."
