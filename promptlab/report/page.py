"""An executed notebook → one HTML page that loads nothing and runs only its own scripts."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from promptlab.report.cell_outputs import PagePart, markdown_part, output_part, own_metadata
from promptlab.report.parameters import NOTEBOOK_ONLY
from promptlab.view.blocks import Template
from promptlab.view.html import asset, fragment, templates
from promptlab.view.section import Section

_SHARED_ASSETS = ("section.css", "page.css", "page.js")


@dataclass(frozen=True)
class Page:
    html: str
    headline: str
    opening: str
    """The first screen, as text."""

    @property
    def subject(self) -> str:
        """What the headline is about, without the verdict before its colon."""
        return self.headline.split(": ", 1)[-1]


@dataclass(frozen=True)
class _Entry:
    """A part, and what it asks of the page around it."""

    part: PagePart
    title: str = ""
    """The title of the section that it starts, if it starts one."""
    headline: str = ""
    assets: Sequence[str] = ()


@dataclass
class _Section:
    id: str
    title: str
    parts: list[PagePart] = field(default_factory=list)


def make_page(notebook: Any, name: str, vega: Callable[[], str]) -> Page:
    """`name` is the title if no output has a headline. `vega` gives the script that draws charts, if there are any."""
    return _assembled(list(_entries(notebook)), name, vega)


def _assembled(entries: Sequence[_Entry], name: str, vega: Callable[[], str]) -> Page:
    asked_for = [file for entry in entries for file in entry.assets]
    files = dict.fromkeys([*_SHARED_ASSETS, *asked_for])
    scripts = [asset(file) for file in files if file.endswith(".js")]
    if any(entry.part.chart for entry in entries):
        # Its functions have short names and are global, so ours would replace some of them.
        scripts.insert(0, f"(() => {{\n{vega()}\n}})();")
    style = "".join(asset(file) for file in files if file.endswith(".css"))
    return _filled_in(entries, name, style, [_inlined(script) for script in scripts])


def page_of(section: Section) -> Page:
    """One section with no charts as a page, with no notebook behind it."""
    assets = [file for block in section.blocks if isinstance(block, Template) for file in block.scripts]
    entry = _Entry(PagePart(html=fragment(section.title, section.blocks)), headline=section.headline, assets=assets)
    return _assembled([entry], section.title, str)


def page_with(notebook: Any, name: str, style: str, scripts: Sequence[str]) -> Page:
    """As `make_page`, with the style sheet and the scripts of an earlier page."""
    return _filled_in(list(_entries(notebook)), name, style, scripts)


def _filled_in(entries: Sequence[_Entry], name: str, style: str, scripts: Sequence[str]) -> Page:
    lead = next((entry for entry in entries if entry.headline), _Entry(PagePart()))
    template = templates().get_template("page.html")
    html = template.render(
        title=lead.headline or name,
        sections=_sections(entries),
        style=style,
        scripts=scripts,
        script_hashes=" ".join(_policy_hash(script) for script in scripts),
    )
    return Page(html, lead.headline, lead.part.text)


def _entries(notebook: Any) -> Iterator[_Entry]:
    """The notebook's prose and outputs, in order. Its code is not shown."""
    for cell in notebook.cells:
        if NOTEBOOK_ONLY in cell.metadata.get("tags", ()):
            continue
        if cell.cell_type == "markdown":
            heading = re.match(r"## (.+)", cell.source)
            yield _Entry(markdown_part(cell.source), title=heading[1] if heading else "")
        for output in cell.get("outputs", ()):
            part = output_part(output)
            noted = own_metadata(output) or {}
            if part:
                yield _Entry(part, noted.get("title", ""), noted.get("headline", ""), noted.get("scripts", ()))


def _sections(entries: Sequence[_Entry]) -> list[_Section]:
    sections: list[_Section] = []
    for entry in entries:
        if entry.title or not sections:
            slug = re.sub(r"\W+", "-", entry.title.lower()) or "summary"
            # A repeated title gets a dash for each earlier use, so that its link is its own.
            namesakes = [section for section in sections if section.title == entry.title]
            sections.append(_Section(slug + "-" * len(namesakes), entry.title))
        sections[-1].parts.append(entry.part)
    return sections


def _inlined(script: str) -> str:
    """A script that cannot end its own element, with the line ends that a browser will hash."""
    escaped = re.sub(r"<(?=/script|!--)", r"\\x3c", script, flags=re.IGNORECASE)
    return escaped.replace("\r", "")


def _policy_hash(script: str) -> str:
    """How the page's content security policy names a script that may run."""
    digest = hashlib.sha256(script.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
