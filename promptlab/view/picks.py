"""Links to the cases of a comparison, a ranking or a history."""

from collections.abc import Callable, Sequence

import numpy as np

from promptlab.analysis.evidence import Evidence
from promptlab.analysis.pairs import Pair
from promptlab.analysis.scoreboard import Scoreboard
from promptlab.stats.intervals import Flags, Ints
from promptlab.view.links import Link, Linked, Pick
from promptlab.view.versions import version_names
from promptlab.wording.phrases import MOST_NAMED, named, plural, when
from promptlab.write.checksum import checksum


def table_key(cases: Evidence | Scoreboard) -> str:
    """Tells one explorer's cases from another's."""
    if isinstance(cases, Scoreboard):
        return checksum([sorted(cases.versions), len(cases.ids), cases.sums.account.files])[:8]
    return checksum([cases.baseline, cases.candidate, len(cases.ids), cases.account.files])[:8]


def link(cases: Evidence | Scoreboard, text: str, label: str, members: Callable[[], Flags], *first: str) -> str:
    """`text`, leading to the cases that `members` flags. `first` is a score's column or some versions, as in `Pick`."""
    return Linked(Link(text, Pick(label, members, table_key(cases), first)))


def counted(cases: Evidence | Scoreboard, label: str, members: Flags, *first: str, noun: str = "") -> str:
    """How many cases are flagged, with their `noun` if one is given, leading to those cases."""
    count = int(members.sum())
    text = plural(count, noun) if noun else f"{count:,}"
    return link(cases, text, label, lambda: members, *first) if count else text


def flags_at(evidence: Evidence, positions: Ints) -> Flags:
    flags = np.zeros(len(evidence.ids), bool)
    flags[positions] = True
    return flags


def in_family(evidence: Evidence, family: object) -> Flags:
    """A row of results that is about the whole set has no family."""
    families = evidence.families
    if families is None or not isinstance(family, str):
        return np.ones(len(evidence.ids), bool)
    return np.asarray(families.of_case == families.names.index(family))


def slice_label(what: str, pair: Pair, family: object = None) -> str:
    """Such as "Broke on faithfulness in refunds"."""
    on = when(pair.metric.kind != "verdict", f" on {pair.metric.name}")
    return f"{what}{on}{when(isinstance(family, str), f' in {family}')}"


def transition_label(pair: Pair, before: int, after: int) -> str:
    """For one cell of a metric's heatmap. The chart and its table both go by this."""
    metric = pair.metric
    move = metric.states[after] if metric.relative else f"{metric.states[before]} → {metric.states[after]}"
    return move.capitalize() if metric.kind == "verdict" else f"{metric.title}: {move}"


def with_case_links(evidence: Evidence, sentence: str, label: str, cases: Sequence[str]) -> str:
    """A sentence about `cases`. Each id that it lists leads to that case, and a link at its end to them all."""
    if not cases or (evidence.dev is not evidence and not evidence.ids.isin(cases).any()):
        return sentence
    names = named(cases)
    listed = next((names[:n] for n in range(MOST_NAMED, 0, -1) if f": {', '.join(names[:n])}" in sentence), [])
    parts: list[str | Link] = [sentence]
    if listed:
        start, _, end = sentence.rpartition(f": {', '.join(listed)}")
        links = [part for name, case in zip(listed, cases, strict=False) for part in (", ", Link(name, case))]
        parts = [start, ": ", *links[1:], end]
    if len(listed) < len(cases):
        words = f"Show {plural(len(cases), 'case')}".replace(" ", "\N{NO-BREAK SPACE}")
        every = link(evidence, words, label, lambda: evidence.ids.isin(cases).to_numpy())
        parts += [" ", every]
    return Linked(*parts, plain=sentence)


def scored_label(board: Scoreboard, version: str, family: str | None = None) -> str:
    """For a version's cases. A chart's mark and its table both go by this."""
    return f"Scored for {version_names(board)[version]}{when(family is not None, f' in {family}')}"


def differ_label(board: Scoreboard, first: str, second: str) -> str:
    return f"Where {version_names(board)[first]} and {version_names(board)[second]} differ"
