"""A comparison's rates, means and changes, corrected for a calibrated judge."""

from dataclasses import asdict

import pandas as pd

from promptlab.analysis.comparison import Comparison, evidence_of
from promptlab.analysis.evidence import Evidence
from promptlab.judges.corrected_means import CorrectedMean
from promptlab.judges.corrected_rates import CorrectedRate
from promptlab.judges.correction import Corrected
from promptlab.metrics.metric import Metric
from promptlab.rules.limits import against_thresholds
from promptlab.view.blocks import Cell, Columns, Grid, Row
from promptlab.view.order import EVERYTHING
from promptlab.view.section import Section
from promptlab.view.table_cells import change_cell, estimate_cell
from promptlab.wording.phrases import plural, when

_NAMES = {
    "slice": "family",
    "cases": "cases",
    "raw_rate": "raw_rate",
    "raw_delta": "raw_delta",
    "candidate_estimate": "rate",
    "candidate_lower": "rate_lower",
    "candidate_upper": "rate_upper",
    "delta": "delta",
    "delta_lower": "delta_lower",
    "delta_upper": "delta_upper",
    "p_value": "p_value",
}


def corrected(diff: Comparison) -> Section:
    """Raw and corrected figures against the thresholds, if the policy names a calibration."""
    evidence = evidence_of(diff)
    metric = evidence.corrected
    if not isinstance(metric, Corrected) or metric not in evidence.pairs:
        return Section()
    table, paired = _table(evidence, metric), evidence.pairs[metric].both.any() and not metric.relative
    columns: Columns = {
        "Family": lambda row: EVERYTHING if pd.isna(row["family"]) else row["family"],
        ">As judged": lambda row: metric.show(row["raw_rate"]),
        ">Corrected": lambda row: estimate_cell(metric, row["rate"], row["rate_lower"], row["rate_upper"]),
        ">Threshold": (lambda row: _threshold(metric, row)) if table["threshold"].notna().any() else None,
        ">Change as judged": (lambda row: metric.show_change(row["raw_delta"])) if paired else None,
        ">Corrected change": (lambda row: change_cell(metric, row)) if paired else None,
    }
    words = _source(evidence, metric)
    if metric.problem:
        words += f"Nothing is corrected. {metric.problem}"
    else:
        end = "upper" if metric.better == "lower" else "lower"
        words += (
            f"The corrected intervals carry that uncertainty, and a threshold is met when the {end} end reaches it."
        )
        by_family = metric.saved.families if isinstance(metric, CorrectedRate) else len(table) > 1
        words += when(by_family, " Each family is corrected by its own labels.")
        figure = metric.estimate_name.replace("_", " ")
        words += when(table["rate"].isna().any(), f" A dash is a {figure} that the labels cannot correct.")
    return Section(metric.title, [words, Grid.of(table, columns)])


def _source(evidence: Evidence, metric: Corrected) -> str:
    """What the correction rests on."""
    start = f"By {evidence.policy.calibration}, "
    if isinstance(metric, CorrectedMean):
        mean = metric.after.get(None)
        return f"{start}people rated a random sample of the candidate, worth {mean.size:,.0f} cases. " if mean else ""
    assert isinstance(metric, CorrectedRate)
    judge = metric.saved.counts
    return (
        f"{start}the judge catches {judge.failures_caught:,} of {plural(judge.failures, 'failure')} and accepts "
        f"{judge.passes_accepted:,} of {plural(judge.passes, 'pass', 'passes')}. "
    )


def corrected_json(evidence: Evidence) -> dict[str, object] | None:
    metric = evidence.corrected
    if not isinstance(metric, Corrected) or metric not in evidence.pairs:
        return None
    overall, *families = _table(evidence, metric).to_dict("records")
    about = {"calibration": evidence.policy.calibration, "problem": metric.problem}
    about |= asdict(metric.saved.counts) if isinstance(metric, CorrectedRate) else {"metric": metric.column}
    return about | {"overall": overall, "families": families}


def _table(evidence: Evidence, metric: Metric) -> pd.DataFrame:
    """The whole set, then the families: first those that do not meet their threshold."""
    raw = evidence.table(evidence.on(metric.column) or evidence.primary)
    table = evidence.table(evidence.pairs[metric]).assign(raw_rate=raw["candidate_estimate"], raw_delta=raw["delta"])
    thresholds, met = against_thresholds(metric, table, evidence.policy.thresholds.by_column.get(metric.column, {}))
    table = table[list(_NAMES)].rename(columns=_NAMES)
    table = table.assign(threshold=pd.Series(thresholds, dtype=object), met=pd.Series(met, dtype=object))
    return table.loc[sorted(table.index, key=lambda row: (row > 0, met[row] is not False))]


def _threshold(metric: Metric, row: Row) -> Cell | str:
    if row["threshold"] is None:
        return ""
    limit = metric.show_limit(row["threshold"])
    if pd.isna(row["rate"]):
        return Cell(f"unknown {limit}", "warn")
    return Cell(f"met {limit}", "good") if row["met"] else Cell(f"not met {limit}", "bad")
