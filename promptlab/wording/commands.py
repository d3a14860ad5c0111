"""A command to show to the user, written out as its words."""

import shlex
from collections.abc import Iterable, Mapping


def option_words(options: Mapping[str, object]) -> list[str]:
    """Each flag with its value, in order. True is a switch, a list repeats its flag, and None or False is left out."""
    words = []
    for flag, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                words.append(flag)
            elif value is not None and value is not False:
                words += [flag, str(value)]
    return words


def pairs(values: Mapping[str, str]) -> list[str]:
    """As `--column` and `--where` take them."""
    return [f"{name}={value}" for name, value in values.items()]


def column_flags(choices: Iterable[str]) -> str:
    """A `--column` for each of `choices`, such as `passed=ok`, quoted for a shell."""
    return shlex.join(option_words({"--column": list(choices)}))
