"""An executed notebook → one HTML page that loads nothing and runs only its own scripts."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from markdown_it import MarkdownIt

from promptlab.view.html import MARK, asset, templates, unstyled

NOTEBOOK_ONLY = "notebook-only"
"""The tag of a cell that is left out of the page."""


@dataclass
class _Part:
    text: str = ""
    html: str = ""
    image: str = ""
    chart: object = None
    small: bool = False


@dataclass
class _Section:
    id: str
    title: str
    parts: list[_Part] = field(default_factory=list)


@dataclass(frozen=True)
class Page:
    html: str
    headline: str
    opening: str
    """The first screen, as text."""


def make_page(notebook: Any, name: str, vega: Callable[[], str]) -> Page:
    """`vega` gives the script that draws charts."""
    sections: list[_Section] = []
    scripts = ["explorer-outputs.css"]
    headline = opening = ""

    def add(part: _Part, title: str = "") -> None:
        if title or not sections:
            slug = re.sub(r"\W+", "-", title.lower()) or "summary"
            sections.append(_Section(slug + "-" * sum(s.title == title for s in sections), title))
        sections[-1].parts.append(part)

    for cell in (cell for cell in notebook.cells if NOTEBOOK_ONLY not in cell.metadata.get("tags", ())):
        if cell.cell_type == "markdown":
            heading = re.match(r"## (.+)", cell.source)
            add(_Part(html=MarkdownIt("js-default").render(cell.source)), heading[1] if heading else "")
        for output in cell.get("outputs", ()):
            about = output.get("metadata", {}).get(MARK)
            if part := _part(output, about):
                add(part, (about or {}).get("title", ""))
                scripts += (about or {}).get("scripts", ())
                if not headline and (headline := (about or {}).get("headline", "")):
                    opening = part.text
    names = list(dict.fromkeys(scripts))
    code = [vega()] * any(part.chart for section in sections for part in section.parts)
    code += [asset(name) for name in ("page.js", *names) if name.endswith(".js")]
    code = [re.sub(r"(?i)<(?=/script|!--)", r"\\x3c", script).replace("\r", "") for script in code]
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in code)
    html = templates().get_template("page.html").render(
        title=headline or name, sections=sections, scripts=code,
        style="".join(asset(name) for name in ("section.css", "page.css", *names) if name.endswith(".css")),
        script_hashes=" ".join(f"'sha256-{digest}'" for digest in hashes),
    )  # fmt: skip
    return Page(html, headline, opening)


def _part(output: Any, about: dict[str, Any] | None) -> _Part | None:
    if output.output_type == "stream":
        return _Part(output.text) if output.name == "stdout" else None
    data = output.get("data", {})
    text = data.get("text/plain", "")
    if chart := _chart(data):
        return _Part(text, chart=chart, small=bool(about and about["small"]))
    if html := data.get("text/html"):
        return _Part(text, unstyled(html) if about is not None else _inert(html))
    if "application/vnd.jupyter.widget-view+json" in data:
        return _Part(text, '<p class="muted">This widget shows only in Jupyter.</p>')
    if svg := data.get("image/svg+xml"):
        return _Part(text, image=f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}")
    if kind := next((kind for kind in ("image/png", "image/jpeg") if kind in data), None):
        return _Part(text, image=f"data:{kind};base64,{data[kind].strip()}")
    if markdown := data.get("text/markdown"):
        return _Part(text, MarkdownIt("js-default").render(markdown))
    # What a plotting call returns, such as `<Axes: >`, is no part of the figure.
    return _Part(text) if text and not re.match(r"\[?<(Axes|matplotlib\.|\w+Container )|Text\(", text) else None


def _chart(data: dict[str, Any]) -> object:
    """An output's Vega-Lite spec. Altair by default sends it inside a script that needs the network."""
    for kind in (kind for kind in data if kind.startswith("application/vnd.vegalite")):
        return data[kind]
    html = data.get("text/html", "")
    call = 'id="altair-viz-' in html and re.search(r"^\s*\}\)\((?=\{)", html, re.MULTILINE)
    return json.JSONDecoder().raw_decode(html, call.end())[0] if call else None


def _inert(html: str) -> str:
    """Another library's HTML, with its tags closed and without those that would act on the whole page."""
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(html, "html.parser")
    for tag in soup(["script", "meta", "link", "base", "iframe", "object", "embed", "plaintext"]):
        tag.extract()
    return f'<div class="scroll output" tabindex="0">{soup}</div>'
