"""A score's mean or a win rate, as corrected from random labels of this very run."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from promptlab.holdout.admitted import Admitted
from promptlab.judges.correction import Corrected
from promptlab.judges.run_prints import is_same_run, run_prints
from promptlab.judges.saved import SavedMean, SavedMeans
from promptlab.judges.true_means import TOO_FEW
from promptlab.metrics.catalogue import metrics_of
from promptlab.metrics.kinds.preference import EVEN, Preference
from promptlab.metrics.kinds.score import Score
from promptlab.metrics.sides import Side
from promptlab.policy import Policy, Scope
from promptlab.read import sql
from promptlab.read.hidden import hidden
from promptlab.schema import grade_name
from promptlab.stats.intervals import Flags, Ints
from promptlab.stats.powered import Mean, least_reach
from promptlab.stats.samples import Change, Estimate, Observed, Slices
from promptlab.wording.phrases import when

ByFamily = dict[str | None, Mean]
"""By the hidden name of each family, and under None for the whole set."""

_UNKNOWN = Mean(math.nan, math.nan, math.nan, 0, math.nan)
_AGAIN = "Label a random draw of this run, and calibrate again"
_CHANGED = "its cases, outputs or grades are not those that the labels were drawn from"


@dataclass(frozen=True)
class _Labelled(Observed):
    """A version's values, with the corrected means that stand for them."""

    means: ByFamily

    def __getitem__(self, chosen: Flags | Ints) -> "_Labelled":
        return _Labelled(self.count[chosen], self.total[chosen], self.squares[chosen], self.means)


@dataclass(frozen=True, kw_only=True)
class CorrectedMean(Corrected):
    """What a saved calibration gives for one comparison."""

    saved: SavedMeans = field(compare=False)
    before: ByFamily = field(compare=False, default_factory=dict)
    after: ByFamily = field(compare=False, default_factory=dict)
    changes: ByFamily = field(compare=False, default_factory=dict)
    no_change: str = field(compare=False, default="")
    """Why the change is not corrected, though the candidate's mean is."""

    evidence_name = "labels"

    def opposed(self, baseline: Side, candidate: Side) -> tuple[Observed, Observed]:
        before, after = super().opposed(baseline, candidate)
        return (
            _Labelled(before.count, before.total, before.squares, self.before),
            _Labelled(after.count, after.total, after.squares, self.after),
        )

    def estimate(self, observed: Observed, slices: Slices, scope: Scope) -> Estimate:
        ends = self.saved.ends
        rows = []
        for mean in _of_slices(observed.means if isinstance(observed, _Labelled) else {}, slices):
            lower, upper = least_reach(ends[0] if self.better == "lower" else ends[1], mean.size, ends)
            rows.append((mean.value, mean.lower, mean.upper, mean.size, upper if self.better == "lower" else lower))
        return Estimate(*np.array(rows).T)

    def change(self, before: Observed, after: Observed, slices: Slices, scope: Scope) -> Change:
        low, high = self.saved.ends
        reach = (high - low) * (EVEN if self.relative else 1)
        rows = [
            (mean.value, mean.lower, mean.upper, mean.p_value, mean.size, least_reach(0, mean.size, (-reach, reach))[1])
            for mean in _of_slices(self.changes, slices)
        ]
        return Change(*np.array(rows).T)

    def declined(self, family: str | None) -> str:
        if self.problem:
            return ""
        return self.no_change or "too few of its cases have random labels. Label more, in both versions"

    @property
    def title(self) -> str:
        return f"Corrected {'win rate' if self.relative else grade_name(self.column)}"

    def method(self, scope: Scope) -> str:
        return "PPI++ from random labels of each version; the change is from cases labelled in both."


@dataclass(frozen=True)
class CorrectedScore(CorrectedMean, Score):
    pass


@dataclass(frozen=True)
class CorrectedPreference(CorrectedMean, Preference):
    pass


def _of_slices(means: ByFamily, slices: Slices) -> list[Mean]:
    return [means.get(_hidden(name), _UNKNOWN) for name in slices.names]


def _hidden(name: object) -> str | None:
    """The log or the calibration may have been written without text."""
    return None if name is None else hidden(str(name))


