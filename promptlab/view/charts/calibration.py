"""Charts of a judge against labels."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from promptlab.errors import InputError
from promptlab.judges.binary import Binary
from promptlab.judges.calibration import Calibration
from promptlab.view.charts import colours
from promptlab.view.charts.base import heatmap, layered
from promptlab.view.charts.display import Chart

MOST_POINTS = 300
PARTS = {"all": "All labels", "dev": "Dev", "held_out": "Held out"}


def confusion(result: Calibration) -> Chart:
    """Labelled outputs by what the label and the judge say."""
    if not isinstance(result.kind, Binary):
        raise InputError("This chart is for a judge that says pass or fail, and this one chooses between two.")
    overall = result.overall
    caught, accepted = overall["failures_caught"], overall["passes_accepted"]
    cells = [
        _cell("Fail", "Fail", caught, "caught", colours.GOOD),
        _cell("Fail", "Pass", overall["failures"] - caught, "missed", colours.BAD),
        _cell("Pass", "Fail", overall["passes"] - accepted, "false alarms", colours.WARN),
        _cell("Pass", "Pass", accepted, "accepted", colours.GOOD),
    ]
    return heatmap(cells, ["The label says"], ["The judge says"], width=124, height=88)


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
