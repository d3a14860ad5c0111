"""How a chart is shown: offline, in the colours of the page around it, alone or joined with other charts."""

from collections.abc import Iterator
from typing import Any

import altair as alt
from altair.utils import update_nested

from promptlab.view.charts.colours import INK
from promptlab.view.charts.labels import by_screen

Spec = dict[str, Any]
VEGA_LITE = "application/vnd.vegalite.v5+json"
"""The newest type that JupyterLab draws without a network."""
SIGNATURE = "A chart by promptlab"
"""Each chart's description, by which it is found among those joined with it."""
FLUID = 560
"""The width of a chart that a report stretches to fit. Vega-Lite's own "container" would freeze JupyterLab."""


class Chart(alt.LayerChart):
    """Altair refuses to join a chart that has a `config`, so this one gets its own only as it is written out."""

    def to_dict(self, *args: Any, **kwargs: Any) -> Spec:
        spec = super().to_dict(*args, **kwargs)
        is_whole = "$schema" in spec and kwargs.get("format") != "vega"
        return _styled(spec, INK) if is_whole else spec

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> tuple[Spec, Spec]:
        return _bundle(super().to_dict(validate=False))


def _styled(spec: Spec, ink: str) -> Spec:
    """The spec with our type and lines, under any configuration of its own."""
    text = {"labelColor": ink, "labelFontSize": 12, "titleColor": ink, "titleFontSize": 12, "titleFontWeight": "normal"}
    lines = {"domain": False, "ticks": False, "gridColor": ink, "gridOpacity": 0.13}
    # Legends that end at the right edge have the room above and below the names of the rows too.
    layout = {"anchor": "end", "direction": {"signal": by_screen("vertical", "horizontal")["expr"]}}
    config = {
        "font": 'system-ui, -apple-system, "Segoe UI", Roboto, "Noto Sans", sans-serif',
        "view": {"stroke": None},
        "axis": text | lines | {"labelPadding": 6, "titleOpacity": 0.75, "titlePadding": 8},
        "header": text,
        "title": {"anchor": "start", "color": ink, "fontSize": 15, "subtitleColor": ink, "subtitleFontSize": 12},
        "legend": text | {"orient": "top", "offset": 10, "symbolBaseStrokeColor": ink, "layout": layout},
        **{mark: {"color": ink} for mark in ("text", "rule", "tick")},
    }
    return spec | {"config": update_nested(config, spec.get("config", {}))}


def _bundle(spec: Spec) -> tuple[Spec, Spec]:
    """A notebook's output, and its metadata.

    As an SVG with no background, drawn in `currentColor`, a chart follows any theme, even one that is chosen later.
    An untrusted notebook shows the picture that JupyterLab saved of it, which is in black.
    """
    has_background = "background" in spec or "background" in spec.get("config", {})
    shown = _styled(spec, INK) if has_background else _styled(spec, "currentColor") | {"background": "transparent"}
    notes = {"embedOptions": {"renderer": "svg", "theme": None}, "fluid": spec.get("width") == FLUID}
    shown["usermeta"] = update_nested(notes, spec.get("usermeta", {}))
    shown["$schema"] = "https://vega.github.io/schema/vega-lite/v5.json"
    return {VEGA_LITE: shown, "text/plain": "A chart"}, {"needs_background": "light"}


def _views(spec: Spec) -> Iterator[Spec]:
    yield spec
    parts = [part for key in ("layer", "concat", "hconcat", "vconcat") for part in spec.get(key, ())]
    for part in [spec["spec"]] if "spec" in spec else parts:
        yield from _views(part)


def _show_joined_charts() -> None:
    """Altair's default display loads scripts from the network and runs any found in the data.

    In `theirs | ours` Altair alone makes the result, so only a renderer can keep our data from that display.
    A chart with no part of ours goes to the renderer that was in use.
    """
    usual: Any = alt.renderers.get()

    def render(spec: Spec, **options: Any) -> Any:
        is_ours = any(view.get("description") == SIGNATURE for view in _views(spec))
        return _bundle(spec) if is_ours else usual(spec, **options)

    alt.renderers.register("promptlab", render)
    alt.renderers.enable("promptlab")


_show_joined_charts()
