"""Charts of one comparison."""

import math
from itertools import product
from numbers import Integral
from typing import Any

import altair as alt
import pandas as pd

from promptlab.analysis.comparison import Comparison, evidence_of
from promptlab.analysis.outputs import OTHER
from promptlab.analysis.pairs import Pair
from promptlab.errors import InputError
from promptlab.metrics.metric import Metric
from promptlab.schema import SIDES
from promptlab.view.charts import colours, labels
from promptlab.view.charts.base import before_and_after, heatmap, layered, value_axis
from promptlab.view.charts.display import FLUID, Chart
from promptlab.view.order import worst_families
from promptlab.view.picks import slice_label, transition_label
from promptlab.wording.numbers import amount
from promptlab.wording.phrases import when

MOST_FAMILIES = 60
_PAGE = 1100
"""The pixels that an A4 page has for rows."""
SCOPES = {"population": "Cases like these", "fixed": "These cases again"}


def transitions(diff: Comparison, *, metric: str | None = None) -> Chart:
    """Paired cases by their state in the baseline and in the candidate, on the headline or another `metric`."""
    evidence = evidence_of(diff)
    pair = evidence.named(metric)
    shown, table = pair.metric, pair.transitions()
    if table.empty:
        raise InputError(f"{shown.name} is a measure, and its cases have no states. Try lab.plot.intervals.")
    verdicts, cells = shown.estimate_name == "rate", []
    for before, after in product(*pair.possible_states):
        word, cases = shown.transition(before, after), int(table.iloc[before, after])
        cell = {
            "row": "Cases" if shown.relative else shown.states[before].capitalize(),
            "column": shown.states[after].capitalize(),
            "pick": transition_label(pair, before, after),
            "cases": cases,
            "colour": colours.TRANSITIONS[word],
            "text": when(cases or len(table) <= 3, f"{cases:,}"),
            "note": when(verdicts and word != "unstable", word),
        }
        cells.append(cell)
    if shown.relative:
        name = labels.fitted([evidence.baseline or "", evidence.candidate], 36)[evidence.candidate]
        return heatmap(cells, [], name, width=100, height=64, title=shown.title)
    down, across = before_and_after(evidence.baseline, evidence.candidate)
    if verdicts:
        return heatmap(cells, down, across, width=84, title=when(shown.kind == "check", shown.title))
    width, height = (64, 40) if len(table) <= 6 else (32, 26)
    return heatmap(cells, down, across, width=width, height=height, title=shown.title, note=shown.legend)


def outputs(diff: Comparison) -> Chart:
    """Cases by their output in the baseline and in the candidate, where outputs are a few labels."""
    found = diff.outputs
    if not found or found.transitions.empty:
        raise InputError("This chart needs outputs from both versions that are a few short labels.")
    counts, cells = found.transitions.set_index(list(SIDES))["cases"], []
    for before in found.mix["label"]:
        for after in found.mix["label"]:
            cases = float(counts.get((before, after), 0))
            colour = colours.GREY if before == after else colours.ACCENT
            cell = {"row": before, "column": after, "cases": cases}
            cells.append(cell | {"text": when(cases, amount(round(cases, 1))), "note": "", "colour": colour})
    pooled = OTHER in found.mix["label"].to_numpy()
    note = when(pooled, f"The {len(found.mix) - 1} commonest outputs, and {OTHER}")
    return heatmap(cells, *before_and_after(diff.baseline, diff.candidate), width=46, height=34, note=note)


