"""Advice in Python's terms. A message is written once, with the command line's flags, and is reworded here."""

import json
import re

QUOTED = r"""(?P<mark>['"])(?P<words>(?:\\.|[^\\])*?)(?P=mark)(?=[\s.,:;)\]}?]|$)|['"].*…"""
"""A quotation, closed or cut short. That is how a message cites a log."""

_SAME_NAME = (
    "baseline by candidate extend human judge kind ledger log metric out override pass-at pin policy reason rerun "
    "reviews rows sample scale scope split swapped version"
)
_KEYWORDS = {flag: f"{flag.replace('-', '_')}=" for flag in _SAME_NAME.split()} | {
    "class": "classes=",
    "column": "columns=",
    "flagged": "flagged=True",
    "held-out": "held_out=True",
    "length": "lengths=",
    "no-text": "text=False",
    "retire": "retire=True",
    "scheduler": "executor=",
}
"""Any other flag is another program's, or is log text, and stays as it is."""

_CLAUSE_END = r"(?=[.,;](?:\s|$)| or | --|$)"
_PHRASES = re.compile(
    "|".join(
        [
            rf"(?<!\w)(?:{QUOTED})",
            r"promptlab \w+(?: --[\w-]+(?: [A-Z][\w.]+)?)+",  # A whole command is one to run in a shell.
            r"(?<=Run )promptlab (?P<verb>\w+)",
            r"(?P<first>\w+)=PATH (?P<second>\w+)=PATH",
            rf"(?<!\S)--column (?P<quote>'?)(?P<role>[^\s=]+)=(?P<header>.*?)(?P=quote){_CLAUSE_END}",
            rf"(?<!\S)--(?P<flag>{'|'.join(_KEYWORDS)})(?: (?P<placeholder>[A-Z]{{4,}}|random))?(?=[.,;]?(?:\s|$))",
        ]
    ),
    re.DOTALL,
)


def as_keywords(message: str) -> str:
    """`message` with each flag as the keyword that does the same. What it quotes is left alone."""
    reworded = _PHRASES.sub(_reworded, message)
    return reworded.replace('"} columns={"', '", "')  # A flag can be given twice, and a keyword cannot.


def _reworded(phrase: re.Match[str]) -> str:
    if phrase["verb"]:
        return f"lab.{phrase['verb']}"
    if phrase["first"]:
        return f'{{"{phrase["first"]}": PATH, "{phrase["second"]}": PATH}}'
    if phrase["role"]:
        return f"columns={json.dumps({phrase['role']: phrase['header']}, ensure_ascii=False)}"
    if phrase["flag"]:
        return _KEYWORDS[phrase["flag"]] + (f'"{phrase["placeholder"]}"' if phrase["placeholder"] else "")
    return phrase[0]
