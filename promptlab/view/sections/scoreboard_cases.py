"""Every case of a ranking or a history, with what each version made of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from promptlab.analysis.scoreboard import Scoreboard
from promptlab.metrics.sides import NO_FAMILY, protected_ids
from promptlab.stats import flips
from promptlab.stats.intervals import Flags, Floats, Ints
from promptlab.view.blocks import MOST_ROWS, Block, Grid
from promptlab.view.case_texts import TEXTS, attempt_cells, case_texts
from promptlab.view.explorer import MOST_CASES, cut_for_room, explorer_block
from promptlab.view.picks import table_key
from promptlab.view.section import Section
from promptlab.wording.names import short_names

MOST_CELLS = 600_000
"""Cases times versions in one page."""
PLAIN_VERSIONS = 6


def scoreboard_cases(board: Scoreboard, compared: Sequence[str], beside: Sequence[str] = ()) -> Section:
    """The case explorer. The cases on which the `compared` versions differ most come first.

    The versions `beside` them are shown too, and have no say in which cases all pass, all fail or differ.
    """
    versions = [*compared, *beside]
    values = np.array([board.alone[version].after.mean for version in versions])
    spread = np.nan_to_num(pd.DataFrame(values[: len(compared)]).std(ddof=0).to_numpy())
    order = np.argsort(-spread.round(12), kind="stable")[: min(MOST_CASES, MOST_CELLS // len(versions))]
    data = _data(board, versions, values, order, _flags(board, compared, values))
    plain: list[Block] = [_plain(data, int((spread > 1e-12).sum()))]
    return Section("Cases", [explorer_block(data, ["explorer-scoreboard.js"], plain, " ".join(cut_for_room(data)))])


def _data(
    board: Scoreboard, versions: Sequence[str], values: Floats, order: Ints, flags: dict[str, Flags]
) -> dict[str, Any]:
    """What the explorer's script is given. Each list points into `order`."""
    family = board.family.iloc[order].reset_index(drop=True)
    families = {} if family.eq(NO_FAMILY).all() else family.groupby(family).indices
    results, cells = _results(board, versions, order)
    summaries, summary = _summaries(board, values[:, order])
    readable = board.log is not None and not set(TEXTS).isdisjoint(board.log.columns)
    return {
        "kind": "scoreboard",
        "table": table_key(board),
        "versions": list(versions),
        "names": list(short_names(versions, 36).values()),
        "marks": board.metric.states == flips.STATES,
        "total": len(board.ids),
        "positions": order.tolist(),
        "ids": board.ids.iloc[order].tolist(),
        "labels": {"family": [(name, places.tolist()) for name, places in families.items()]},
        "flags": {name: np.flatnonzero(flag[order]).tolist() for name, flag in flags.items()},
        "results": results,
        "cells": cells,
        "summaries": summaries,
        "summary": summary,
        "readable": readable,
        "texts": _texts(board, versions, order) if readable else [],
    }


def _flags(board: Scoreboard, compared: Sequence[str], values: Floats) -> dict[str, Flags]:
    """The explorer's chips. `values` has a row for each version on show, the `compared` ones first."""
    own = values[: len(compared)]
    found: dict[str, Any] = {
        "protected": np.asarray(board.ids.isin(protected_ids(board.sums, board.policy))),
        "versions differ": np.fmax.reduce(own) - np.fmin.reduce(own) > 1e-12,
    }
    if board.metric.states == flips.STATES:
        found |= {"all pass": board.in_state(compared, flips.PASS), "all fail": board.in_state(compared, flips.FAIL)}
    return found | {"some lack it": np.asarray(np.isnan(values).any(axis=0))}


def _results(board: Scoreboard, versions: Sequence[str], order: Ints) -> tuple[list[dict[str, str]], list[list[int]]]:
    """The distinct results, and for each version the index of its result on each case."""
    verdicts = board.metric.states == flips.STATES
    pairs = [board.alone[version] for version in versions]
    keys = np.concatenate([np.column_stack([p.after.total, p.after.count, p.states[1]])[order] for p in pairs])
    distinct, index = np.unique(keys, axis=0, return_inverse=True)
    results: dict[tuple[str, str], int] = {}
    places = []
    for total, count, state in distinct:
        if not count:
            result = "no result", "unscored"
        elif verdicts:
            tone = flips.STATES[int(state)]
            result = f"{total:,.0f} of {count:,.0f}" if count > 1 else tone, tone
        else:
            result = board.metric.show(total / count), ""
        places.append(results.setdefault(result, len(results)))
    cells = np.array(places, int)[index.ravel()].reshape(len(versions), -1)
    return [{"text": text, "tone": tone} for text, tone in results], cells.tolist()


def _summaries(board: Scoreboard, values: Floats) -> tuple[list[str], list[int]]:
    """For a row that has no room for every version: the distinct means over the versions, and each case's index."""
    means, index = np.unique(pd.DataFrame(values).mean().to_numpy(), return_inverse=True)
    texts, text_of = np.unique([f"mean {board.metric.show(mean)}" for mean in means], return_inverse=True)
    return texts.tolist(), text_of[index].tolist()


def _texts(board: Scoreboard, versions: Sequence[str], order: Ints) -> list[list[dict[str, Any]]]:
    assert board.log is not None
    attempts = np.sum([board.sides[version]["attempts"] for version in versions], axis=0)[order]
    cells = attempt_cells(board.log, [], verdicts=board.metric.kind == "verdict")
    return case_texts(board.log, versions, board.ids.iloc[order], attempts, cells)


def _plain(data: dict[str, Any], differing: int) -> Grid | str:
    """For print, and where no script runs: the first versions' results on the cases that differ most."""
    if not differing:
        return "The versions have the same result on every case."
    ids = data["ids"][: min(differing, MOST_ROWS)]
    names, columns = short_names(ids, 56), data["cells"][:PLAIN_VERSIONS]
    rows = [
        [names[case], *(data["results"][column[place]]["text"] for column in columns)] for place, case in enumerate(ids)
    ]
    return Grid(["Case", *(f">{name}" for name in data["names"][:PLAIN_VERSIONS])], rows, differing - len(ids))
