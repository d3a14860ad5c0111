"""Rules about what got worse."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from promptlab.analysis import error_types
from promptlab.analysis.cases import valued
from promptlab.analysis.declaring import how_to_declare
from promptlab.analysis.evidence import Evidence
from promptlab.analysis.no_passes import offered_verdicts
from promptlab.analysis.pairs import Pair, largest_drop
from promptlab.analysis.reviewed import rulings_on
from promptlab.errors import advice
from promptlab.metrics.metric import BROKE, Metric
from promptlab.rules.finding import Finding, Findings, subject
from promptlab.stats.flips import CONFIRMING
from promptlab.stats.intervals import Floats
from promptlab.wording.numbers import amount, p_is
from promptlab.wording.phrases import listing, plural, when

FAR = 0.25
"""As a share of a score's scale."""
CORRELATED, FEWEST_TO_CORRELATE = 0.3, 20


def protected(evidence: Evidence) -> Findings:
    dev = evidence.dev
    if not dev.protected.any():
        return
    reported = ~dev.protected
    # A reviewer rules on the whole output, whatever its checks and scores say.
    overturned = [ruling.output for ruling in rulings_on(dev) if ruling.overturned]
    ruled = dev.ids.isin([output.case_id for output in overturned if output.version == dev.candidate])
    for pair in _directed(dev.judged):
        broke = (pair.change == BROKE) & ~reported & (pair is dev.verdicts or ~ruled)
        what = "broke" if pair.metric.kind == "verdict" else f"broke on {_in_sentence(pair.metric)}"
        yield from _protected("protected_broke", dev, pair, broke, what)
        reported = reported | broke
        if pair is dev.verdicts:
            failures = pair.after.count - pair.after.total
            failing = (2 * failures > pair.after.count) & ~reported
            yield from _protected("protected_fails", dev, pair, failing, "failed most attempts")
            reported = reported | failing
            halved = (failures > 0) & (2 * failures == pair.after.count) & ~reported
            ids = dev.ids_where(halved)
            if ids:
                message = f"{plural(len(ids), 'protected case')} failed exactly half of the attempts: {listing(ids)}."
                yield Finding("protected_halved", "inconclusive", f"{message} Run one more attempt of each.", ids)
            ids = dev.ids_where((failures > 0) & ~halved & ~reported)
            if ids:
                message = f"{plural(len(ids), 'protected case')} failed some attempts: {listing(ids)}."
                yield Finding("protected_unstable", "warn", message, ids)


def _protected(rule: str, evidence: Evidence, pair: Pair, chosen: np.ndarray, what: str) -> Findings:
    ids = evidence.ids_where(chosen)
    if ids:
        few = (pair.after.count[chosen] < CONFIRMING).any()
        advice = when(few, " So few attempts can mislead: run three attempts of each to confirm.")
        yield Finding(rule, "block", f"{plural(len(ids), 'protected case')} {what}: {listing(ids)}.{advice}", ids)


def worse(evidence: Evidence) -> Findings:
    """Any grade, overall or in a family, unless it keeps within an allowed drop."""
    for pair in evidence.judged:
        metric, table = pair.metric, evidence.table(pair)
        table = table[table["direction"] == "worse"]
        if table.empty:
            continue
        table = table.assign(whole=table["slice"].isna(), gain=metric.sign * table["delta"])
        broke = broken_by_family(evidence, pair)
        for _, row in table.sort_values(["whole", "gain"], ascending=[False, True], kind="stable").iterrows():
            family = None if row["whole"] else row["slice"]
            drop = allowed_drop(evidence, metric, family)
            if drop is None or largest_drop(metric, row) > drop:
                place = "overall" if family is None else "family"
                rule = f"{place if metric.kind == 'verdict' else metric.kind}_worse"
                message = f"{subject(metric, family)} is worse: {moved(metric, row)}."
                yield Finding(rule, "block", message, broke.get(family, []))


