"""Where versions are a grid of two pins, such as models × prompts: how much each matters."""

import numpy as np
import pandas as pd

from promptlab.analysis.scoreboard import Scoreboard
from promptlab.schema import SERVED
from promptlab.stats.exact import significant
from promptlab.stats.intervals import Flags
from promptlab.stats.means import plain_change

_COLUMNS = ["factor", "levels", "best", "worst", "gap", "clear", "share"]


def pin_grid(board: Scoreboard, versions: list[str]) -> pd.DataFrame:
    """Each version's value of the two pins that vary. Empty unless every combination of those has a version."""
    pins = board.sums.pins
    pins = pins[pins["version"].isin(versions) & pins["pin"].ne(SERVED)]
    varying = pins[pins.groupby("pin")["value"].transform("nunique") > 1]
    if varying["pin"].nunique() != 2 or varying.duplicated(["version", "pin"]).any():
        return pd.DataFrame()
    grid = varying.pivot(index="version", columns="pin", values="value").reindex(versions)
    is_full = grid.notna().all(axis=None) and len(grid.drop_duplicates()) == grid.nunique().prod()
    return grid if is_full else pd.DataFrame()


def factor_table(board: Scoreboard, grid: pd.DataFrame, cases: Flags) -> pd.DataFrame:
    """A row for each pin: its best and worst value, averaged over the other pin, and the `gap` between them.

    `clear` is the gap's paired t test, with Bonferroni's allowance for the pairs of values that it was picked from.
    `share` is the pin's part of the variance between the grid's cells. What the two leave is their interaction.
    """
    if grid.empty:
        return pd.DataFrame(columns=_COLUMNS)
    slices = board.whole[cases]
    gains = [board.metric.sign * board.values(version).mean[cases] for version in grid.index]
    cells = pd.DataFrame(np.array(gains), pd.MultiIndex.from_frame(grid)).groupby(level=[0, 1]).mean()
    variance = (cells @ slices.weights).var(ddof=0)
    rows = []
    for factor in grid:
        by_level = cells.groupby(level=factor).mean()
        means = (by_level @ slices.weights).sort_values(ascending=False, kind="stable")
        best, worst = means.index[[0, -1]]
        gap = plain_change((by_level.loc[best] - by_level.loc[worst]).to_numpy(), slices)
        clear = bool(significant(gap.p_value[0] * len(means) * (len(means) - 1) / 2))
        share = means.var(ddof=0) / variance if variance > 1e-20 else np.nan
        rows.append((factor, len(means), best, worst, gap.delta[0], clear, share))
    return pd.DataFrame(rows, columns=_COLUMNS).sort_values("share", ascending=False, ignore_index=True)
