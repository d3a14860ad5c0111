"""An error is written once for every command, so it may advise an option that this command lacks."""

import re
from collections.abc import Collection, Mapping

from promptlab.wording.keywords import QUOTED
from promptlab.wording.phrases import and_listing

_NOT_ADVICE = re.compile(rf"(?<!\w)(?:{QUOTED})|promptlab \w+(?: --[\w-]+(?: [A-Z][\w.]+)?)+", re.DOTALL)
"""What is quoted from a log, and an option that comes with its own command."""


def with_a_way_on(message: str, command: str, options: Mapping[str, Collection[str]]) -> str:
    """`message`, and which commands to turn to for what `command` lacks. `options` are each command's."""
    advised = dict.fromkeys(re.findall(r"(?<!\S)--[a-z][\w-]+", _NOT_ADVICE.sub("", message)))
    ours = {flag for own in options.values() for flag in own}
    lacking = [flag for flag in advised if flag in ours and flag not in options[command]]
    others = [f"promptlab {name}" for name, own in options.items() if set(lacking) <= set(own)]
    if not lacking or not others:
        return message
    return f"{message} That takes {' or '.join(others[:2])}, as {command} has no {and_listing(lacking)}."
