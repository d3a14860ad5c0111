"""Charts of a judge against labels."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from promptlab.errors import InputError, unknown
from promptlab.judges.binary import Binary
from promptlab.judges.calibration import Calibration
from promptlab.judges.rating import BY_LENGTH, Rating
from promptlab.view.charts import colours, labels
from promptlab.view.charts.base import heading, heatmap, layered
from promptlab.view.charts.display import FLUID, Chart
from promptlab.wording.phrases import naturally, when

MOST_POINTS = 300
MOST_CLASSES, MOST_STEPS = 12, 20
OTHER = "(other)"
PARTS = {"all": "All labels", "dev": "Dev", "held_out": "Held out"}


def confusion(result: Calibration) -> Chart:
    """Labelled outputs by what the label and the judge say."""
    if isinstance(result.kind, Rating):
        raise InputError("This chart is for verdicts, classes or choices. For ratings, use lab.plot.ratings.")
    if not isinstance(result.kind, Binary):
        return _classes(result)
    overall = result.overall
    caught, accepted = overall["failures_caught"], overall["passes_accepted"]
    cells = [
        _cell("Fail", "Fail", caught, "caught", colours.GOOD),
        _cell("Fail", "Pass", overall["failures"] - caught, "missed", colours.BAD),
        _cell("Pass", "Fail", overall["passes"] - accepted, "false alarms", colours.WARN),
        _cell("Pass", "Pass", accepted, "accepted", colours.GOOD),
    ]
    return heatmap(cells, ["The label says"], ["The judge says"], width=124, height=88)


def _classes(result: Calibration) -> Chart:
    """Past the commonest classes, the rest share a row and a column."""
    table = _confusions(result)
    sizes = pd.concat([table.groupby(side)["labels"].sum() for side in ("truth", "verdict")]).groupby(level=0).sum()
    pooled = len(sizes) > MOST_CLASSES
    names = sorted(sizes.nlargest(MOST_CLASSES - 1 if pooled else MOST_CLASSES).index, key=naturally)
    sides = [table[side].where(table[side].isin(names), OTHER) for side in ("truth", "verdict")]
    counts = table["labels"].groupby(sides).sum()
    names += [OTHER] if pooled else []
    cells = []
    for label in names:
        for verdict in names:
            cases = int(counts.get((label, verdict), 0))
            colour = colours.BAD if label != verdict else colours.GREY if label == OTHER else colours.GOOD
            cells.append(_cell(label, verdict, cases, "", colour) | {"text": when(cases, f"{cases:,}")})
    width, height = (68, 52) if len(names) <= 4 else (42, 32)
    note = when(pooled, f"The {len(names) - 1} commonest of {len(sizes):,} classes")
    return heatmap(cells, ["The label says"], ["The judge says"], width=width, height=height, note=note)


def _confusions(result: Calibration) -> pd.DataFrame:
    if result.confusions.empty:
        raise InputError("This chart needs outputs that have both a label and a verdict.")
    return result.confusions


def _rating(result: Calibration) -> None:
    if not isinstance(result.kind, Rating):
        raise InputError("This chart is for a judge that gives ratings. Try lab.plot.confusion.")


def ratings(result: Calibration) -> Chart:
    """The judge's ratings against the people's. A circle's area is its number of outputs."""
    _rating(result)
    table, low, high = _confusions(result), result.overall["low"], result.overall["high"]
    step = (high - low) / MOST_STEPS
    for side in "truth", "verdict":
        if table[side].nunique() > MOST_STEPS:
            table[side] = (low + ((table[side] - low) / step).round() * step).round(6)
    counts = table.groupby(["truth", "verdict"], as_index=False)["labels"].sum()
    ends = [{"end": low}, {"end": high}]

    scale = alt.Scale(domain=[low, high], padding=16, nice=False, zero=False)
    axis = alt.Axis(tickCount=5, format="~g")
    line = (
        alt.Chart()
        .transform_filter("isValid(datum.end)")
        .mark_line(strokeDash=[4, 3], strokeWidth=1.5, color=colours.GREY)
        .encode(
            alt.X("end:Q", scale=scale, axis=axis, title="The people's rating"),
            alt.Y("end:Q", scale=scale, axis=axis, title="The judge's rating"),
        )
    )
    circles = (
        alt.Chart()
        .transform_filter("isValid(datum.labels)")
        .mark_circle(color=colours.ACCENT, opacity=0.6)
        .encode(
            alt.X("truth:Q", title="The people's rating"),
            alt.Y("verdict:Q", title="The judge's rating"),
            alt.Size("labels:Q", scale=alt.Scale(range=[6, 620], zero=True), legend=None),
            tooltip=[
                alt.Tooltip("truth:Q", title="People"),
                alt.Tooltip("verdict:Q", title="Judge"),
                alt.Tooltip("labels:Q", title="Outputs"),
            ],
        )
    )
    return layered([*ends, *counts.to_dict("records")], [line, circles], width=270, height=270)


