"""Rules about a calibrated judge."""

from promptlab.analysis.comparison import Comparison
from promptlab.release.finding import Findings


def calibrated(diff: Comparison) -> Findings:
    yield from ()
