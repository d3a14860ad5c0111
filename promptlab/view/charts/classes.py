"""The confusion matrix of a classifier."""

from numbers import Integral
from typing import Any

import altair as alt

from promptlab.analysis.comparison import Comparison, classes_of, evidence_of
from promptlab.errors import InputError
from promptlab.view.answer_cells import CHANGE
from promptlab.view.charts import colours, labels
from promptlab.view.charts.base import column_room, depth, heading, layered
from promptlab.view.charts.display import Chart
from promptlab.view.class_matrix import FEW_COLUMNS, MOST_CLASSES, Entry, Matrix
from promptlab.view.versions import short_versions
from promptlab.wording.phrases import plural, when

_MANY_COLUMNS = 30
"""More have room only for small figures."""


def classes(diff: Comparison, *, of: str = "candidate", classes: int = MOST_CLASSES) -> Chart:
    """Cases by their expected label and their answer, `of` the "baseline", the "candidate" or the "change".

    `classes` is the most to show. If there are more, those that are most confused are shown, and the chart says so.
    """
    found = classes_of(diff)
    if found is None:
        raise InputError("This chart needs a log whose expected answers and outputs are labels, with its text.")
    possible = [*found.answers.sides, CHANGE] if len(found.answers.sides) > 1 else list(found.answers.sides)
    if of not in possible:
        raise InputError(f"of is {' or '.join(map(repr, possible))} for this comparison, and not {of!r}.")
    if not isinstance(classes, Integral) or classes < 2:
        raise InputError(f"classes is the most classes to show, such as 20, and not {classes!r}.")
    matrix = Matrix(found, classes)
    entries = list(matrix.entries(of))
    few, many = len(matrix.answers) <= FEW_COLUMNS, len(matrix.answers) > _MANY_COLUMNS
    width, height, size = (70, 42, 14) if few else (15, 15, 9) if many else (30, 30, 12)
    most = max((abs(entry.tally.value) for entry in entries), default=0)
    cells = [_cell(entry, most, many) for entry in entries]
    width = max([width, *(round(0.62 * size * len(entry.tally.text)) + 4 for entry in entries)])
    # The diagonal shows even where it is empty, so that the eye can find it.
    filled = {entry.expected for entry in entries if entry.expected == entry.answer}
    empty = {"cases": "0", "text": "", "note": "", "colour": colours.GREY, "depth": 0.14}
    cells += [{"expected": label, "answer": label, **empty} for label in matrix.labels if label not in filled]

    small = {"labelFontSize": 10} if many else {}
    lines = {"grid": True, "tickBand": "extent"} | small
    upright = {"labelAngle": -90} if many else {}
    room = column_room(matrix.labels, matrix.answers, width)
    base = alt.Chart().encode(
        labels.columns("answer", matrix.answers, room, orient="top", title="Answer", **lines | upright),
        labels.rows("expected", matrix.labels, (14, 34), 1 if many else 2, title="Expected", **lines),
        tooltip=["expected:N", "answer:N", alt.Tooltip("cases:N", title="change" if of == CHANGE else "cases")],
    )
    font: Any = labels.by_screen(11 if few else 9, size)
    note_font: Any = labels.by_screen(9 if few else 7, size - 3)
    lifted = alt.ExprRef(f"datum.note ? {-size * 0.4} : 0")
    layers = [
        base.mark_rect(cornerRadius=3).encode(alt.Fill("colour:N", scale=None), alt.FillOpacity("depth:Q", scale=None)),
        base.mark_text(fontSize=font, fontWeight=600, dy=lifted).encode(text="text:N"),
        base.mark_text(fontSize=note_font, dy=size * 0.62).encode(text="note:N"),
    ]
    baseline, candidate = short_versions(evidence_of(diff))
    title, subject = {
        "baseline": ("Baseline", baseline),
        "candidate": ("Candidate", candidate),
        CHANGE: ("What changed", "The candidate less the baseline"),
    }[of]
    cut = len(matrix.labels) < len(found.table)
    note = subject + when(cut, f". The {len(matrix.labels)} most confused of {len(found.table):,} classes")
    note = note if entries else "No case changed its answer"
    return layered(cells, layers, width=alt.Step(width), height=alt.Step(height), title=heading(title, note))


def _cell(entry: Entry, most: float, many: bool) -> dict[str, object]:
    """More cases are good on the diagonal and bad off it."""
    tally = entry.tally
    good = (tally.value > 0) == (entry.expected == entry.answer)
    within = when(not tally.is_a_count, f"in {plural(len(tally.cases), 'case')}")
    return {
        "expected": entry.expected,
        "answer": entry.answer,
        "pick": entry.pick,
        "cases": f"{tally.text} {within}".strip(),
        "text": tally.text,
        "note": when(within and not many, f"in {len(tally.cases):,}"),
        "colour": colours.GREY if not tally.value else colours.GOOD if good else colours.BAD,
        "depth": depth(abs(tally.value), most),
    }
