"""Names on axes and in legends. The data keeps each name whole, and only its label is made to fit."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any
from unicodedata import east_asian_width

import altair as alt

from promptlab.wording.names import short_names

LETTER = 7
"""About how many pixels a letter of a label takes."""
_LINE = 13
_ON_PHONE = "windowSize()[0] <= 600"


def by_screen(phone: object, wide: object) -> dict[str, str]:
    """A property that has another value on a phone. A saved picture has the wide one."""
    return {"expr": f"({_ON_PHONE} ? {_literal(phone)} : {_literal(wide)})"}


def _literal(value: object) -> str:
    """A value in an expression. Vega takes a string that is just "if" or "constructor" for code, so none is written."""
    if isinstance(value, list):
        return f"[{','.join(map(_literal, value))}]"
    return f"slice({json.dumps(' ' + value)},1)" if isinstance(value, str) else json.dumps(value)


def fitted(names: Sequence[str], letters: int, lines: int = 2) -> dict[str, list[str]]:
    """Each name as one line or two of at most `letters`, and still unlike the others."""
    if any(letters < _width(name) > 1.5 * len(name) for name in names):
        letters = max(letters * 3 // 5, 8)
    limit = letters if lines == 1 else 2 * letters - 4
    return {name: _wrapped(short, letters) for name, short in short_names(names, limit).items()}


def _width(text: str) -> int:
    """In letters. A Chinese or Japanese character takes two."""
    return len(text) + sum(east_asian_width(letter) in "WF" for letter in text)


def _wrapped(text: str, letters: int) -> list[str]:
    """Broken between words, if that leaves both lines short enough."""
    if len(text) <= letters:
        return [text]
    gaps = [gap.end() for gap in re.finditer(r"[\s_/:…-]+", text) if len(text) - letters <= gap.end() <= letters]
    at = max(gaps, default=letters)
    return [text[:at], text[at:]]


def _label(names: Sequence[str], letters: tuple[int, int], lines: int) -> str:
    """An expression for a label's lines. A value that a joined chart adds keeps its own label."""
    labels = by_screen(*(list(fitted(names, most, lines).values()) for most in letters))["expr"]
    return f"({labels}[indexof({_literal(list(names))}, datum.value)] || [datum.label])"


def rows(field: str, names: Sequence[str], letters: tuple[int, int], lines: int = 1, **axis: Any) -> alt.Y:
    """A row for each name, in order. `letters` is the longest line on a phone, and on a wider screen."""
    label = _label(names, letters, lines)
    centred = {"expr": f"(1 - length({label})) * {_LINE / 2}"}
    style: dict[str, Any] = {
        "title": None,
        "labelExpr": label,
        "labelLimit": 0,
        "labelLineHeight": _LINE,
        "labelOffset": centred,
    }
    # Vega would put the title no further out than 200 pixels, over any longer label.
    return alt.Y(f"{field}:N", scale=_bands(names), axis=alt.Axis(maxExtent=1000, **style | axis))


def columns(field: str, names: Sequence[str], room: tuple[float, float], **axis: Any) -> alt.X:
    """A column for each name. Labels turn where a column's `room`, on a phone or a wider screen, is too little."""
    letters = (20, 32)
    longest = max(map(_width, names), default=0) * LETTER
    angles = [0 if longest <= pixels else turned for pixels, turned in zip(room, (-90, -40), strict=True)]
    side, level_baseline = ("left", "bottom") if axis.get("orient") == "top" else ("right", "top")
    style: dict[str, Any] = {
        "title": None,
        "labelExpr": _label(names, letters, 1),
        "labelLimit": 0,
        "labelAngle": by_screen(*angles),
        "labelAlign": by_screen(*(side if angle else "center" for angle in angles)),
        "labelBaseline": by_screen(*("middle" if angle else level_baseline for angle in angles)),
    }
    return alt.X(f"{field}:N", scale=_bands(names), axis=alt.Axis(maxExtent=1000, **style | axis))


def _bands(names: Sequence[str]) -> alt.Scale:
    return alt.Scale(type="band", domain=list(names), paddingInner=0.05, paddingOuter=0.025)


def beside(
    spots: Sequence[tuple[float, float]], names: Mapping[int, str], offsets: Sequence[tuple[int, int]], width: float
) -> dict[int, tuple[int, int]]:
    """For each named spot in turn, the first of `offsets` at which its name covers no spot or name. All in pixels."""
    taken = [(x - 6, x + 6, y) for x, y in spots]
    placed = {}
    for at, name in names.items():
        x, y = spots[at]
        others = taken[:at] + taken[at + 1 :]
        for dx, dy in offsets:
            left, right = sorted([x + dx, x + dx + LETTER * _width(name) * (1 if dx > 0 else -1)])
            is_free = all(right < start or left > end or abs(y + dy - level) >= _LINE for start, end, level in others)
            if is_free and left >= 0 and right <= width:
                placed[at] = dx, dy
                taken.append((left, right, y + dy))
                break
    return placed


def legend(names: Sequence[str]) -> alt.Legend:
    """In a row if that fits a phone, and otherwise one name under another."""
    in_a_row = sum(len(name) + 5 for name in names) <= 46
    direction: Any = "horizontal" if in_a_row else "vertical"
    label = _label(names, (42, 76), 1)
    return alt.Legend(title=None, labelExpr=label, labelLimit=0, orient="top", direction=direction)
