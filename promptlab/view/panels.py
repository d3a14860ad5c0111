"""What the widget shows besides its cases: the report's tables, and a copy of its verdict that outlives the kernel."""

from collections.abc import Sequence
from uuid import uuid4

from promptlab.analysis.comparison import Comparison, evidence_of
from promptlab.rules.verdict import Verdict
from promptlab.view.blocks import Block, Figure, Template
from promptlab.view.html import MARK, about, fragment, styled
from promptlab.view.section import Section
from promptlab.view.sections import results
from promptlab.view.sections.behaviour import behaviour
from promptlab.view.sections.case_grid import case_grid
from promptlab.view.sections.classes import classes
from promptlab.view.sections.error_types import error_types
from promptlab.view.sections.fields import fields
from promptlab.view.sections.summary import summary
from promptlab.view.sections.transitions import matrix
from promptlab.view.sections.where import where
from promptlab.view.text import as_text

SECTIONS = (matrix, results.scores, results.families, results.checks, fields, classes, where, behaviour, error_types)
SNAPSHOT_CASES = 10


def panels(diff: Comparison) -> list[tuple[str, str]]:
    """The title and the HTML of each section that has something to say, without its charts."""
    sections = filter(None, (make(diff) for make in SECTIONS))
    return [(section.title, fragment("", _without_charts(section.blocks))) for section in sections]


def _without_charts(blocks: Sequence[Block]) -> list[Block]:
    captions = [block for block in blocks if isinstance(block, Template) and block.name == "caption.html"]
    return [block for block in blocks if not isinstance(block, Figure) and block not in captions]


class Snapshots:
    """The plain copies of one widget in a notebook's outputs, which follow its verdict."""

    def __init__(self) -> None:
        self._id = uuid4().hex
        self._shown: Verdict | None = None

    def add(self, verdict: Verdict) -> None:
        self._publish(verdict, update=False)

    def update(self, verdict: Verdict) -> None:
        if self._shown is not None and self._shown is not verdict:
            self._publish(verdict, update=True)

    def _publish(self, verdict: Verdict, update: bool) -> None:
        from IPython.display import publish_display_data

        self._shown = verdict
        first, worst = summary(verdict), case_grid(evidence_of(verdict.comparison), SNAPSHOT_CASES)
        section = Section("", [*first.blocks, worst], first.headline)
        hint = '<p class="x-snapshot muted">Run this cell in Jupyter to filter and read the cases.</p>'
        data = {"text/html": styled(fragment("", section.blocks) + hint), "text/plain": as_text([section])}
        publish_display_data(  # type: ignore[no-untyped-call]
            data, {MARK: about(section)}, transient={"display_id": self._id}, update=update
        )
