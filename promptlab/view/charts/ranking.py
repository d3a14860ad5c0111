"""Charts of a ranking."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from promptlab.analysis.contest import FRONTIERS
from promptlab.analysis.ranking import Ranking, contest_of
from promptlab.errors import InputError, unknown
from promptlab.stats.intervals import Floats
from promptlab.view.charts import colours, labels
from promptlab.view.charts.base import depth, heading, layered, value_axis
from promptlab.view.charts.display import FLUID, Chart
from promptlab.view.order import MOST_COLUMNS, largest_families
from promptlab.view.picks import differ_label, scored_label
from promptlab.wording.names import short_names
from promptlab.wording.numbers import amount, p_value, rank_range
from promptlab.wording.phrases import when

_PRICES = {"cost": "Cost of an attempt", "latency_ms": "Mean latency, ms"}
_HEIGHT, _PADDING = 320, 18
_SCREENS = ((14, 220), (26, 480))
"""On a phone and on a wider screen: a name's most letters, and the fewest pixels that the frontier's points span."""
_MARKS = {
    "Could be first": (colours.ACCENT, "circle"),
    "Clearly beaten": (colours.GREY, "diamond"),
    "Passes nothing": (colours.GREY, "circle"),
    "Verdict in doubt": (colours.GREY, "circle"),
    "Lacks results": (colours.WARN, "triangle-up"),
    "Stopped by the gate": (colours.BAD, "cross"),
}


def _points(ranking: Ranking) -> list[dict[str, Any]]:
    """A datum for each ranked version."""
    contest = contest_of(ranking)
    metric, points = contest.board.metric, []
    for row in contest.table.iloc[: len(contest.order)].to_dict("records"):
        version = row["version"]
        standing = "Could be first" if version in contest.top.versions else "Clearly beaten"
        if contest.nothing_passes:
            standing = "Passes nothing"
        if contest.passes_in_doubt:
            standing = "Verdict in doubt"
        if row["lacks_evidence"]:
            standing = "Lacks results"
        if version in contest.gated and not contest.gated[version].ships:
            standing = "Stopped by the gate"
        point = {name: row[name] for name in ("version", "estimate", "lower", "upper", *FRONTIERS)}
        point["text"] = f"{metric.show(row['estimate'])} ({metric.show_span(row['lower'], row['upper'])})"
        point["rank"] = rank_range(row["rank_best"], row["rank_worst"])
        points.append(point | {"standing": standing, "pick": scored_label(contest.board, version)})
    return points


def _by_standing(points: Sequence[Mapping[str, Any]], legend: bool = True) -> tuple[alt.Color, alt.Shape]:
    seen = [name for name in _MARKS if any(point["standing"] == name for point in points)]
    tints, shapes = (alt.Scale(domain=seen, range=[_MARKS[name][part] for name in seen]) for part in (0, 1))
    key = labels.legend(seen) if legend else None
    return alt.Color("standing:N", scale=tints, legend=key), alt.Shape("standing:N", scale=shapes, legend=key)


def ranks(ranking: Ranking) -> Chart:
    """Each version's estimate with its 95% interval, best first, and the ranks that it could have."""
    metric, points = contest_of(ranking).board.metric, _points(ranking)
    versions = [point["version"] for point in points]
    step = 32 if len(points) <= 15 else 18
    letters, lines = ((18, 40), 2) if step > 30 else ((22, 56), 1)
    base = alt.Chart().encode(
        labels.rows("version", versions, letters, lines, grid=True, tickBand="extent"),
        tooltip=["version:N", alt.Tooltip("text:N", title=metric.title), "rank:N"],
    )
    title = f"{metric.title}{when(metric.legend, f' ({metric.legend})')}, with 95% intervals and ranks"
    axis = value_axis(metric, title, orient="top" if len(points) > 15 else "bottom")
    axis["titleAnchor"] = labels.by_screen("end", "middle")
    bars = base.mark_rule(strokeWidth=2).encode(
        alt.X("lower:Q", scale=alt.Scale(zero=False, nice=True), axis=axis),
        alt.X2("upper:Q"),
        _by_standing(points, legend=False)[0],
    )
    dots = base.mark_point(filled=True, opacity=1, size=3.5 * step).encode(alt.X("estimate:Q"), *_by_standing(points))
    ranges = base.mark_text(align="left", dx=8, fontSize=12, x="width").encode(text="rank:N")
    return layered(points, [bars, dots, ranges], width=FLUID, height=len(points) * step)