def allowed_drop(evidence: Evidence, metric: Metric, family: str | None) -> float | None:
    """A drop that is allowed to a check or a score is allowed in each of its families, unless one has its own."""
    drops = evidence.policy.allowed_drop.by_column.get(metric.column, {})
    return drops.get(family, None if metric.kind == "verdict" else drops.get(None))


def moved(metric: Metric, row: pd.Series) -> str:
    """A row's change with its interval and p-value. For a grade other than the verdict, its estimates too."""
    p = p_is(row["p_adjusted"])
    if metric.relative:
        interval = metric.show_span(row["candidate_lower"], row["candidate_upper"])
        return f"the candidate {metric.verb} {metric.show(row['candidate_estimate'])} (95% interval {interval}; {p})"
    interval = metric.show_change_span(row["delta_lower"], row["delta_upper"])
    change = f"{metric.show_move(row['delta'])} (95% interval {interval}; {p})"
    if metric.kind == "verdict" or not row["paired"] == row["cases"] == row["baseline_cases"]:
        return change
    return f"{metric.show(row['baseline_estimate'])} → {metric.show(row['candidate_estimate'])}, or {change}"


def broken_by_family(evidence: Evidence, pair: Pair) -> dict[str | None, list[str]]:
    """The broken cases of each family, and under None those of the whole set."""
    broke = pair.change == BROKE
    found: dict[str | None, list[str]] = {None: evidence.ids_where(broke)}
    for family, case in zip(evidence.family[broke].tolist(), found[None], strict=True):
        found.setdefault(family, []).append(case)
    return found


def severity(evidence: Evidence) -> Findings:
    listed = evidence.policy.error_types
    if not listed or evidence.baseline is None:
        return
    for row in error_types.totals(evidence).query("delta > 0").to_dict("records"):
        name = row["error_type"]
        if row["silent"] or name not in listed:
            rise = f"rose from {amount(row['baseline'])} to {amount(row['candidate'])} cases"
            ids = evidence.ids_where(error_types.rose(evidence, name))
            if row["silent"]:
                yield Finding("silent_failures", "block", f"Silent {name} failures {rise}: {listing(ids)}.", ids)
            else:
                message = f"Failures of type {name} {rise}, and the policy does not list it. Add it to [error_types]."
                yield Finding("unlisted_error_type", "inconclusive", message, ids)


def against_noise(evidence: Evidence, pair: Pair) -> str:
    """The breaks beside the noise floor, as the start of a sentence."""
    noise, broke = pair.noise(evidence.rerun), f"{plural(int((pair.change == BROKE).sum()), 'case')} broke"
    too_few = f"{broke}, on too few attempts to tell any one break from noise"
    if noise.floor is None:
        return too_few
    if noise.measured:
        return f"{broke}, against {noise.floor:,.0f} in a rerun of the baseline"
    floor = round(noise.floor, 2 if noise.floor < 1 else 1)
    expected = f"about {amount(floor)}" if floor else "almost none"
    # The estimate is of the cases with enough attempts, so only their breaks can be held against it.
    breaks = pair.change == BROKE
    confirmed, others = int((breaks & pair.confirmed).sum()), int((breaks & ~pair.confirmed).sum())
    if not others or pair.metric.relative:
        return f"{broke}, where noise alone would break {expected}"
    if not confirmed:
        return too_few
    return f"{broke}, {others:,} on too few attempts to judge and {confirmed:,} where noise would break {expected}"


def flips(evidence: Evidence) -> Findings:
    pair = evidence.verdicts
    if pair and pair.noise(evidence.rerun).beyond:
        ids = evidence.ids_where(pair.change == BROKE)
        named = when(len(ids) <= 20, f": {listing(ids, 5)}")
        yield Finding("broke", "warn", f"{against_noise(evidence, pair)}{named}.", ids)
    ids = evidence.ids_where(pair.degraded) if pair else []
    if ids:
        message = f"{plural(len(ids), 'case')} degraded, passing less often than chance explains: {listing(ids)}."
        yield Finding("degraded", "warn", message, ids)

    # A score that only breaks where the verdict does says nothing more.
    told = pair.change == BROKE if pair else np.zeros(len(evidence.ids), bool)
    noisy = [other for other in _directed(valued(evidence)) if ((other.change == BROKE) & ~told).any()]
    noisy = [other for other in noisy if other.noise(evidence.rerun).beyond]
    if noisy:
        ids = evidence.ids_where(np.any([other.change == BROKE for other in noisy], axis=0))
        on = _in_sentence(noisy[0].metric)
        if len(noisy) > 1:
            counts = [f"{other.metric.name} {(other.change == BROKE).sum():,}" for other in noisy]
            on = f"one score or more ({listing(counts)})"
        noise = when(evidence.rerun, ", more than in a rerun of the baseline")
        named = when(len(ids) <= 20, f": {listing(ids, 5)}")
        yield Finding("broke", "warn", f"{plural(len(ids), 'case')} broke on {on}{noise}{named}.", ids)


