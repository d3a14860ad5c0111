"""A baseline against a candidate, as a user sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from promptlab.analysis import behaviour, error_types, measures, outputs, plan, price, results
from promptlab.analysis.cases import case_table
from promptlab.analysis.classes import CLASS_COLUMNS, CONFUSION_COLUMNS, Classes, find_classes
from promptlab.analysis.evidence import Evidence
from promptlab.analysis.fields import FIELD_COLUMNS, Fields, find_fields
from promptlab.analysis.frozen import Result, attribute
from promptlab.analysis.pairs import Pair
from promptlab.errors import unknown, wrong_object
from promptlab.holdout.versions import Asked
from promptlab.metrics.kinds.preference import Preference
from promptlab.metrics.metric import BROKE, CHANGES, FIXED, Noise
from promptlab.metrics.sides import positions
from promptlab.policy import Policy

_COUNTED = ("fixed", "broke", "unstable", "unchanged", "unscored", "added")


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """What changed from one version to another. Each table is a plain DataFrame, and yours to edit.

    `cases`, `counts`, `transitions`, `overall` and `families` are about the headline `metric`. `results` has them all.
    """

    _evidence: Evidence
    _again: Callable[[Asked, Policy], Comparison]

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.counts.items())
        return f"<Comparison of {self.candidate!r} with {self.baseline!r}: {counts}>"

    @property
    def baseline(self) -> str | None:
        """None for a candidate alone."""
        return self._evidence.baseline

    @property
    def candidate(self) -> str:
        return self._evidence.candidate

    @property
    def metric(self) -> str:
        """The headline's name."""
        return self._evidence.headline.metric.name

    @attribute
    def policy(self) -> Policy:
        return self._evidence.policy

    @property
    def notes(self) -> list[str]:
        """What had to be interpreted or was left out, a sentence each."""
        return list(self._evidence.account.notes)

    @attribute
    def results(self) -> pd.DataFrame:
        """A row for each metric and slice. `slice` is a family, or null for the whole set."""
        tables = {metric: self._evidence.table(pair) for metric, pair in self._evidence.pairs.items()}
        return results.long_frame(tables, self.baseline, self.candidate)

    @attribute
    def cases(self) -> pd.DataFrame:
        """A row for each case: its `change`, each side's value, state and commonest error type, and its scores.

        `unconfirmed` marks a flip on under three attempts, `degraded` a real drop too small to be a break,
        and `needs_repeats` a case that left stable pass without being either.
        """
        return case_table(self._evidence)

    @attribute
    def counts(self) -> dict[str, int]:
        """fixed + broke + unstable + unchanged = paired; `unscored` and `added` cases did not pair."""
        pair = self._evidence.headline
        found = np.bincount(pair.change, minlength=len(CHANGES))
        return {"paired": int(pair.both.sum())} | {name: int(found[CHANGES.index(name)]) for name in _COUNTED}

    @property
    def broke(self) -> list[str]:
        return self._evidence.ids_where(self._evidence.headline.change == BROKE)

    @property
    def fixed(self) -> list[str]:
        return self._evidence.ids_where(self._evidence.headline.change == FIXED)

    @attribute
    def transitions(self) -> pd.DataFrame:
        """Paired cases by state: the baseline's in rows, the candidate's in columns."""
        return self._evidence.headline.transitions()

    @attribute
    def overall(self) -> pd.Series:
        """The row of `families` for the whole set."""
        return self._named(self._evidence.headline).iloc[:1].assign(family="overall").iloc[0]

    @attribute
    def families(self) -> pd.DataFrame:
        """Estimates, bounds in both scopes, the paired change and its tests. Empty if no case has a family."""
        return self._named(self._evidence.headline).iloc[1:].reset_index(drop=True)

    @attribute
    def checks(self) -> pd.DataFrame:
        """As `overall`, with a row for each check."""
        rows = [self._named(pair).iloc[:1].assign(family=pair.metric.name) for pair in self._evidence.of_kind("check")]
        return self._stacked(rows, "rate").rename(columns={"family": "check"})

    @attribute
    def scores(self) -> pd.DataFrame:
        """As `overall`, with a row for each score: its name, which way is `better`, its scale and its means."""
        rows = []
        for pair in self._evidence.of_kind("score"):
            low, high = pair.metric.scale or (np.nan, np.nan)
            about = {"score": pair.metric.name, "better": pair.metric.better, "low": low, "high": high}
            rows.append(pd.DataFrame([about]).join(self._named(pair).iloc[:1]))
        table = self._stacked(rows, "mean").drop(columns="family")
        return table if rows else pd.DataFrame(columns=["score", "better", "low", "high", *table])

    @attribute
    def preferences(self) -> pd.Series | None:
        """wins, losses and ties, and the candidate's `win_rate` with its bounds and p-value. None without any."""
        pair = self._evidence.on("preference")
        if pair is None or not isinstance(pair.metric, Preference):
            return None
        row = self._evidence.overall(pair)
        rate = {"win_rate": row["candidate_estimate"], "lower": row["candidate_lower"], "upper": row["candidate_upper"]}
        tests = row[["p_value", "p_adjusted", "direction", "cases"]].to_dict()
        return pd.Series(pair.metric.outcomes(pair.candidate) | rate | tests, name="preferences")

    @attribute
    def noise(self) -> Noise:
        return self._evidence.headline.noise(self._evidence.rerun)

    @attribute
    def detectable(self) -> float | None:
        """The smallest true change that this comparison would find 80% of the time."""
        return plan.detectable(self._evidence, self._evidence.headline)

    @attribute
    def error_types(self) -> pd.DataFrame:
        """Failures by type on the paired cases, or on all of a lone candidate's."""
        return error_types.totals(self._evidence)

    @attribute
    def error_moves(self) -> pd.DataFrame:
        """How many cases moved from each type of failure to each other."""
        return error_types.moves(self._evidence)

    @attribute
    def tools(self) -> pd.DataFrame:
        """A row for each tool: each side's calls per attempt, their paired change, and its calls, errors and cases."""
        return behaviour.tables(self._evidence).tools

    @attribute
    def pins(self) -> pd.DataFrame:
        return self._evidence.pins

    @attribute
    def measures(self) -> pd.DataFrame:
        """Cost, tokens, retries, score and latency, before and after."""
        return measures.measure_table(self._evidence)

    @attribute
    def price(self) -> price.Price | None:
        """None unless the policy gives some error type a cost."""
        return price.price(self._evidence)

    @attribute
    def outputs(self) -> outputs.Outputs | None:
        """How far the versions' outputs agree; None unless both have some."""
        if self.baseline is None:
            return None
        return outputs.compare_outputs(self._evidence.log, self.baseline, self.candidate)

    @attribute
    def classes(self) -> pd.DataFrame:
        """Each class's precision, recall and F1 in both versions. Empty unless the answers are labels.

        The mean of `candidate_f1` is the candidate's macro-F1, and `delta` is the change in F1.
        """
        return self._classes.table if self._classes else pd.DataFrame(columns=CLASS_COLUMNS)

    @attribute
    def confusions(self) -> pd.DataFrame:
        """The cases of each version that got one `output` where another was `expected`. What grew most is first."""
        return self._classes.confusions if self._classes else pd.DataFrame(columns=CONFUSION_COLUMNS)

    @attribute
    def fields(self) -> pd.DataFrame:
        """For each field of the expected objects and each version: cases right, wrong, missing, extra, unparseable."""
        return self._fields.table if self._fields else pd.DataFrame(columns=FIELD_COLUMNS)

    @cached_property
    def _classes(self) -> Classes | None:
        return find_classes(self._evidence)

    @cached_property
    def _fields(self) -> Fields | None:
        return find_fields(self._evidence)

    @attribute
    def changed_outputs(self) -> pd.DataFrame:
        """The rows of `cases` where the versions have no output in common."""
        found = self.outputs
        if not found:
            return self.cases.iloc[:0]
        changed = found.cases["case_id"][found.cases["agreement"] == 0]
        return self.cases[positions(self._evidence.ids, changed) >= 0]

    @attribute
    def consistency(self) -> dict[str, float]:
        """For each version, the chance that two cases of one group get the same verdict."""
        return outputs.verdict_consistency(self._evidence)

    @attribute
    def paired_attempts(self) -> dict[str, int] | None:
        """Attempts that improved, regressed or stayed the same; None unless the versions share seeds."""
        if self.baseline is None:
            return None
        shared_seeds = self._evidence.policy.shared_seeds
        return outputs.paired_attempts(self._evidence.log, self.baseline, self.candidate, shared_seeds)

    def attempts(self, cases: str | int | Iterable[str | int] | pd.DataFrame) -> pd.DataFrame:
        """Both versions' observations of some cases, text included.

        `cases` is an id, several, or a table with a `case_id` column, such as some rows of `cases`.
        """
        ids = _case_ids(cases)
        lacking = ids[positions(ids, self._evidence.ids) < 0]
        if len(lacking):
            raise unknown("case", lacking.iloc[0], self._evidence.ids, "The comparison")
        versions = [version for version in (self.baseline, self.candidate) if version is not None]
        rows = self._evidence.log.frame(versions, ids)
        return rows.sort_values(["case_id", "version", "repeat"], ignore_index=True)

    def _named(self, pair: Pair) -> pd.DataFrame:
        return results.named(self._evidence.table(pair), pair.metric, "family")

    def _stacked(self, rows: list[pd.DataFrame], estimate_name: str) -> pd.DataFrame:
        """With no rows, still a table that has the columns."""
        empty = self._evidence.table(self._evidence.primary).iloc[:0].rename(columns={"slice": "family"})
        empty.columns = empty.columns.str.replace("_estimate", f"_{estimate_name}")
        return pd.concat(rows, ignore_index=True) if rows else empty


def _case_ids(cases: object) -> pd.Series:
    """Ids are text, and one that is all digits may be given as a number."""
    if isinstance(cases, pd.DataFrame):
        cases = cases.get("case_id", [cases])
    ids = list(cases) if isinstance(cases, Iterable) and not isinstance(cases, str) else [cases]
    for case in ids:
        if not isinstance(case, str | int | np.integer):
            raise wrong_object("attempts", "a case's id, several, or a table with a case_id column", case)
    return pd.Series(map(str, ids), dtype="str")


def evidence_of(diff: Comparison) -> Evidence:
    """What rules and views read. It holds only rows that the door let out."""
    return diff._evidence


def classes_of(diff: Comparison) -> Classes | None:
    return diff._classes


def fields_of(diff: Comparison) -> Fields | None:
    return diff._fields


def compare_again(diff: Comparison, asked: Asked, policy: Policy) -> Comparison:
    """Other versions of the same log, or the same ones under another policy. It goes through the door again."""
    return diff._again(asked, policy)
