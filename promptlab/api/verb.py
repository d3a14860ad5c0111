"""What makes a function a public verb: named parameters, whole help, checked arguments and discreet errors."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from promptlab.api.options import SHARED, Options
from promptlab.errors import InputError, unknown, wrong_object
from promptlab.read.discretion import discreet
from promptlab.view.signatures import plain
from promptlab.wording.phrases import and_listing

P = ParamSpec("P")
T = TypeVar("T")

_ARGS = re.compile(r"^Args:\n((?: .*\n)*)", re.MULTILINE)
_ARGUMENT = re.compile(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", re.MULTILINE)
_HELP_WIDTH = 100


def verb(function: Callable[P, T]) -> Callable[P, T]:
    """Publish `function`, whose docstring has an `Args:` section and an example that the tests run.

    Its `**options` become the named parameters of `Options`. A parameter in `SHARED` is checked, and needs no line
    under `Args:` unless it means something else here.
    """
    signature = _with_options_named(inspect.signature(function))
    name, run = f"lab.{function.__name__}", discreet(function)

    @wraps(function)
    def wrapper(*arguments: P.args, **options: P.kwargs) -> T:
        _check(name, signature, arguments, options)
        return run(*arguments, **options)

    wrapper.__signature__ = plain(signature)  # type: ignore[attr-defined]
    wrapper.__doc__ = _ARGS.sub(lambda own: _described(signature.parameters, own[1]), inspect.getdoc(function) or "")
    return wrapper


def _with_options_named(signature: inspect.Signature) -> inspect.Signature:
    parameters = list(signature.parameters.values())
    if parameters[-1].kind is inspect.Parameter.VAR_KEYWORD:
        parameters[-1:] = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=SHARED[name].default)
            for name in Options.__annotations__
        ]
    return signature.replace(parameters=parameters)


def _described(names: Iterable[str], own: str) -> str:
    """The `Args:` section, with a line for each of `names`: the verb's `own`, or else the shared one."""
    meanings = {name: shared.meaning for name, shared in SHARED.items()} | dict(_ARGUMENT.findall(own))
    lines = [f"{name}: {' '.join(meanings[name].split())}" for name in names]
    wrap = textwrap.TextWrapper(_HELP_WIDTH, " " * 4, " " * 8, break_on_hyphens=False).fill
    return "\n".join(["Args:", *map(wrap, lines), ""])


def _check(name: str, signature: inspect.Signature, arguments: Sequence[Any], options: Mapping[str, Any]) -> None:
    parameters = signature.parameters
    for option in options:
        if option not in parameters:
            raise unknown("parameter", option, parameters, name)
    positional = [key for key, parameter in parameters.items() if parameter.kind is not parameter.KEYWORD_ONLY]
    if len(arguments) > len(positional):
        several = " Several logs go in one list." if "logs" in positional else ""
        raise InputError(f"{name} takes only {and_listing(positional)} by position. Name the rest.{several}")
    for key, value in signature.bind(*arguments, **options).arguments.items():
        if key in SHARED and value is not None and not SHARED[key].accepts(value):
            raise wrong_object(f"{key}= in {name}", SHARED[key].wanted, value)
