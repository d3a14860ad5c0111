"""The change itself: what it claims, what it costs, what it answers and what was pinned."""

import difflib
from collections.abc import Mapping
from typing import Any

from promptlab.analysis.card import card as card_of
from promptlab.analysis.comparison import Comparison
from promptlab.errors import listing, plural, shorten
from promptlab.figures import UNKNOWN, amount, percent, points, span
from promptlab.release.ledger import fingerprint
from promptlab.view import plot
from promptlab.view.blocks import Block, Cell, Code, Facts, Figure, Grid, Section

MEASURE_NAMES = {
    "latency_ms": "Latency, mean (ms)",
    "latency_median": "Latency, median (ms)",
    "latency_p95": "Latency, 95th percentile (ms)",
}
MOST_DIFF_LINES = 200


def card(diff: Comparison) -> Section:
    """The change-control card, held against what happened."""
    change = diff.policy.change
    facts = {"Claim": change.claim, "Owner": change.owner, "Rollback": change.rollback}
    facts |= {"May vary": listing(change.varies or ()), "Targets": listing(change.targets)}
    if not (change.targets or change.patches) or diff.about.applied.get("held_out"):
        return Section("Change card", [Facts(facts.items())])
    result = card_of(diff)

    def moved(fixed: list[str], broke: list[str]) -> str:
        return f"{len(fixed):,} fixed, {len(broke):,} broke" + (f" ({listing(broke, 5)})" if broke else "")

    if change.targets and diff.counts["paired"]:
        facts["In the target"] = moved(result.fixed_inside, result.broke_inside)
        facts["Outside it"] = moved(result.fixed_outside, result.broke_outside)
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
    """Cost, tokens, retries, score and latency, and the net saving once failures are priced."""
    budgets: Mapping[Any, Any] = diff.policy.budgets
    table, both = diff.measures, diff.baseline is not None

    def change(row: Mapping[str, Any]) -> Cell:
        known = row["delta_lower"] == row["delta_lower"] and row["delta_lower"] != row["delta_upper"]
        return Cell(
            amount(row["delta"], True),
            aside=f"{amount(row['delta_lower'], True)} to {amount(row['delta_upper'], True)}" * known,
        )

    def budget(row: Mapping[str, Any]) -> str:
        if not (limit := budgets.get(row["measure"])):
            return ""
        limits = [amount(limit.max)] * (limit.max is not None)
        return ", ".join(limits + [f"+{100 * (limit.max_increase or 0):g}%"] * (limit.max_increase is not None))

    grid = Grid.of(
        table,
        {
            "Per attempt": lambda row: MEASURE_NAMES.get(row["measure"], row["measure"].replace("_", " ").capitalize()),
            ">Baseline": (lambda row: amount(row["baseline"])) if both else None,
            ">Candidate": lambda row: amount(row["candidate"]),
            ">Change": change if both else None,
            ">Relative": (lambda r: f"{points(r['increase'])}%" if abs(r["increase"]) < 1e6 else UNKNOWN)
            if both
            else None,
            ">Budget": budget if budgets else None,
        },
    )
    blocks: list[Block] = [grid if len(table) else None]
    if saving := diff.price:
        interval = f" (95% interval of the saving: {amount(saving.lower)} to {amount(saving.upper)})"
        facts = {
            "Per 1,000 requests": f"{'Saves' if saving.net >= 0 else 'Loses'} {amount(abs(saving.net))}"
            + interval * (saving.lower < saving.upper),
            "Saved on calls": None if saving.calls is None else amount(saving.calls),
            "Saved on failures": None if saving.calls is None else amount(saving.failures),
            "Break-even": saving.break_even
            and f"It pays if one {saving.break_even[0]} failure costs under {amount(saving.break_even[1])}.",
            "Not priced": listing(saving.unpriced),
        }
        blocks.append(Facts(facts.items()))
    return Section("Measures" if set(table["measure"]) == {"score"} and not saving else "Price", blocks)


def outputs(diff: Comparison) -> Section:
    """How far the versions' answers agree, whatever their verdicts."""
    if not (found := diff.outputs):
        return Section()
    quiet = diff.changed_outputs.query("change == 'unchanged'")["case_id"].tolist()
    consistent = ", ".join(f"{percent(value)} in {version}" for version, value in found.consistency.items())
    facts = {
        "Same output": f"{percent(found.agreement)} of the time (95% interval {span(found.lower, found.upper)}).",
        "Changed unnoticed": quiet
        and f"{plural(len(quiet), 'case')} got another output and the same verdict: {listing(quiet, 5)}.",
        "Related cases": consistent and f"Two cases of a group get the same output {consistent}.",
    }
    blocks: list[Block] = [Facts((label, str(fact)) for label, fact in facts.items() if fact)]
    if len(found.mix) > 1:
        columns = {
            "Label": lambda row: row["label"],
            ">Baseline": lambda row: percent(row["baseline"]),
            ">Candidate": lambda row: percent(row["candidate"]),
            ">Shift, points": lambda row: points(round(row["delta"], 9)),
        }
        blocks += [
            Figure(lambda: plot.outputs(diff), "Cases by their output before and after."),
            Grid.of(found.mix, columns),
        ]
    return Section("Outputs", blocks)


def pins(diff: Comparison) -> Section:
    """What was held still, with a diff of any long pin that was not."""

    def value(pin: str, values: tuple[str, ...]) -> Cell:
        if not values:
            return Cell("not recorded", "muted")
        if (pin == "prompt" or _long(values)) and not diff.log.text:
            return Cell(f"fingerprint {fingerprint(values, 8)}", "muted")
        return Cell(shorten(values[0], 60), aside=f"and {len(values) - 1:,} more" * (len(values) > 1))

    both = diff.baseline is not None
    blocks: list[Block] = [
        Grid.of(
            diff.pins,
            {
                "Pin": lambda row: row["pin"],
                "Baseline": (lambda row: value(row["pin"], row["baseline"])) if both else None,
                "Candidate": lambda row: value(row["pin"], row["candidate"]),
                "Status": (
                    lambda row: (
                        Cell("differs", "warn")
                        if row["differs"]
                        else Cell("same" if row["baseline"] == row["candidate"] else "unknown", "muted")
                    )
                )
                if both
                else None,
            },
        )
    ]
    for pin, old, new, differs in diff.pins.itertuples(index=False):
        if differs and diff.log.text and len(old) == len(new) == 1 and _long(old + new):
            lines = list(difflib.unified_diff(old[0].splitlines(), new[0].splitlines(), lineterm="", n=2))[3:]
            shown = ["⋯" if line.startswith("@@") else line[:2000] for line in lines[:MOST_DIFF_LINES]]
            blocks += [f"The {pin} changed:", Code("\n".join(shown + ["⋯"] * (len(lines) > len(shown))), diff=True)]
    return Section("Pins", blocks if len(diff.pins) else [])


def _long(values: tuple[str, ...]) -> bool:
    return any(len(value) > 60 or "\n" in value for value in values)