def undirected(evidence: Evidence) -> Findings:
    """A number that may be a grade is compared, and decides nothing until someone says which way is better."""
    unknown = [pair for pair in evidence.judged if pair.metric.better is None]
    clear = [pair for pair in unknown if evidence.table(pair)["direction"].ne("").any()]
    for pair in clear:
        table = evidence.table(pair)
        row = table[table["direction"] != ""].iloc[0]
        place = "" if pd.isna(row["slice"]) else f" in family {row['slice']}"
        message = f"{pair.metric.name} is clearly {row['direction']}{place}: {moved(pair.metric, row)}."
        grade = _gains_with(evidence, pair)
        if grade:
            message += f" On these cases, that goes with a better {grade.name}."
        yield Finding(
            "direction_unknown", "warn" if grade else "inconclusive", f"{message} {_declare(evidence, pair.metric)}"
        )
    far = [pair for pair in unknown if pair not in clear and _moved_far(evidence, pair)]
    for pair in far:
        message = f"{pair.metric.name} moved far: {moved(pair.metric, evidence.overall(pair))}."
        yield Finding("direction_unknown", "inconclusive", f"{message} {_declare(evidence, pair.metric)}")
    if unknown and not (clear or far) and len(unknown) == len(evidence.judged):
        names = listing(pair.metric.name for pair in unknown)
        message = f"The log has no verdict or score. Nothing says that {names} is a grade, and none clearly moved."
        flags = [pair.metric.name for pair in unknown if pair.metric.scale == (0, 1) and pair.metric.step == 1]
        advice = f"{offered_verdicts(flags)} {_declare(evidence, unknown[0].metric)}"
        yield Finding("direction_unknown", "inconclusive", message + advice)


def _gains_with(evidence: Evidence, pair: Pair) -> Metric | None:
    """A grade that, in both versions, is better on the cases where `pair` is further the way that it clearly moved."""
    ways = set(evidence.table(pair)["direction"]) - {""}
    if len(ways) > 1:
        return None
    way = 1 if ways == {"higher"} else -1
    for grade in _directed(evidence.judged):
        both = pair.both & grade.both
        sides = zip(pair.observed, grade.observed, strict=True)
        correlations = [_correlation(own.mean[both], other.mean[both]) for own, other in sides]
        if all(way * grade.metric.sign * correlation >= CORRELATED for correlation in correlations):
            return grade.metric
    return None


def _correlation(one: Floats, other: Floats) -> float:
    """0 where there are too few values to say, or they do not vary."""
    varies = len(one) >= FEWEST_TO_CORRELATE and np.ptp(one) > 0 and np.ptp(other) > 0
    return float(np.corrcoef(one, other)[0, 1]) if varies else 0


def _moved_far(evidence: Evidence, pair: Pair) -> bool:
    """Too few cases or groups can leave even a large move unclear."""
    return bool(abs(evidence.overall(pair)["delta"]) >= FAR * pair.metric.width)


def _declare(evidence: Evidence, metric: Metric) -> str:
    return advice(f"{how_to_declare(metric, evidence.account)}. If it is no grade, give --column {metric.column}=.")


def _directed(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if pair.metric.better]


def _in_sentence(metric: Metric) -> str:
    name = subject(metric, None)
    return name[0].lower() + name[1:]
