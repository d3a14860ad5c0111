"""Under `--no-text`, all that names a case, a version or a family gets the same disguise, so it still matches."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from promptlab.holdout.versions import Asked
from promptlab.metrics.sums import UNTYPED, Sums
from promptlab.policy import GradeLimits, Limits, Policy
from promptlab.read.disguise import Disguise
from promptlab.read.hidden import FREE_TEXT, hidden, is_free_text, shown_pin
from promptlab.schema import CHECK, grade_name

if TYPE_CHECKING:
    import pandas as pd

_SIDES = ("baseline", "candidate", "rerun")
_NAMING_KEYS = ("protected", "thresholds", "allowed_drop", "error_types", "change")


def with_checks(disguise: Disguise, columns: Collection[str], of_keys: Collection[str]) -> Disguise:
    """With the checks that are named after the keys of a log's expected answers."""
    usual = {grade_name(column) for column in columns if column.startswith(CHECK) and column not in of_keys}
    return replace(disguise, plain_checks=disguise.plain_checks | usual).hiding_checks(map(grade_name, of_keys))


def with_policy(disguise: Disguise, policy: Policy) -> Disguise:
    """With the cases that a policy names, which the log may lack. A check that it names is no data."""
    checks = frozenset([*policy.thresholds.check, *policy.allowed_drop.check, *policy.invariants.checks])
    disguise = replace(disguise, plain_checks=checks)
    patched = [case for patch in policy.change.patches for case in patch.cases]
    return disguise.including("case_id", [*policy.protected, *patched]).including("error_type", policy.error_types)


def with_stored(disguise: Disguise, sums: Sums) -> Disguise:
    """With the names in an accepted release. Any check may be a field's, unless the log or the policy shows it."""
    disguise = disguise.hiding_checks(sums.named("scored:"))
    disguise = disguise.including("error_type", set(sums.failures["error_type"].dropna()) - {UNTYPED})
    for column in ("version", "case_id", "family"):
        if column in sums.cases:
            disguise = disguise.including(column, sums.cases[column].dropna().unique())
    return disguise


def disguised_sums(sums: Sums, disguise: Disguise) -> Sums:
    """Cases keep their ranks, and so their order."""
    pins = _disguised(sums.pins, disguise)
    if len(pins):
        pins["value"] = list(map(shown_pin, pins["pin"], pins["value"]))
    cases, failures, latency = (_disguised(table, disguise) for table in (sums.cases, sums.failures, sums.latency))
    checks = product(("passes", "scored"), sums.named("scored:"))
    cases = cases.rename(columns={f"{what}:{name}": f"{what}:{disguise.name('check', name)}" for what, name in checks})
    return Sums(cases, failures, pins, latency, disguise.account(sums.account))


def _disguised(table: pd.DataFrame, disguise: Disguise) -> pd.DataFrame:
    shown = {column: disguise.series(column, table[column]) for column in FREE_TEXT if column in table}
    of_each_value = {"group": hidden, "least:preference": disguise.preference, "most:preference": disguise.preference}
    for column, hide in of_each_value.items():
        if column in table:
            shown[column] = table[column].map(hide, na_action="ignore").astype("str")
    return table.assign(**shown)


def disguised_policy(policy: Policy, disguise: Disguise | None) -> Policy:
    """The policy as it applies to disguised sums."""
    if disguise is None:
        return policy

    def cases(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(disguise.name("case_id", name) for name in names)

    def target(name: str) -> str:
        """A family or a case."""
        as_family = disguise.name("family", name)
        return hidden(name) if is_free_text("family", name) else disguise.name("case_id", as_family)

    patches = tuple(replace(patch, cases=cases(patch.cases)) for patch in policy.change.patches)
    return replace(
        policy,
        protected=cases(policy.protected),
        thresholds=_disguised_limits(policy.thresholds, disguise),
        allowed_drop=_disguised_limits(policy.allowed_drop, disguise),
        error_types={disguise.name("error_type", name): kind for name, kind in policy.error_types.items()},
        change=replace(policy.change, targets=tuple(map(target, policy.change.targets)), patches=patches),
    )


def real_policy(policy: Policy, shown: Policy, real: Policy) -> Policy:
    """`policy` with real names wherever it was copied from `shown`, which is the `real` one as it was disguised."""
    if policy is shown:
        return real
    copied = [key for key in _NAMING_KEYS if getattr(policy, key) == getattr(shown, key)]
    return replace(policy, **{key: getattr(real, key) for key in copied})


def _disguised_limits(limits: Limits, disguise: Disguise) -> Limits:
    def by_family(values: dict[str, float]) -> dict[str, float]:
        return {disguise.name("family", family): limit for family, limit in values.items()}

    def of_grade(grade: GradeLimits) -> GradeLimits:
        return replace(grade, family=by_family(grade.family))

    scores = {name: of_grade(grade) for name, grade in limits.score.items()}
    return replace(limits, family=by_family(limits.family), score=scores, preference=of_grade(limits.preference))


def disguised_asked(asked: Asked, disguise: Disguise | None) -> Asked:
    if disguise is None:
        return asked
    return replace(asked, **{side: disguise.version(getattr(asked, side)) for side in _SIDES})


def real_asked(asked: Asked, disguise: Disguise) -> Asked:
    """A version may be asked for by the name that it is shown under."""
    named = {side: getattr(asked, side) for side in _SIDES}
    return replace(asked, **{side: name and disguise.real(name) for side, name in named.items()})
