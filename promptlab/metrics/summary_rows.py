"""A spreadsheet's row of totals or averages, which must not count as one more case."""

import numpy as np

from promptlab.errors import InputError
from promptlab.metrics.sums import Sums
from promptlab.schema import grade_name, kind_of

_WORDS = ("total", "totals", "grand total", "sum", "average", "avg", "mean", "overall")
SUMMARY_NAMES = [spell(word) for word in _WORDS for spell in (str.lower, str.title, str.capitalize, str.upper)]
_ROUNDING = 0.01


def sums_up(value: float, total: float, count: float) -> bool:
    """Whether it is the sum or the mean of `count` other values."""
    return bool(np.isclose(value, [total, total / count], rtol=_ROUNDING, atol=0).any())


def refuse_summary_rows(sums: Sums) -> None:
    """A case may well be called `mean`, so its score must also be the sum or the mean of the others'."""
    scores = [column for column in sums.named("total:") if kind_of(column) == "score"]
    if not scores:
        return
    cases = sums.cases
    labelled = cases["case_id"].isin(SUMMARY_NAMES)
    for row in cases[labelled].to_dict("records"):
        others = cases[~labelled & (cases["version"] == row["version"])]
        for column in scores:
            totals, count = others[f"total:{column}"], others[f"count:{column}"].sum()
            if totals.nunique() < 2 or not totals.sum():
                continue
            if sums_up(row[f"total:{column}"], totals.sum(), count):
                raise InputError(
                    f"The row {row['case_id']!r} of version {row['version']!r} sums up the other rows' "
                    f"{grade_name(column)}. Remove it or, if it is a case, give it another id."
                )
