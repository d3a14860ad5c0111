"""A grade as corrected for a calibrated judge. To rules and views it is one more metric."""

from dataclasses import dataclass, field

from promptlab.judges.saved import SavedCounts, SavedMeans
from promptlab.metrics.metric import Metric


@dataclass(frozen=True, kw_only=True)
class Corrected(Metric):
    """NaN wherever it is declined. It is always for cases like these, since a judge repeats its mistake on a case."""

    saved: SavedCounts | SavedMeans = field(compare=False)
    problem: str | None = field(compare=False, default=None)
    """Why nothing is corrected, if so."""

    judged = False  # The grade as recorded is still tested. Only limits are held against this one.
    caveat = "corrected for the judge "

    @property
    def kind(self) -> str:
        return "corrected"

    @property
    def name(self) -> str:
        return "corrected"
