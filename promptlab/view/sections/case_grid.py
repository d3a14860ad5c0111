"""The cases that a reviewer should read, as a plain table."""

import math

from promptlab.analysis.cases import furthest_fall, only_moved, watched, worst_change, worst_first
from promptlab.analysis.evidence import Evidence
from promptlab.analysis.pairs import Pair
from promptlab.metrics.metric import BROKE, CHANGES, UNSTABLE
from promptlab.view.blocks import Cell, Grid
from promptlab.view.table_cells import TONES
from promptlab.wording.names import short_names
from promptlab.wording.phrases import when

MOST_MARKS, MOST_SCORES, LONGEST_ID = 10, 6, 56


def case_grid(evidence: Evidence, most: int) -> Grid | None:
    order = worst_first(evidence)
    if not len(order):
        return None
    cases, headline = order[:most].tolist(), evidence.headline
    names = short_names(evidence.ids[cases], LONGEST_ID)
    columns: dict[str, list[str | Cell]] = {
        "Case": [Cell(names[evidence.ids[case]], aside=when(evidence.protected[case], "protected")) for case in cases]
    }
    if evidence.families:
        columns["Family"] = evidence.family[cases].tolist()
    if evidence.baseline is not None or headline.both.any():
        change, fall, moved = worst_change(evidence), furthest_fall(evidence), only_moved(evidence)
        columns["Change"] = [
            Cell("moved") if moved[case] else _change(headline, case, change[case], fall[case]) for case in cases
        ]
    if headline.metric.estimate_name == "rate":
        if evidence.baseline is not None:
            columns["Baseline"] = [_marks(headline, 0, case) for case in cases]
        columns["Candidate"] = [_marks(headline, 1, case) for case in cases]
    scores = [pair for pair in watched(evidence) if pair.metric.estimate_name != "rate"]
    telling = sorted(scores, key=lambda pair: -(pair.change[cases] == BROKE).sum())[:MOST_SCORES]
    columns |= {f">{pair.metric.title}": [_values(pair, case) for case in cases] for pair in scores if pair in telling}
    return Grid(list(columns), list(zip(*columns.values(), strict=True)), len(order) - len(cases))


def _change(headline: Pair, case: int, change: int, fall: float) -> Cell:
    word = "degraded" if headline.degraded[case] and change != BROKE else CHANGES[change]
    if change == UNSTABLE and (headline.metric.estimate_name != "rate" or headline.change[case] != UNSTABLE):
        word = "worse" if fall > 0 else "better"
    return Cell(word, TONES.get(CHANGES[change], ""))


def _marks(pair: Pair, side: int, case: int) -> Cell:
    """A case's attempts: ● passed, ✕ failed, ○ unscored."""
    passes, scored = int(pair.observed[side].total[case]), int(pair.observed[side].count[case])
    attempts = int((pair.baseline, pair.candidate)[side]["attempts"][case])
    if not 0 < attempts <= MOST_MARKS:
        return Cell(f"{passes:,} of {scored:,}" if attempts else "missing")
    return Cell("●" * passes + "✕" * (scored - passes) + "○" * (attempts - scored), "marks")


def _values(pair: Pair, case: int) -> Cell:
    metric, before, after = pair.metric, pair.before.mean[case], pair.after.mean[case]
    alone = metric.relative or math.isnan(before)
    text = metric.show(after) if alone else f"{metric.show(before)} → {metric.show(after)}"
    return Cell(text, TONES.get(CHANGES[pair.change[case]], "") if pair.both[case] and metric.better else "")
