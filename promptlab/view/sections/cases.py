"""The cases that a reviewer should read, worst first."""

from promptlab.analysis.comparison import Comparison
from promptlab.view.blocks import MOST_ROWS, Block, Section, Template
from promptlab.view.explorer import SCRIPTS, as_json, explorer_data, has_text, left_out, listed
from promptlab.view.html import fragment
from promptlab.view.sections.case_grid import case_grid

LEGEND = "Each mark is an attempt: ● passed, ✕ failed, ○ unscored."


def cases(diff: Comparison) -> Section:
    """The case explorer, worst first. Where its script does not run, a table of the cases that matter."""
    grid = case_grid(diff, MOST_ROWS)
    if not grid and not has_text(diff):
        return Section()
    data = explorer_data(diff, listed(diff))
    plain: list[Block] = [grid, LEGEND] if grid else ["No case needs a second look."]
    context = {
        "data": as_json(data),
        "plain": fragment("", plain),
        "readable": data["readable"],
        "left_out": left_out(diff, data),
    }
    scripts = [*SCRIPTS, "explorer-page.js", "explorer.css"]
    return Section("Cases", [Template("explorer.html", context, plain, scripts)])
