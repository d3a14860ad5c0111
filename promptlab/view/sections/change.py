"""The change itself: what it claims, what it costs and what it answers."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from promptlab.analysis.card import card as card_of
from promptlab.analysis.comparison import Comparison, classes_of, evidence_of
from promptlab.analysis.measures import QUANTILES
from promptlab.analysis.outputs import is_free_text
from promptlab.policy import Budget
from promptlab.view import plot
from promptlab.view.blocks import Block, Cell, Columns, Facts, Figure, Grid, Row
from promptlab.view.picks import with_case_links
from promptlab.view.section import Section
from promptlab.wording.numbers import UNKNOWN, amount, percent, points, span
from promptlab.wording.phrases import listing, plural, when

MEASURE_NAMES = {
    "latency_ms": "Latency, mean (ms)",
    "latency_median": "Latency, median (ms)",
    "latency_p95": "Latency, 95th percentile (ms)",
}


def card(diff: Comparison) -> Section:
    """The change-control card, held against what happened."""
    change = diff.policy.change
    facts = {"Claim": change.claim, "Owner": change.owner, "Rollback": change.rollback}
    facts |= {"May vary": listing(change.varies or ()), "Targets": listing(change.targets)}
    if not (change.targets or change.patches) or evidence_of(diff).account.held_out:
        return Section("Change card", [Facts(facts.items())])
    result = card_of(evidence_of(diff))

    def moved(place: str, fixed: list[str], broke: list[str]) -> str:
        sentence = f"{len(fixed):,} fixed, {len(broke):,} broke" + when(broke, f": {listing(broke, 5)}")
        return with_case_links(evidence_of(diff), sentence, f"Broke {place} the target", broke)

    if change.targets and diff.counts["paired"]:
        facts["In the target"] = moved("in", result.fixed_inside, result.broke_inside)
        facts["Outside it"] = moved("outside", result.fixed_outside, result.broke_outside)
    patches = Grid.of(
        result.patches,
        {
            "Patch": lambda row: row["patch"],
            "Written for": lambda row: listing(row["cases"], 5),
            "Now": lambda row: (
                Cell(f"not passing: {listing(row['failing'], 5)}", "bad")
                if row["failing"]
                else Cell("all pass", "good")
            ),
        },
    )
    return Section("Change card", [Facts(facts.items()), patches if change.patches else None])


def price(diff: Comparison) -> Section:
    """Cost, tokens, retries and latency, and the net saving once failures are priced."""
    table, saving = diff.measures, diff.price
    table = table[table["measure"] != "score"]
    blocks: list[Block] = [_measures(diff, table) if len(table) else None]
    if saving:
        net = f"{amount(saving.net, signed=True)} per 1,000 requests{when(saving.net < 0, ', a loss')}"
        interval = f" (95% interval {amount(saving.lower, signed=True)} to {amount(saving.upper, signed=True)})"
        facts = {"Net saving": net + when(saving.lower < saving.upper, interval)}
        if saving.calls is not None:
            facts |= {
                "From calls": amount(saving.calls, signed=True),
                "From failures": amount(saving.failures, signed=True),
            }
        if saving.break_even:
            kind, cost = saving.break_even
            facts["Break-even"] = f"It pays if one {kind} failure costs under {amount(cost)}."
        blocks.append(Facts([*facts.items(), ("Not priced", listing(saving.unpriced))]))
    return Section("Price" if saving or table["measure"].eq("cost").any() else "Measures", blocks)


def _measures(diff: Comparison, table: pd.DataFrame) -> Grid:
    budgets: Mapping[Any, Budget] = diff.policy.budgets
    evidence = evidence_of(diff)
    paired = [pair for pair in evidence.of_kind("measure") if pair.both.any()]
    shared = {pair.metric.column: evidence.paired_estimates(pair) for pair in paired}

    def figures(row: Row) -> tuple[float, float]:
        """The baseline's and the candidate's, on the cases that the change is on."""
        if row["measure"] in QUANTILES:  # Three figures are all that is kept of an attempt's latency.
            return float(f"{row['baseline']:.3g}"), float(f"{row['candidate']:.3g}")
        return shared.get(row["measure"], (row["baseline"], row["candidate"]))

    def change(row: Row) -> Cell:
        lower, upper = (amount(row[bound], signed=True) for bound in ("delta_lower", "delta_upper"))
        interval = when(lower != upper, f"{lower} to {upper}")
        before, after = figures(row)
        delta = after - before if row["measure"] in QUANTILES else row["delta"]
        return Cell(amount(delta, signed=True), aside=interval)

    def budget(row: Row) -> str:
        limit = budgets.get(row["measure"], Budget())
        limits = [] if limit.max is None else [amount(limit.max)]
        return ", ".join(limits if limit.max_increase is None else [*limits, f"+{100 * limit.max_increase:g}%"])

    columns: Columns = {
        "Per attempt": lambda row: MEASURE_NAMES.get(row["measure"], row["measure"].replace("_", " ").capitalize()),
        ">Baseline": lambda row: amount(figures(row)[0]),
        ">Candidate": lambda row: amount(figures(row)[1]),
        ">Change": change,
        ">Relative": lambda row: f"{points(row['increase'])}%" if math.isfinite(row["increase"]) else UNKNOWN,
        ">Budget": budget if budgets else None,
    }
    grid = Grid.of(table, columns)
    return grid.without("Baseline", "Change", "Relative") if diff.baseline is None else grid


def answers(diff: Comparison) -> Section:
    """How far outputs agree, unless they are free text. Classes and fields take the label mix's place."""
    found, evidence = diff.outputs, evidence_of(diff)
    if not found or (is_free_text(found) and "nothing" not in evidence.account.decided_by):
        return Section()
    quiet = diff.changed_outputs.query("change == 'unchanged'")["case_id"].tolist() if evidence.verdicts else []
    changed = f"{plural(len(quiet), 'case')} got another output and the same verdict: {listing(quiet, 5)}."
    consistent = ", ".join(f"{percent(value)} in {version}" for version, value in found.consistency.items())
    facts = {
        "Same output": f"{percent(found.agreement)} of the time (95% interval {span(found.lower, found.upper)}).",
        "Quiet changes": when(quiet, with_case_links(evidence, changed, "Quiet changes", quiet)),
        "Related cases": when(consistent, f"Two cases of a group get the same output {consistent}."),
    }
    blocks: list[Block] = [Facts(facts.items())]
    if len(found.mix) > 1 and not (classes_of(diff) or evidence.account.expects_objects):
        columns = {
            "Label": lambda row: row["label"],
            ">Baseline": lambda row: percent(row["baseline"]),
            ">Candidate": lambda row: percent(row["candidate"]),
            ">Shift, points": lambda row: points(round(row["delta"], 9)),
        }
        blocks += [
            Figure(lambda: plot.outputs(diff), "Cases by their output before and after."),
            "Cases by their output before and after. With repeats, a case is shared out among its outputs.",
            Grid.of(found.mix, columns),
        ]
    return Section("Outputs", blocks)
