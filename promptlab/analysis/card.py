"""The change-control card: did the change do what it was made for, and only that?"""

from dataclasses import dataclass

import pandas as pd

from promptlab.analysis.comparison import Comparison


@dataclass(frozen=True)
class Card:
    """Case ids, by whether they are among the policy's `targets`."""

    fixed_inside: list[str]
    broke_inside: list[str]
    fixed_outside: list[str]
    broke_outside: list[str]
    patches: pd.DataFrame
    """patch, cases, failing: the ids that it was written for, and those that are not stable passes now."""


def card(diff: Comparison) -> Card:
    cases, change = diff.cases, diff.policy.change
    inside = cases["case_id"].isin(change.targets) | cases["family"].isin(change.targets)
    moved = [diff.ids((cases["change"] == kind) & where) for where in (inside, ~inside) for kind in ("fixed", "broke")]
    passing = set(diff.ids(cases["candidate_state"] == "pass")) if change.patches else set()
    patches = [(p.name, list(p.cases), [case for case in p.cases if case not in passing]) for p in change.patches]
    return Card(moved[0], moved[1], moved[2], moved[3], pd.DataFrame(patches, columns=["patch", "cases", "failing"]))