def intervals(diff: Comparison, *, metric: str | None = None, families: int = MOST_FAMILIES) -> Chart:
    """Each family's estimate in both versions, with its interval in both scopes and its threshold.

    The worst come first. `families` is the most to show, and the chart says so if there are more.
    """
    if not isinstance(families, Integral) or families < 1:
        raise InputError(f"families is the most families to show, such as 20, and not {families!r}.")
    evidence = evidence_of(diff)
    pair = evidence.named(metric)
    shown, every = pair.metric, worst_families(evidence, pair)
    table = every.head(families + 1)
    step = min(max(_PAGE // len(table), 18), 40)
    names = {"baseline": None if shown.relative else evidence.baseline, "candidate": evidence.candidate}
    versions = {side: name for side, name in names.items() if name is not None}
    offsets = {"baseline": -step / 5.5, "candidate": step / 5.5 * (len(versions) - 1)}
    two_scopes = bool((table["candidate_fixed_size"] - table["candidate_population_size"]).abs().max() > 1e-6)
    rows = [
        _interval(pair, row, side, scope) | {"version": version, "offset": offsets[side]}
        for row in table.to_dict("records")
        for side, version in versions.items()
        for scope in (SCOPES if two_scopes else [evidence.policy.scope])
    ]

    order = list(versions.values())
    tints = alt.Scale(domain=order, range=[colours.GREY, colours.ACCENT][-len(order) :])
    shapes = alt.Scale(domain=order, range=["diamond", "circle"][-len(order) :])
    letters, lines = ((20, 40), 2) if step >= 30 else ((26, 56), 1)
    family = labels.rows("family", table["family"].tolist(), letters, lines, grid=True, tickBand="extent")
    base = alt.Chart().encode(
        family, tooltip=["family:N", "version:N", "scope:N", alt.Tooltip("text:N", title=shown.estimate_name)]
    )
    axis = value_axis(
        shown,
        f"{shown.title}{when(shown.legend, f' ({shown.legend})')}, with 95% intervals",
        when(len(every) > len(table), f"The worst {families:,} of {len(every) - 1:,} families"),
        orient="top" if len(table) > 12 else "bottom",
        titleAnchor=labels.by_screen("end", "middle"),
    )
    offset, legend = alt.ExprRef("datum.offset"), labels.legend(order)
    bars = base.mark_rule(yOffset=offset, strokeWidth=alt.Undefined if two_scopes else 2).encode(
        alt.X("lower:Q", scale=_scale(shown, pd.DataFrame(rows)), axis=axis),
        alt.X2("upper:Q"),
        alt.Color("version:N", scale=tints, legend=None),
    )
    points = base.mark_point(yOffset=offset, filled=True, opacity=1, size=3 * step).encode(
        alt.X("estimate:Q"),
        alt.Color("version:N", scale=tints, legend=legend),
        alt.Shape("version:N", scale=shapes, legend=legend),
    )
    layers = [bars.encode(_by_scope(step)) if two_scopes else bars, points]
    if shown.relative:
        layers.append(alt.Chart().mark_rule(color=colours.GREY, strokeDash=[4, 3]).encode(x=alt.datum(0.5)))
    if table["threshold"].notna().any():
        layers.append(_thresholds(family, step))
    return layered(rows, layers, width=FLUID, height=len(table) * step)


def _interval(pair: Pair, row: dict[str, Any], side: str, scope: str) -> dict[str, Any]:
    metric = pair.metric
    estimate, lower, upper = row[f"{side}_estimate"], row[f"{side}_{scope}_lower"], row[f"{side}_{scope}_upper"]
    text = f"{metric.show(estimate)} ({metric.show_span(lower, upper)})"
    about = {"family": row["family"], "scope": SCOPES[scope], "threshold": row["threshold"]}
    about["pick"] = slice_label("Scored", pair, row["slice"])
    return about | {"estimate": estimate, "lower": lower, "upper": upper, "text": text}


def _scale(metric: Metric, rows: pd.DataFrame) -> alt.Scale:
    """A rate's axis ends at 100%. Any other spans its intervals, which Vega rounds outwards."""
    if metric.estimate_name != "rate":
        return alt.Scale(zero=False, nice=True)
    least = rows[["lower", "threshold"]].min(axis=None)
    return alt.Scale(domain=[0 if math.isnan(least) else int(min(least, 0.9) * 10 - 0.1) / 10, 1])


def _by_scope(step: int) -> alt.StrokeWidth:
    legend = alt.Legend(
        title=None, orient="bottom", symbolType="stroke", symbolSize=400, symbolStrokeColor=colours.GREY
    )
    widths = alt.Scale(domain=list(SCOPES.values()), range=[1.5, 5 if step >= 30 else 3.5])
    return alt.StrokeWidth("scope:O", scale=widths, legend=legend)


def _thresholds(family: alt.Y, step: int) -> alt.Chart:
    limited = alt.Chart().transform_filter("isValid(datum.threshold)")
    marked = limited.transform_aggregate(threshold="min(threshold)", groupby=["family"])
    # The opacity is there to give the mark a legend.
    legend = alt.Legend(
        title=None, orient="bottom", symbolType="M-.1,-.7h.2v1.4h-.2z", symbolSize=400, symbolStrokeWidth=0
    )
    named = alt.Opacity("mark:O", scale=alt.Scale(range=[1, 1]), legend=legend)
    ticks: alt.Chart = marked.transform_calculate(mark="'Threshold'").mark_tick(thickness=2, size=0.75 * step)
    return ticks.encode(family, alt.X("threshold:Q"), named)
