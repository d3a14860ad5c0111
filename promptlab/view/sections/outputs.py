"""A page's section on outputs. The gate shows it only where outputs are judged."""

from promptlab.analysis.comparison import Comparison
from promptlab.view.excerpt import are_outputs_worth_a_pass
from promptlab.view.section import Section
from promptlab.view.sections.change import answers


def outputs(diff: Comparison) -> Section:
    """How far the versions' answers agree, whatever their verdicts. Classes and fields take the label mix's place."""
    return answers(diff) if are_outputs_worth_a_pass(diff) else Section()
