"""The review on one 16:9 page."""

import textwrap
from io import BytesIO
from itertools import product
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from promptlab.analysis.cases import watched
from promptlab.analysis.comparison import Comparison, evidence_of
from promptlab.analysis.evidence import Evidence
from promptlab.analysis.pairs import Pair
from promptlab.rules.verdict import Verdict, judge
from promptlab.view.blocks import Cell
from promptlab.view.charts import colours
from promptlab.view.charts.base import before_and_after, depth
from promptlab.view.headline import tiles
from promptlab.view.order import worst_families
from promptlab.wording.names import short_names
from promptlab.wording.phrases import when

MOST_FAMILIES = 10
_TONES = {"block": "#b3261e", "inconclusive": "#5b43a8", "warn": "#8a5a00", "pass": "#0d6b57"}


class Slide(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png", dpi=80)
        return image.getvalue()


def summary(result: Verdict | Comparison) -> Figure:
    """The verdict, its first reasons, and the transitions and families of the headline or else a score that is worse.

    Save it with `.savefig("review.png")`.
    """
    verdict = result if isinstance(result, Verdict) else judge(result)
    diff = verdict.comparison
    with mpl.rc_context({"text.parse_math": False, "font.size": 11, "text.color": colours.INK}):
        figure = Slide(figsize=(13.33, 7.5), facecolor="white")
        FigureCanvasAgg(figure)
        figure.text(0.05, 0.925, verdict.verdict.title(), size=28, weight="bold", color=_TONES[verdict.verdict])
        versions = short_names([name for name in (diff.baseline, diff.candidate) if name is not None], 32)
        figure.text(0.95, 0.93, " → ".join(versions.values()), size=16, ha="right")
        reasons = _reasons(verdict)
        figure.text(0.05, 0.895, "\n".join(reasons or ["No rule found anything."]), va="top", size=12, linespacing=1.5)
        _tiles(figure, tiles(diff))
        evidence = evidence_of(diff)
        worse = (pair for pair in watched(evidence) if evidence.overall(pair)["direction"] == "worse")
        pair = next(worse, evidence.headline)
        paired = pair.both.any() and pair.metric.states
        if paired:
            _transitions(figure.add_axes((0.135, 0.09, 0.22, 0.41)), evidence, pair)
        _intervals(figure.add_axes((0.58, 0.11, 0.37, 0.43) if paired else (0.26, 0.11, 0.69, 0.43)), evidence, pair)
    return figure


def _reasons(verdict: Verdict) -> list[str]:
    """A line for each of the first findings. A long name in one is shortened before the line is."""
    lines = [f"{finding.level.title()}: {finding.message}".split() for finding in verdict.findings]
    short = short_names((word for line in lines for word in line), 32)
    reasons = [textwrap.shorten(" ".join(short[word] for word in line), 135, placeholder="…") for line in lines]
    return [*reasons[:3], f"And {len(reasons) - 3} more findings."] if len(reasons) > 4 else reasons


def _tiles(figure: Figure, found: dict[str, Cell]) -> None:
    """As many as fit, each as wide as its text, and the number of the rest."""
    left = 0.05
    for shown, (label, tile) in enumerate(zip(short_names(found, 36).values(), found.values(), strict=True)):
        texts = [
            figure.text(left, 0.715, label, color=colours.MUTED),
            figure.text(left, 0.67, tile.text, size=19, weight="bold"),
            figure.text(left, 0.64, tile.aside, size=9.5, color=colours.MUTED),
        ]
        right = max(text.get_window_extent().x1 for text in texts) / figure.bbox.width
        if right > (0.97 if shown == len(found) - 1 else 0.88):
            for text in texts:
                text.remove()
            figure.text(left, 0.67, f"{len(found) - shown} more", color=colours.MUTED)
            return
        left = right + 0.035


def _bare(axes: Axes) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelcolor=colours.INK)


def _transitions(axes: Axes, evidence: Evidence, pair: Pair) -> None:
    metric, table = pair.metric, pair.transitions()
    size, most = len(table), table.to_numpy().max()
    rows, columns = pair.possible_states
    for (y, before), (x, after) in product(enumerate(rows), enumerate(columns)):
        word, cases = metric.transition(before, after), table.iloc[before, after]
        colour = colours.TRANSITIONS[word] if cases else colours.GREY
        axes.add_patch(Rectangle((x - 0.48, y - 0.48), 0.96, 0.96, facecolor=colour, alpha=depth(cases, most)))
        text = when(cases or size <= 3, f"{cases:,}")
        points = min(48 / max(size, 3) + 2, 270 / len(columns) / len(f"{most:,}"))
        axes.text(x, y - 0.06, text, ha="center", va="center", size=points, weight="bold")
        if metric.estimate_name == "rate" and word != "unstable":
            axes.text(x, y + 0.22, word, ha="center", va="center", size=9.5)
    names = [state.capitalize() for state in metric.states]
    margin = 1.5 if metric.relative else 0.5
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 1 + margin, -0.5))
    axes.set_xticks(range(len(columns)), [names[state] for state in columns], size=11 if size <= 3 else 8)
    axes.xaxis.tick_top()
    axes.set_yticks(range(len(rows)), [when(not metric.relative, names[state]) for state in rows])
    down, across = ("\n".join(lines) for lines in before_and_after(evidence.baseline, evidence.candidate, 32))
    axes.set_title(across, size=11, color=colours.MUTED)
    axes.set_ylabel(when(not metric.relative, down), color=colours.MUTED)
    _bare(axes)


def _intervals(axes: Axes, evidence: Evidence, pair: Pair) -> None:
    metric, table = pair.metric, worst_families(evidence, pair)
    families, table = len(table) - 1, table.head(MOST_FAMILIES + 1)
    sides = [
        ("baseline", None if metric.relative else evidence.baseline, -0.16, colours.GREY, "D"),
        ("candidate", evidence.candidate, 0.16, colours.ACCENT, "o"),
    ]
    handles, names = [], short_names([evidence.baseline or "", evidence.candidate], 26)
    for side, version, offset, colour, marker in sides:
        if version is not None:
            heights = table.index + offset
            axes.hlines(heights, table[f"{side}_lower"], table[f"{side}_upper"], colour, linewidth=2)
            estimates = table[f"{side}_estimate"]
            handles += axes.plot(estimates, heights, marker, color=colour, clip_on=False, label=names[version])
    if table["threshold"].notna().any():
        style = {"color": colours.INK, "markersize": 20, "markeredgewidth": 2, "label": "Threshold"}
        handles += axes.plot(table["threshold"], table.index, "|", **style)  # type: ignore[arg-type]
    axes.set_yticks(table.index, list(short_names(table["family"], 30).values()), parse_math=False)
    axes.set(ylim=(len(table) - 0.4, -0.6), axisbelow=True)
    if metric.unit == "points":
        axes.set_xlim(max(axes.get_xlim()[0], 0), 1)
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    [title] = short_names([metric.title], 36).values()
    label = f"{title}, with 95% intervals"
    label += when(families > MOST_FAMILIES, f"\nThe worst {MOST_FAMILIES} of {families:,} families")
    axes.set_xlabel(label, color=colours.MUTED)
    axes.grid(axis="x", color=colours.LINE)
    place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderpad": 0, "borderaxespad": 0.3}
    axes.legend(handles, [str(handle.get_label()) for handle in handles], ncols=3, frameon=False, fontsize=10, **place)
    _bare(axes)