def frontier(ranking: Ranking, *, against: str = "cost") -> Chart:
    """Each version's estimate `against` its "cost" or its "latency_ms", with a line through the frontier."""
    if against not in FRONTIERS:
        raise unknown("measure", against, FRONTIERS, "This chart")
    contest = contest_of(ranking)
    metric, table = contest.board.metric, contest.table
    points = [point for point in _points(ranking) if pd.notna(point[against])]
    if not points:
        raise InputError(f"This chart needs the {against} of the attempts, and no version has it.")
    on_it = set(table["version"][table[FRONTIERS[against]].fillna(False)])
    prices = np.array([point[against] for point in points])
    is_wide = bool(prices.min() > 0 and prices.max() > 30 * prices.min())
    for point in points:
        point |= {"price": point[against], "paid": amount(point[against]), "frontier": point["version"] in on_it}
    places = np.log(prices / prices.min()) if is_wide else prices
    _label(points, places / (places.max() or 1), contest.recommended, metric.sign)

    scale = alt.Scale(type="log", nice=False, padding=24) if is_wide else alt.Scale(zero=True, nice=True)
    upward = alt.Scale(zero=False, nice=False, padding=_PADDING)
    across = alt.Axis(title=_PRICES[against] + when(is_wide, " (log scale)"), tickCount=5, format=",.4~r")
    base = alt.Chart().encode(
        alt.X("price:Q", scale=scale, axis=across),
        alt.Y("estimate:Q", scale=upward, axis=value_axis(metric, metric.title)),
        tooltip=["version:N", alt.Tooltip("text:N", title=metric.title), alt.Tooltip("paid:N", title=_PRICES[against])],
    )
    line = base.transform_filter("datum.frontier").mark_line(color=colours.GOOD, strokeWidth=1.5)
    bars = base.mark_rule(color=colours.GREY, opacity=0.5 if len(points) <= 15 else 0.2).encode(
        y="lower:Q", y2="upper:Q"
    )
    dots = base.mark_point(filled=True, opacity=1, size=100).encode(*_by_standing(points))
    side: dict[str, Any] = {
        "align": alt.ExprRef("datum.label.dx < 0 ? 'right' : 'left'"),
        "dx": alt.ExprRef("datum.label.dx"),
        "dy": alt.ExprRef("datum.label.dy"),
    }
    fitted = base.transform_calculate(label=f"datum.labels[{labels.by_screen(0, 1)['expr']}]", name="datum.label.text")
    names = fitted.mark_text(fontSize=11.5, **side).encode(text="name:N")
    return layered(points, [line, bars, dots, names], width=FLUID, height=_HEIGHT)


def _label(points: Sequence[dict[str, Any]], across: Floats, first: str | None, sign: int) -> None:
    """Name the pick, the frontier and, among few, the rest, each in a corner that no point or name is in."""
    ends = [point[end] for point in points for end in ("lower", "upper", "estimate")]
    down = (np.nanmax(ends) - np.array([point["estimate"] for point in points])) / (np.ptp(ends) or 1)
    by_need = sorted(range(len(points)), key=lambda at: (points[at]["version"] != first, not points[at]["frontier"]))
    wanted = [at for at in by_need if points[at]["frontier"] or points[at]["version"] == first or len(points) <= 15]
    for point in points:
        point["labels"] = []
    for letters, width in _SCREENS:
        short = short_names([point["version"] for point in points], letters)
        spots = list(zip(across * width, _PADDING + down * (_HEIGHT - 2 * _PADDING), strict=True))
        # The frontier runs through its points, so the two corners that it leaves free come first.
        corners = [(-6, -14 * sign), (6, 14 * sign), (6, -14 * sign), (-6, 14 * sign)]
        found = labels.beside(spots, {at: short[points[at]["version"]] for at in wanted}, corners, width)
        for at, point in enumerate(points):
            dx, dy = found.get(at, (0, 0))
            point["labels"].append({"text": when(at in found, short[point["version"]]), "dx": dx, "dy": dy})


