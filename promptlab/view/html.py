"""Sections as HTML, through autoescaped templates, and as Jupyter outputs."""

import base64
import re
import zlib
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup, escape
from pydantic_core import to_json

from promptlab.view.blocks import Block, Content, Figure, Folded, Template
from promptlab.view.links import Pick
from promptlab.view.text import as_text

MARK = "promptlab"
"""The key, in an output's metadata, under which a section tells the page about itself."""
_HERE = Path(__file__).parent


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["kind"] = lambda block: type(block).__name__
    environment.globals["render"] = lambda block: environment.get_template(block.name).render(block.context)
    environment.globals["packed"] = _packed
    environment.globals["breakable"] = _breakable
    return environment


def _breakable(text: str) -> Markup:
    """Text in which a name too long for a line can break between its parts, and not in the middle of one."""
    if not re.search(r"\S{24}", text):
        return escape(text)
    return Markup("<wbr>").join(re.split(r"(?<=\w[/_:])(?=\w{3})", text))


def _packed(pick: Pick) -> str:
    """A bit for each case, compressed, since a page has hundreds of picks and may have 500,000 cases."""
    return base64.b64encode(zlib.compress(np.packbits(pick.members()).tobytes(), level=1)).decode()


def as_json(value: object) -> str:
    """Safe inside a script tag."""
    return htmlsafe_json_dumps(value, lambda data: to_json(data).decode())


def asset(name: str) -> str:
    return (_HERE / "assets" / name).read_text("utf-8")


def fragment(title: str, blocks: Sequence[Block]) -> str:
    return templates().get_template("section.html").render(title=title, blocks=blocks)


def styled(html: str) -> str:
    """A fragment with the styles that it needs outside our own page, and in which Jupyter typesets no maths."""
    classes = "promptlab mathjax_ignore tex2jax_ignore"
    return f'<style>{asset("section.css")}</style><div class="{classes}">{html}</div>'


def unstyled(html: str) -> str:
    return html.partition("</style>")[2].partition(">")[2].removesuffix("</div>")


def _scripts(blocks: Sequence[Block]) -> list[str]:
    own = [script for block in blocks if isinstance(block, Template) for script in block.scripts]
    return own + [script for block in blocks if isinstance(block, Folded) for script in _scripts(block.blocks)]


def about(section: Content) -> dict[str, object]:
    """What a section's first output tells the page."""
    return {"title": section.title, "headline": section.headline, "scripts": _scripts(section.blocks)}


def display(section: Content) -> None:
    """Send a section to the notebook: its charts as they are, and the HTML between them."""
    from IPython.display import publish_display_data

    if not section:
        return
    title, noted = section.title, about(section)
    for drawn, run in groupby(["", *section.blocks], lambda block: isinstance(block, Figure)):
        blocks = list(run)
        if not drawn:
            data = {"text/html": styled(fragment(title, blocks)), "text/plain": as_text([Content(title, blocks)])}
            publish_display_data(data, {MARK: noted})  # type: ignore[no-untyped-call]
            title, noted = "", {}
        for figure in (block for block in blocks if isinstance(block, Figure)):
            chart, metadata = figure.make()._repr_mimebundle_()
            chart["text/plain"], metadata[MARK] = figure.description, {"small": figure.small}
            publish_display_data(chart, metadata)  # type: ignore[no-untyped-call]
