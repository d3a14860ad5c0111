"""How far several people agree: the ceiling for a judge."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from promptlab.judges.kind import Kind


def agreement_between(rows: pd.DataFrame, humans: Sequence[str], kind: Kind) -> pd.DataFrame:
    """Each two label columns' agreement, and the judge's with either. Most shared rows first."""
    found = []
    for names in combinations(humans, 2):
        shared = rows[[*(f"human:{name}" for name in names), "verdict"]].dropna()
        if shared.empty:
            continue
        first, second, verdict = (shared[column] for column in shared)
        with_each_other = float(kind.agree(first, second).mean())
        with_judge = float(pd.concat([kind.agree(first, verdict), kind.agree(second, verdict)]).mean())
        judge_kappa = (kind.kappa(first, verdict) + kind.kappa(second, verdict)) / 2
        found.append((*names, len(shared), with_each_other, kind.kappa(first, second), with_judge, judge_kappa))
    columns = ["first", "second", "labels", "agreement", "kappa", "judge_agreement", "judge_kappa"]
    table = pd.DataFrame(found, columns=columns)
    return table.sort_values("labels", ascending=False, kind="stable", ignore_index=True)
