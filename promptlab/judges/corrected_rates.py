"""The pass rate that a calibrated judge's verdicts imply."""

from dataclasses import dataclass, field, replace

import numpy as np

from promptlab.analysis.pins import pin_table
from promptlab.errors import advice
from promptlab.holdout.admitted import Admitted
from promptlab.judges.binary import why_unusable
from promptlab.judges.correction import Corrected
from promptlab.judges.saved import SavedCounts
from promptlab.metrics.kinds.pass_rate import PassRate
from promptlab.policy import Policy, Scope
from promptlab.read import sql
from promptlab.read.disguise import Disguise
from promptlab.read.hidden import hidden
from promptlab.schema import BEFORE
from promptlab.stats.intervals import Floats
from promptlab.stats.misclassification import DECLINED, Accuracy, corrected_change, corrected_rate
from promptlab.stats.samples import Change, Estimate, Observed, Slices
from promptlab.wording.phrases import listing

MISFIT = "no true rate would give its raw one under this judge. Label outputs of this run and calibrate again"


@dataclass(frozen=True, kw_only=True)
class CorrectedRate(Corrected, PassRate):
    """The judge's error rates correct any run that it graded."""

    saved: SavedCounts = field(compare=False)

    evidence_name = "cases or labels"

    def estimate(self, observed: Observed, slices: Slices, scope: Scope) -> Estimate:
        rows = []
        for judge, (mean, square, size) in zip(self._judges(slices), _moments(observed.mean, slices), strict=True):
            found = perfect = DECLINED
            if judge:
                # A version that never fails is judged to pass as often as the judge accepts a pass.
                accepted = judge.rates[1]
                found = corrected_rate(mean, square, size, judge)
                perfect = corrected_rate(accepted, accepted, size, judge)
            rows.append((*found, size, perfect[1]))
        return Estimate(*np.array(rows).T)

    def change(self, before: Observed, after: Observed, slices: Slices, scope: Scope) -> Change:
        raw, rows = super().change(before, after, slices, scope), []
        for judge, moments in zip(self._judges(slices), _moments(after.mean - before.mean, slices), strict=True):
            found = unchanged = DECLINED
            if judge:
                found, unchanged = corrected_change(*moments, judge), corrected_change(0, 0, moments[2], judge)
            rows.append((*found, -unchanged[1]))
        delta, lower, upper, margin = np.array(rows).T
        return Change(delta, lower, upper, raw.p_value, slices.units * 1.0, margin)

    def _judges(self, slices: Slices) -> list[Accuracy | None]:
        return [self._judge(name) for name in slices.names]

    def _judge(self, family: object) -> Accuracy | None:
        """The counts that correct a family, or with None the whole set, if they are usable."""
        own = family is not None and self.saved.families
        # Either name may have been hidden as text.
        by_family = {hidden(name): counts for name, counts in self.saved.families.items()}
        judge = by_family.get(hidden(str(family))) if own else self.saved.counts
        return judge if judge and judge.usable and not self.problem else None

    def declined(self, family: str | None) -> str:
        if self.problem:
            return ""
        if self._judge(family):
            return MISFIT
        return "the judge needs a usable calibration for this family. Label more of it"

    @property
    def title(self) -> str:
        return "Corrected for the judge"

    def method(self, scope: Scope) -> str:
        return "Rogan and Gladen's rate with Lang and Reiczigel's interval; the change has Fieller's interval."


def corrected_rate_of(admitted: Admitted, policy: Policy, saved: SavedCounts) -> CorrectedRate:
    """The pass rate, as `saved` corrects it."""
    problem = _mismatch(admitted, policy, saved) or why_unusable(saved.counts, saved.uneven)
    return CorrectedRate("passed", saved=saved, problem=problem)


def _moments(values: Floats, slices: Slices) -> list[tuple[float, float, float]]:
    """Each slice's mean, mean square and number of units."""
    units = slices.by_unit(values)
    return list(zip(slices.mean(units), slices.mean(units**2), slices.units, strict=True))


def _mismatch(admitted: Admitted, policy: Policy, saved: SavedCounts) -> str | None:
    """Why the comparison's verdicts are not those of the judge that was measured."""

    def named(pins: list[str], otherwise: str) -> str:
        if not pins:
            return "a judge with no pin"
        return f"judge {listing(pins)}" if admitted.log.text else otherwise

    pins = pin_table(admitted.sums, admitted.baseline, admitted.candidate).query("pin == 'judge'")
    disguise = admitted.log.disguise or Disguise()
    measured = [saved.pin] if saved.pin else []
    for side, version in ("candidate", admitted.candidate), ("baseline", admitted.baseline):
        used = [disguise.real(value).strip() for values in pins[side] for value in values]
        # The log or the calibration may have been written without text.
        if version is not None and list(map(hidden, used)) != list(map(hidden, measured)):
            return (
                f"It measured {named(measured, 'one judge')}, and {version} was graded by {named(used, 'another')}. "
                + advice("Calibrate the judge in use, with --pin the same as the log's pin_judge.")
            )
    if saved.pass_at not in (None, policy.pass_at):
        return f"It holds for scores that pass at {saved.pass_at}. Set pass_at to that, or calibrate again."
    if not admitted.sums.has_verdicts:
        return "It corrects verdicts, and no attempt in this log passes or fails. Set pass_at."
    if _overturned(admitted):
        return "Reviews have overturned verdicts, which it would correct twice. Use the reviews or the calibration."
    return None


def _overturned(admitted: Admitted) -> bool:
    log = replace(admitted.log, disguise=None)
    if "reviews" not in log.tables and BEFORE not in log.columns:
        # A frame that has lost that column no longer says what its reviews changed.
        return log.known.reviews is not None
    disguise = admitted.log.disguise or Disguise()
    versions = sql.texts(disguise.real(name) for name in (admitted.baseline, admitted.candidate) if name)
    flipped = f"version IN ({versions}) AND {BEFORE} = if(passed, 'fail', 'pass')"
    return bool(log.query(f"SELECT 1 FROM obs WHERE {flipped} LIMIT 1").num_rows)
