"""Charts of many versions, and of a split."""

import altair as alt
import numpy as np
import pandas as pd

from promptlab.analysis.history import History
from promptlab.view.blocks import MOST_ROWS
from promptlab.view.charts import colours, labels
from promptlab.view.charts.base import PHONE_PLOT, heading, layered, value_axis
from promptlab.view.charts.display import FLUID, Chart
from promptlab.view.order import largest_families, restless
from promptlab.wording.phrases import when

MOST_LINES = 8


def trends(history: History) -> Chart:
    """The estimate in each version of eight families: the four largest, and the others that moved most."""
    metric = history.metric
    table = history.families.rename(columns={metric.estimate_name: "estimate"})
    ranges = table.groupby("family")["estimate"].agg(lambda values: values.max() - values.min())
    # Small families move most by chance alone, and would crowd out those that most cases are in.
    largest = largest_families(table)[: MOST_LINES // 2]
    moved = ranges.drop(largest).nlargest(MOST_LINES - len(largest)).index
    shown = table[table["family"].isin([*largest, *moved])]
    rows = [
        row | {"text": f"{metric.show(row['estimate'])} ({metric.show_span(row['lower'], row['upper'])})"}
        for row in shown.to_dict("records")
    ]
    families, versions = list(shown["family"].unique()), history.versions
    scale, legend = alt.Scale(domain=families), labels.legend(families)
    base = alt.Chart().encode(
        labels.columns("version", versions, ((PHONE_PLOT - 40) / len(versions), FLUID / len(versions))),
        alt.Y("estimate:Q", axis=value_axis(metric, metric.title), scale=alt.Scale(zero=False)),
        alt.Color("family:N", scale=scale, legend=None),
        tooltip=["family:N", "version:N", alt.Tooltip("text:N", title=metric.estimate_name)],
    )
    points = base.mark_point(filled=True, size=90, opacity=1).encode(
        alt.Color("family:N", scale=scale, legend=legend), alt.Shape("family:N", scale=scale, legend=legend)
    )
    line = base.mark_line(strokeWidth=2) if history.releases else base.mark_line(strokeWidth=1, strokeDash=[3, 3])
    which = f"{MOST_LINES} of {len(ranges):,} families: the {len(largest)} largest, and the others that moved most"
    note = when(len(ranges) > MOST_LINES, which)
    return layered(rows, [line, points], width=FLUID, height=280, title=heading(note=note))


def case_map(history: History) -> Chart:
    """The state in each version of the cases that moved most."""
    states = restless(history).head(MOST_ROWS).astype("str")
    own = history.metric.states
    names = {state: state.capitalize() for state in own} | {"": "Not scored"}
    versions = history.versions
    width = 56 if len(versions) < 15 else 22
    signs = {state: when(labels.LETTER * len(state) <= width, state) for state in names}
    signs |= {"pass": "●", "unstable": "~", "fail": "✕"}
    rows = [
        {"case": case, "version": version, "state": names[state], "sign": signs[state]}
        for (case, version), state in states.fillna("").stack().items()
    ]
    tints = dict(zip(names.values(), [*_best_to_worst(len(own)), colours.GREY + "30"], strict=True))
    seen = [name for name in tints if any(row["state"] == name for row in rows)]
    scale = alt.Scale(domain=seen, range=[tints[name] for name in seen])
    base = alt.Chart().encode(
        labels.columns("version", versions, (min(width, 180 / len(versions)), width), orient="top"),
        labels.rows("case", list(states.index), (22, 44)),
        tooltip=["case:N", "version:N", "state:N"],
    )
    layers = [
        base.mark_rect(cornerRadius=3, opacity=0.4).encode(
            alt.Fill("state:N", scale=scale, legend=labels.legend(seen))
        ),
        base.mark_text(fontSize=11).encode(text="sign:N"),
    ]
    total = len(history.states)
    note = when(len(states) < total, f"The {len(states):,} of {total:,} cases that moved most")
    return layered(rows, layers, width=alt.Step(width), height=alt.Step(19), title=heading(note=note))


def _best_to_worst(count: int) -> list[str]:
    """Tints from green through amber to red."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in (colours.GOOD, colours.WARN, colours.BAD)])
    channels = [np.interp(np.linspace(0, 2, count), range(3), stop).round().astype(int) for stop in stops.T]
    return ["#{:02x}{:02x}{:02x}".format(*tint) for tint in zip(*channels, strict=True)]


def balance(table: pd.DataFrame) -> Chart:
    """A split's cases on each side, for each stratum."""
    sides = {"dev": "Dev", "held_out": "Held out"}
    shown = table.head(MOST_ROWS)
    rows = [
        {"stratum": row["stratum"], "side": name, "cases": row[side]}
        for row in shown.to_dict("records")
        for side, name in sides.items()
    ]
    tints = alt.Scale(domain=list(sides.values()), range=[colours.GREY + "90", colours.ACCENT])
    bars = (
        alt.Chart()
        .mark_bar(height=alt.RelativeBandSize(0.8))
        .encode(
            alt.X("cases:Q", title="Cases", axis=alt.Axis(tickCount=6, tickMinStep=1)),
            labels.rows("stratum", shown["stratum"].tolist(), (26, 56)),
            alt.Color("side:N", title=None, scale=tints),
            tooltip=["stratum:N", "side:N", "cases:Q"],
        )
    )
    note = when(len(shown) < len(table), f"The first {len(shown)} of {len(table):,} strata")
    return layered(rows, [bars], width=FLUID, height=22 * len(shown), title=heading(note=note))