def head_to_head(ranking: Ranking) -> Chart:
    """The lead of each of the first twelve versions over each other, coloured where it is clear."""
    contest = contest_of(ranking)
    metric, versions = contest.board.metric, contest.order[:MOST_COLUMNS]
    if len(versions) < 2:
        raise InputError("This chart needs two ranked versions.")
    cells = []
    for row in contest.pairs[contest.pairs["b"].isin(versions)].to_dict("records"):
        shared = {"pick": differ_label(contest.board, row["a"], row["b"]), "detail": f"p: {p_value(row['p_adjusted'])}"}
        for own, other, sign in (row["a"], row["b"], 1), (row["b"], row["a"], -1):
            colour = colours.GOOD if contest.beats.loc[own, other] else colours.BAD
            tint = {"colour": colour, "depth": 0.4} if row["direction"] else {"colour": colours.GREY, "depth": 0.1}
            text = metric.show_change(sign * row["delta"])
            cells.append({"row": own, "column": other, "text": text, "bold": bool(row["direction"])} | tint | shared)
    note = f"The row less the column{when(metric.unit, f', in {metric.unit}')}. A clear difference is in bold."
    note += when(len(versions) < len(contest.order), f" The first {len(versions)} of {len(contest.order):,} versions.")
    return _matrix(cells, versions, versions, note)


def strengths(ranking: Ranking) -> Chart:
    """Each version's estimate in each of the twelve largest families. A deeper cell is a better one."""
    contest, table = contest_of(ranking), ranking.families
    metric, every = contest.board.metric, largest_families(table)
    if not every:
        raise InputError("This chart needs cases that have a family.")
    families = every[:MOST_COLUMNS]
    table = table[table["family"].isin(families)]
    gains = metric.sign * table["estimate"]
    table = table.assign(
        height=(gains - gains.min()) ** 3, bold=gains == gains.groupby(table["family"]).transform("max")
    )
    most, in_percent = table["height"].max(), metric.unit == "points"
    cells = [
        {
            "row": row["version"],
            "column": row["family"],
            "text": metric.show(row["estimate"], -1 if in_percent else 0).removesuffix("%"),
            "detail": f"{metric.show_span(row['lower'], row['upper'])}, on {row['cases']:,}",
            "colour": colours.ACCENT,
            "depth": depth(row["height"], most),
            "bold": row["bold"],
            "pick": scored_label(contest.board, row["version"], row["family"]),
        }
        for row in table.to_dict("records")
    ]
    which = f"The {len(families)} largest of {len(every):,} families" if every != families else "Largest family first"
    note = f"{metric.title}{when(in_percent, ', in percent')}. {which}. The best in each is in bold."
    return _matrix(cells, contest.order, families, note)


def _matrix(cells: Sequence[Mapping[str, Any]], rows: Sequence[str], columns: Sequence[str], note: str) -> Chart:
    """Each cell has a `row`, `column`, `text`, `detail`, `colour` and `depth`, and may be `bold`."""
    width = max(96 if len(columns) <= 5 else 50, 9 * max(len(cell["text"]) for cell in cells) + 11)
    base = alt.Chart().encode(
        labels.columns("column", columns, (min(width, 180 / len(columns)), width), orient="top"),
        labels.rows("row", rows, (16 if len(columns) <= 5 else 10, 34)),
        tooltip=["row:N", "column:N", alt.Tooltip("text:N", title="value"), "detail:N"],
    )
    weight: Any = alt.ExprRef("datum.bold ? 700 : 400")
    size: Any = labels.by_screen(12 if len(columns) <= 5 else 9, 12)
    layers = [
        base.mark_rect(cornerRadius=3).encode(alt.Fill("colour:N", scale=None), alt.FillOpacity("depth:Q", scale=None)),
        base.mark_text(fontSize=size, fontWeight=weight).encode(text="text:N"),
    ]
    height = alt.Step(28 if len(rows) <= 15 else 19)
    return layered(cells, layers, width=alt.Step(width), height=height, title=heading(note=note))
