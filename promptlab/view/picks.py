"""Links to the cases of a comparison."""

from collections.abc import Callable, Sequence

import numpy as np

from promptlab.analysis.evidence import Evidence
from promptlab.analysis.pairs import Pair
from promptlab.stats.intervals import Flags, Ints
from promptlab.view.links import Link, Linked, Pick
from promptlab.wording.phrases import MOST_NAMED, named, plural, when
from promptlab.write.checksum import checksum


def table_key(evidence: Evidence) -> str:
    """Tells one comparison's cases from another's."""
    return checksum([evidence.baseline, evidence.candidate, len(evidence.ids), evidence.account.files])[:8]


def link(evidence: Evidence, text: str, label: str, members: Callable[[], Flags], by: str = "") -> str:
    """`text`, leading to the cases that `members` flags."""
    return Linked(Link(text, Pick(label, members, table_key(evidence), [by] if by else [])))


def counted(evidence: Evidence, label: str, members: Flags, noun: str = "") -> str:
    """How many cases are flagged, with their `noun` if one is given, leading to those cases."""
    count = int(members.sum())
    text = plural(count, noun) if noun else f"{count:,}"
    return link(evidence, text, label, lambda: members) if count else text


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
