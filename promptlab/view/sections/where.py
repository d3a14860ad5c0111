"""Where to look."""

from promptlab.analysis.comparison import Comparison
from promptlab.view.blocks import Section


def where(diff: Comparison) -> Section:
    return Section()