def corrected_mean_of(admitted: Admitted, policy: Policy, saved: SavedMeans) -> CorrectedMean:
    """The metric that `saved` corrects."""
    sums = admitted.sums.of(*filter(None, [admitted.baseline, admitted.candidate]))
    raw = next((metric for metric in metrics_of(sums, policy) if metric.column == saved.column), None)
    metric: CorrectedMean = CorrectedPreference(saved.column, saved=saved)
    if isinstance(raw, Score):
        metric = CorrectedScore(raw.column, raw.direction, raw.on, saved=saved)
    elif not isinstance(raw, Preference):
        return replace(metric, problem=f"It corrects {saved.column}, which this log does not have. {_AGAIN}.")
    return _with_figures(metric, admitted.real or admitted, policy)


def _with_figures(metric: CorrectedMean, admitted: Admitted, policy: Policy) -> CorrectedMean:
    """Messages name no version, as the comparison may be without text."""
    saved, baseline, candidate = metric.saved, admitted.baseline, admitted.candidate
    unlike = _unlike(admitted, policy, saved)
    after, declined = _figures(saved, candidate, None)
    if unlike[candidate] or declined:
        reason = unlike[candidate] or declined
        return replace(metric, problem=f"The candidate has no corrected mean: {reason}. {_AGAIN}.")
    if metric.relative and baseline and unlike[baseline] == _CHANGED:
        return replace(metric, problem=f"The baseline has changed: {_CHANGED}. {_AGAIN}.")

    metric = replace(metric, after=after)
    if metric.relative:
        return replace(metric, changes={name: _lead(mean) for name, mean in after.items()})
    if baseline is None:
        return metric
    if unlike[baseline]:
        return replace(metric, no_change=f"for the baseline, {unlike[baseline]}. {_AGAIN}")

    changes, declined = _figures(saved, candidate, baseline)
    backwards, declined_backwards = _figures(saved, baseline, candidate)
    if backwards:
        changes, declined = {name: _reversed(mean) for name, mean in backwards.items()}, declined_backwards
    no_change = when(declined, "too few cases have random labels in both versions. Label the same cases in each")
    before, _ = _figures(saved, baseline, None)
    return replace(metric, before=before, changes=changes, no_change=no_change)


def _unlike(admitted: Admitted, policy: Policy, saved: SavedMeans) -> dict[str, str]:
    """For each side, why its rows are not those that the labels were drawn from; empty if they are."""
    versions = list(filter(None, [admitted.baseline, admitted.candidate]))
    log = replace(admitted.log, disguise=None).derive(f"FROM obs WHERE version IN ({sql.texts(versions)})")
    prints, labelled = run_prints(log, saved.column), {hidden(name): run for name, run in saved.runs.items()}
    counting_outages = []
    if policy.unscored == "fail" and prints:
        ungraded = log.query(f"SELECT DISTINCT version FROM obs WHERE {sql.name(saved.column)} IS NULL")
        counting_outages = ungraded["version"].to_pylist()

    def reason(version: str) -> str:
        if hidden(version) not in labelled:
            return "the labels are of other versions"
        if version not in prints:
            return "its outputs are not in this log, so nothing shows that they are the labelled ones"
        if not is_same_run(prints[version], labelled[hidden(version)]):
            return _CHANGED
        return (
            "the policy fails its unscored attempts, which labels do not cover" if version in counting_outages else ""
        )

    return {version: reason(version) for version in versions}


def _figures(saved: SavedMeans, version: str, baseline: str | None) -> tuple[ByFamily, str]:
    """Those that there are for each family, and why the whole set has none."""

    def is_wanted(row: SavedMean) -> bool:
        return (_hidden(row.version), _hidden(row.baseline)) == (_hidden(version), _hidden(baseline))

    rows = list(filter(is_wanted, saved.figures))
    declined = next((row.declined for row in rows if row.family is None), TOO_FEW)
    return {} if declined else {_hidden(row.family): row.mean for row in rows if row.mean}, declined


def _reversed(change: Mean) -> Mean:
    return replace(change, value=-change.value, lower=-change.upper, upper=-change.lower)


def _lead(rate: Mean) -> Mean:
    """A win rate as its lead over ½, which its saved p-value is not about."""
    return Mean(rate.value - EVEN, rate.lower - EVEN, rate.upper - EVEN, rate.size, math.nan)
