"""A verdict's first line: what to do, what happened, and at what cost."""

from promptlab.analysis.comparison import evidence_of
from promptlab.analysis.drops import LARGE_DROP, directed, lopsided_drops, notable_drops
from promptlab.analysis.evidence import Evidence
from promptlab.analysis.pairs import Pair, largest_drop
from promptlab.rules.drops import waived
from promptlab.rules.verdict import Verdict
from promptlab.view.versions import short_versions
from promptlab.wording.numbers import times
from promptlab.wording.phrases import and_listing, when

WORTH_SAYING = 0.1
"""The least relative change in cost or latency that the line mentions."""
_SPENT = {"cost": "cost", "latency_ms": "latency"}


def answer(verdict: Verdict) -> str:
    evidence = evidence_of(verdict.comparison)
    happened = _happened(evidence)
    sentences = [_to_do(evidence, verdict)]
    if verdict.turned:
        sentences.append(str(verdict.turned))
    if happened:
        sentences.append(f"{happened}{_at_what_cost(evidence)}.")
    return " ".join(sentences)


def _leading(evidence: Evidence) -> list[Pair]:
    """The pass rate or, with none, every grade: which score comes first must not matter."""
    pairs = [evidence.verdicts] if evidence.verdicts else directed(evidence)
    return [pair for pair in pairs if pair.both.any()]


def _to_do(evidence: Evidence, verdict: Verdict) -> str:
    baseline, candidate = short_versions(evidence)
    ship = "ship, judged with no baseline" if evidence.baseline is None else f"replace {baseline}"
    if verdict.verdict == "block":
        return f"{candidate} should not {ship}."
    if verdict.verdict == "inconclusive":
        return f"The evidence cannot say whether {candidate} can {ship}."
    paired = _leading(evidence)
    reach = {pair: largest_drop(pair.metric, evidence.overall(pair)) for pair in paired}
    widest = max(paired, key=lambda pair: reach[pair] / pair.metric.width, default=None)
    if widest and reach[widest] >= LARGE_DROP * widest.metric.width:
        drop = widest.metric.show_size(reach[widest]) + when(len(paired) > 1, f" in {widest.metric.name}")
        allowed = when(waived(evidence, widest), ", which the policy allows")
        return f"No rule stops {candidate}, but these cases cannot rule out a drop of {drop}{allowed}."
    return f"{candidate} can {ship}{when(verdict.verdict == 'warn', ', once someone has read the warnings')}."


def _happened(evidence: Evidence) -> str:
    """The pass rate's move and any other grade's clear one; with several scores, what each did."""
    leading = _leading(evidence)
    if not leading:
        return ""
    fallen = list(notable_drops(evidence, directed(evidence)))
    fallen += [pair for pair in directed(evidence) if lopsided_drops(evidence, pair)["slice"].isna().any()]
    by_word: dict[str, list[Pair]] = {"better": [], "worse": [], "probably worse": []}
    for pair in evidence.judged:
        word = evidence.overall(pair)["direction"] or when(pair in fallen, "probably worse")
        if word in by_word:
            by_word[word].append(pair)
    if len(leading) > 1:
        known = when(any(pair.metric.better is None for pair in evidence.judged), " of known direction")
        return f"It is {_on_each(by_word)}" if any(by_word.values()) else f"No score{known} clearly changed"

    [headline] = leading
    word = next((word for word, pairs in by_word.items() if headline in pairs), "")
    row, metric = evidence.overall(headline), headline.metric
    figure = f"it wins {metric.show(row['candidate_estimate'])}" if metric.relative else metric.show_move(row["delta"])
    figure += when(evidence.corrected and evidence.corrected.column == metric.column != "passed", " as judged")
    line = f"Overall it is {word} ({figure})" if word else f"Overall there is no clear change ({figure})"
    others = {word: [pair for pair in pairs if pair is not headline] for word, pairs in by_word.items()}
    return f"{line}, and it is {_on_each(others)}" if any(others.values()) else line


def _on_each(by_word: dict[str, list[Pair]]) -> str:
    """Such as "better on coherence, but worse on consistency and fluency"."""

    def name(pair: Pair) -> str:
        return when(pair.metric.name == pair.metric.kind, "the ") + pair.metric.name

    parts = [f"{word} on {and_listing(dict.fromkeys(map(name, pairs)))}" for word, pairs in by_word.items() if pairs]
    return f"{parts[0]}, but {' and '.join(parts[1:])}" if by_word["better"] and parts[1:] else " and ".join(parts)


def _at_what_cost(evidence: Evidence) -> str:
    parts = []
    for column, noun in _SPENT.items():
        pair = evidence.on(column)
        ratio = evidence.clear_ratio(pair) if pair else None
        if ratio is not None and abs(ratio - 1) >= WORTH_SAYING:
            parts.append(f"{times(ratio)} {noun}")
    return when(parts, f", at {' and '.join(parts)}")