def bias(result: Calibration, *, by: str | None = None) -> Chart:
    """How much higher the judge rates each slice than people do. `by` is one of the study's slicings, or its first."""
    _rating(result)
    slices = result.slices
    if slices.empty:
        raise InputError("This chart needs slices. Give labels of several versions, or --by.")
    by = by or slices["by"].iloc[0]
    if by not in slices["by"].to_numpy():
        raise unknown("slicing", by, slices["by"].unique(), "The study")
    slices = slices[slices["by"] == by].sort_values("bias", ascending=False)
    names = sorted(slices["slice"], key=naturally) if by == BY_LENGTH else slices["slice"].tolist()
    differs = result.kind.differing(slices).map({True: "Differs", False: "Within chance"})
    rows = slices[["slice", "bias", "bias_lower", "bias_upper", "labels"]].assign(differs=differs, zero=0)

    states = ["Within chance", "Differs"]
    colour = alt.Color("differs:N", title=None, scale=alt.Scale(domain=states, range=[colours.ACCENT, colours.WARN]))
    shape = alt.Shape("differs:N", title=None, scale=alt.Scale(domain=states, range=["circle", "diamond"]))
    title, axis = "The judge's rating less the people's", alt.Axis(tickCount=5, format="~g")
    tooltip = [alt.Tooltip("slice:N", title=by), alt.Tooltip("bias:Q", format="+.2f"), alt.Tooltip("labels:Q")]
    base = alt.Chart().encode(labels.rows("slice", names, (14, 36), 2), tooltip=tooltip)
    layers = [
        alt.Chart().mark_rule(color=colours.GREY).encode(alt.X("zero:Q", title=title, axis=axis)),
        base.mark_rule(strokeWidth=2).encode(
            alt.X("bias_lower:Q", title=title), colour.legend(None), x2="bias_upper:Q"
        ),
        base.mark_point(filled=True, opacity=1, size=90).encode(alt.X("bias:Q", title=title), colour, shape),
    ]
    return layered(rows.to_dict("records"), layers, width=FLUID, height=28 * len(names), title=heading(f"Bias by {by}"))


def _cell(label: str, verdict: str, cases: int, note: str, colour: str) -> dict[str, Any]:
    return {"row": label, "column": verdict, "cases": cases, "text": f"{cases:,}", "note": note, "colour": colour}


def roc(result: Calibration) -> Chart:
    """Failures caught against false alarms at every threshold, with the one in use marked."""
    if result.roc.empty:
        raise InputError("This chart needs a judge that gives scores, and labels of both classes.")
    rows = []
    for part, curve in result.roc.groupby("part"):
        rows += _points(curve, PARTS[part], result.thresholds[result.judge], result.flagged)

    # The headline's curve comes last, and is the solid, coloured one.
    parts = [PARTS[part] for part in result.roc["part"].unique()]
    colour = alt.Scale(domain=parts, range=[colours.GREY, colours.ACCENT][-len(parts) :])
    dash = alt.Scale(domain=parts, range=[[4, 3], [1, 0]][-len(parts) :])
    axis = alt.Axis(format="%", tickCount=5)
    scale = alt.Scale(domain=[0, 1])
    base = alt.Chart().encode(
        alt.X("alarms:Q", title="Passes wrongly failed (1 − TNR)", axis=axis, scale=scale),
        alt.Y("tpr:Q", title="Failures caught (TPR)", axis=axis, scale=scale),
        tooltip=["part:N", "threshold:Q", alt.Tooltip("tpr:Q", format=".1%"), alt.Tooltip("tnr:Q", format=".1%")],
    )
    curves = base.mark_line(strokeWidth=2).encode(
        alt.Color("part:N", title=None, scale=colour), alt.StrokeDash("part:N", title=None, scale=dash), order="step:Q"
    )
    dots = base.transform_filter("datum.used").mark_point(filled=True, opacity=1, size=120)
    layers = [curves, dots.encode(alt.Color("part:N", scale=colour, legend=None))]
    return layered(rows, layers, width=260, height=260)


def _points(curve: pd.DataFrame, part: str, threshold: float, flagged: bool) -> list[dict[str, Any]]:
    """Evenly spaced steps along one curve, with the one that is `used` among them."""
    # Past the highest score, everything is on one side.
    end = {"threshold": np.nan, "tpr": 0.0 if flagged else 1.0, "tnr": 1.0 if flagged else 0.0}
    every = [*curve.to_dict("records"), end]
    used = int(curve["threshold"].searchsorted(threshold))
    spaced = np.linspace(0, len(curve), MOST_POINTS).astype(int).tolist()
    return [
        every[step] | {"part": part, "alarms": 1 - every[step]["tnr"], "step": step, "used": step == used}
        for step in sorted({used, *spaced})
    ]
