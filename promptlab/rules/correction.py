"""Rules about a calibrated judge. Limits on a corrected grade are those of any other metric."""

import math
from dataclasses import replace

from promptlab.analysis.evidence import Evidence
from promptlab.judges.corrected_means import CorrectedMean
from promptlab.judges.corrected_rates import MISFIT, CorrectedRate
from promptlab.judges.correction import Corrected
from promptlab.rules import limits
from promptlab.rules.finding import Finding, Findings, Level, subject
from promptlab.wording.phrases import listing


def calibrated(evidence: Evidence) -> Findings:
    metric = evidence.corrected
    if not isinstance(metric, Corrected):
        return
    name = f"The calibration in {evidence.policy.calibration}"
    if metric.problem:
        yield Finding("calibration_unusable", "inconclusive", f"{name} cannot be applied. {metric.problem}")
        return
    if metric.saved.basis == "dev":
        message = f"{name} is from labels that the judge had been scored on before, so it may flatter it."
        yield Finding("calibration_reused", "warn", message)
    if isinstance(metric, CorrectedRate):
        yield from _of_a_rate(evidence, metric)
    elif isinstance(metric, CorrectedMean):
        yield from _of_a_mean(evidence, metric)


def _of_a_mean(evidence: Evidence, metric: CorrectedMean) -> Findings:
    """A judge's bias can differ by version, so the corrected change can have another sign than the recorded one."""
    recorded = evidence.on(metric.column)
    if recorded is None or metric not in evidence.pairs:
        return
    name = subject(recorded.metric, None)
    if metric.no_change:
        level: Level = "inconclusive" if "version" in metric.saved.uneven else "warn"
        yield Finding("calibration_unpaired", level, f"{name} has no corrected change: {metric.no_change}.")
        return
    raw, row = evidence.overall(recorded), evidence.overall(evidence.pairs[metric])
    if not metric.better or not (row["delta_lower"] > 0 or row["delta_upper"] < 0):
        return
    found = (
        f"corrected for the judge it moved {metric.show_move(row['delta'])} "
        f"({metric.show_change_span(row['delta_lower'], row['delta_upper'])}), "
        f"where the judge has {metric.show_move(raw['delta'])}"
    )
    if metric.sign * row["delta"] < 0:
        yield Finding("corrected_worse", "block", f"{name} is worse by people's labels: {found}.")
    elif raw["direction"] == "worse":
        message = f"{name} is better by people's labels: {found}. The judge has the sign wrong, so improve it."
        yield Finding("calibration_wrong_sign", "warn", message)


def _of_a_rate(evidence: Evidence, metric: CorrectedRate) -> Findings:
    saved = metric.saved
    if not saved.pin:
        message = "Neither the log nor the calibration has a judge's pin, so nothing shows that it is the same judge."
        yield Finding("calibration_unpinned", "warn", message)
    if saved.uneven:
        message = f"The judge errs differently by {listing(saved.uneven)}, so the whole set's correction"
        yield Finding("calibration_uneven", "warn", f"{message} holds only if the labels had this run's mix.")
    if saved.on_trust:
        yield from _lifted_on_trust(evidence)
    row = evidence.overall(evidence.pairs[metric])
    if evidence.policy.thresholds.overall is None and row["cases"] and math.isnan(row["candidate_estimate"]):
        yield Finding("calibration_misfit", "warn", f"The whole set has no corrected rate: {MISFIT}.")


def _lifted_on_trust(evidence: Evidence) -> Findings:
    """Another run's labels would make the judge look wrong about each output that has since gone bad."""

    def missed(under: Evidence) -> list[Finding]:
        return [*limits.thresholds(under), *limits.allowed_drops(under)]

    as_judged = missed(replace(evidence, corrected=None))
    if as_judged and not missed(evidence):
        message = (
            f"{as_judged[0].message} Only the correction meets it, and its labels may be of another run. "
            "Add the output that was labelled to each, and calibrate again."
        )
        yield Finding("calibration_on_trust", "inconclusive", message)
