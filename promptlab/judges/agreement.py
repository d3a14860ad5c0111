"""How often a pass/fail judge agrees with the labels. Each row has `truth`, `verdict` (true is a pass) and `unit`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from promptlab.judges.figures import Figures, difference, share, with_wilson
from promptlab.judges.kind import NO_VERDICTS
from promptlab.stats.exact import holm
from promptlab.stats.intervals import Z
from promptlab.stats.misclassification import Accuracy, against_rest, kappa
from promptlab.wording.numbers import percent
from promptlab.wording.phrases import plural

VERSION_LIKE = ("version", "model")
"""The columns that say who wrote an output."""


def measure(rows: pd.DataFrame) -> Figures:
    """The counts, TPR and TNR with Wilson's bounds, and kappa. `missing` verdicts are in no other figure."""
    scored = rows.loc[rows["verdict"].notna(), ["truth", "verdict", "unit"]]
    truth = scored["truth"].astype(bool)
    verdict = scored["verdict"].astype(bool)
    caught = ~verdict[~truth]
    accepted = verdict[truth]
    tpr, failures_size = share(caught, scored["unit"])
    tnr, passes_size = share(accepted, scored["unit"])
    counts = Accuracy(
        failures=len(caught),
        failures_caught=int(caught.sum()),
        passes=len(accepted),
        passes_accepted=int(accepted.sum()),
        failures_size=failures_size,
        passes_size=passes_size,
    )
    return {
        "labels": len(rows),
        **asdict(counts),
        "missing": len(rows) - len(scored),
        **with_wilson("tpr", tpr, failures_size),
        **with_wilson("tnr", tnr, passes_size),
        "agreement": float((truth == verdict).mean()),
        "kappa": kappa(truth.to_numpy(), verdict.to_numpy()),
    }


def accuracy(figures: Mapping[str, Any]) -> Accuracy:
    """The counts among what `measure` gives."""
    return Accuracy(**{field.name: figures[field.name] for field in fields(Accuracy)})


def problem(judge: Accuracy, uneven: Sequence[str]) -> str | None:
    """Why no rate can be corrected for this judge, whose errors differ by the `uneven` slicings."""
    by_version = [by for by in VERSION_LIKE if by in uneven]
    if by_version:
        return f"The judge errs differently for each {by_version[0]}, which no correction survives. Improve the judge."
    if not (judge.failures or judge.passes):
        return NO_VERDICTS
    if not (judge.failures and judge.passes):
        has, lacks = ("passes", "failures") if judge.passes else ("failures", "passes")
        return (
            f"The labels that the judge graded are all {has} ({judge.passes or judge.failures:,}), "
            f"so how it treats {lacks} is unknown. Label some {lacks}."
        )
    if judge.usable:
        return None

    tpr, tnr = judge.rates
    found = (
        f"it catches {percent(tpr)} of {plural(judge.failures, 'failure')} and accepts {percent(tnr)} of "
        f"{plural(judge.passes, 'pass', 'passes')}"
    )
    youden, variance = judge.youden
    if youden < -Z * math.sqrt(variance):
        return f"The judge is worse than chance: {found}. Check that 1 means the same in its column and the labels."
    return f"The labels cannot tell the judge from a coin flip: {found}. Improve the judge, or label more."


def tested(slices: pd.DataFrame) -> pd.DataFrame:
    """With `tpr_p` and `tnr_p`: each slice held against all the others, with Holm's adjustment."""
    on_failures = against_rest(slices["tpr"].to_numpy(), slices["failures_size"].to_numpy())
    on_passes = against_rest(slices["tnr"].to_numpy(), slices["passes_size"].to_numpy())
    if len(slices) == 2:  # Two slices make one comparison, not two.
        tpr_p, tnr_p = holm(np.array([on_failures[0], on_passes[0]]))
    else:
        tpr_p, tnr_p = np.split(holm(np.concatenate([on_failures, on_passes])), 2)
    return slices.assign(tpr_p=tpr_p, tnr_p=tnr_p)


def side_by_side(rows: pd.DataFrame, judges: Sequence[str]) -> pd.DataFrame:
    """Each judge, and its paired difference from the first on the labels that both graded."""
    found = []
    for name in judges:
        other = rows[f"judge:{name}"]
        figures = {"judge": name, **measure(rows.assign(verdict=other))}
        compared = other.notna() & rows["verdict"].notna() & (name != judges[0])
        for rate, truth in {"tpr": False, "tnr": True}.items():
            of_class = compared & (rows["truth"] == truth)
            other_right = (other[of_class] == truth).astype(int)
            first_right = (rows["verdict"][of_class] == truth).astype(int)
            delta, p_value = difference(f"{rate}_delta", other_right - first_right, rows["unit"])
            figures |= delta | {f"{rate}_p": p_value}
        found.append(figures)
    table = pd.DataFrame(found)
    p_values = table[["tpr_p", "tnr_p"]].to_numpy()
    table[["tpr_p", "tnr_p"]] = holm(p_values.ravel()).reshape(p_values.shape)
    return table
