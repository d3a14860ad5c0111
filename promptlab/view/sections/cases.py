"""The cases that a reviewer should read, worst first."""

from promptlab.analysis.comparison import Comparison, evidence_of
from promptlab.view.blocks import MOST_ROWS, Block
from promptlab.view.case_texts import has_text
from promptlab.view.excerpt import excerpt_of
from promptlab.view.explorer import SCRIPTS, explorer_block, explorer_data, left_out
from promptlab.view.section import Section
from promptlab.view.sections.case_grid import case_grid
from promptlab.wording.phrases import when

LEGEND = "Each mark is an attempt: ● passed, ✕ failed, ○ unscored."


def cases(diff: Comparison) -> Section:
    """The case explorer, worst first. Where its script does not run, a table of the cases that matter."""
    evidence = evidence_of(diff)
    grid = case_grid(evidence, MOST_ROWS)
    if not grid and not has_text(evidence.log):
        return Section()
    excerpt = excerpt_of(diff)
    data = explorer_data(evidence, excerpt.order, excerpt.log)
    plain: list[Block] = [grid, when(data["marks"], LEGEND)] if grid else ["No case needs a second look."]
    hint = "open the report with scripts on, or run lab.explore(diff) in a notebook."
    scripts = [*SCRIPTS, "explorer-drafts.js"]
    return Section("Cases", [explorer_block(data, scripts, plain, left_out(evidence, data), hint=hint)])
