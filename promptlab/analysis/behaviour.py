"""How two versions behaved: their turns, tool calls and tool errors. None of this changes a verdict."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from promptlab.analysis.conduct import Counted
from promptlab.analysis.evidence import Evidence
from promptlab.schema import SIDES
from promptlab.stats import means
from promptlab.stats.exact import deal, holm, sign_flip, significant
from promptlab.stats.intervals import Flags, Ints

MEASURES = ("turns", "calls", "errors")
_CHANGE = [*SIDES, "delta", "delta_lower", "delta_upper", "p_value"]
_USE = [*(f"{side}_{what}" for what in ("calls", "errors", "cases") for side in SIDES), "started", "stopped"]


@dataclass(frozen=True)
class Tables:
    """Each row has both sides' means of the cases' means per attempt, on the `compared` cases, and their change.

    `p_adjusted` is Holm's over the rows of both tables. `direction` is "more" or "fewer" where the change is clear.
    """

    measures: pd.DataFrame
    """A row for each of `MEASURES`."""
    tools: pd.DataFrame
    """A row for each tool's calls, clear changes first, with the totals of its use."""


def paired(evidence: Evidence) -> Flags:
    """The cases that have a transcript in both versions."""
    before, after = evidence.conduct
    return before.seen & after.seen


def compared(evidence: Evidence) -> Flags:
    """The paired cases or, if there are none, all that have a transcript."""
    before, after = evidence.conduct
    both = paired(evidence)
    return both if both.any() else before.seen | after.seen


def tables(evidence: Evidence) -> Tables:
    before, after = evidence.conduct
    cases = compared(evidence)
    used = {tool: _use(evidence, tool, cases) for tool in sorted(before.tools | after.tools)}
    used = {tool: use for tool, use in used.items() if any(value > 0 for value in use.values())}
    counted: list[Counted] = [*((what, None) for what in MEASURES), *(("calls", tool) for tool in used)]
    table = pd.DataFrame([_change(evidence, one, cases) for one in counted], columns=_CHANGE, dtype=float)
    table["p_adjusted"] = holm(table["p_value"].to_numpy())
    clear = significant(table["p_adjusted"])
    table["direction"] = np.select([clear & (table["delta"] > 0), clear & (table["delta"] < 0)], ["more", "fewer"], "")

    measures = table.iloc[: len(MEASURES)].assign(measure=MEASURES)
    tools = table.iloc[len(MEASURES) :].reset_index(drop=True).join(pd.DataFrame(list(used.values()), columns=_USE))
    tools.insert(0, "tool", pd.array(list(used), "str"))
    sizes = [tools[list(SIDES)].sum(axis=1), tools["delta"].abs().fillna(0), tools["direction"] != ""]
    return Tables(measures, tools.iloc[np.lexsort([-size.to_numpy(float) for size in sizes])].reset_index(drop=True))


def switched(evidence: Evidence, tool: str) -> dict[str, Flags]:
    """The paired cases that call a tool in some attempt of one version, and in none of the other."""
    before, after = (side.total(("calls", tool)) > 0 for side in evidence.conduct)
    both = paired(evidence)
    return {"started": both & after & ~before, "stopped": both & before & ~after}


def tool_leads(evidence: Evidence, broke: Flags) -> pd.DataFrame:
    """The tools that the cases which `broke` started or stopped calling, clearly more often than the others.

    A row has the tool, the change, the flags of the `broken` cases and the `others` that made it, and how many of
    each there are in all. The test is Fisher's, one-sided, adjusted over every change that two or more cases made.
    Only one case of each group is tested.
    """
    rows = []
    if broke.sum() > 1:
        before, after = evidence.conduct
        both = paired(evidence)
        broken, others = int((both & broke).sum()), int((both & ~broke).sum())
        tested = _one_of_each_group(evidence, both, broke)
        sizes = int((~broke[tested]).sum()), int(broke[tested].sum())
        for tool in sorted(before.tools | after.tools):
            for change, cases in switched(evidence, tool).items():
                if cases[tested].sum() > 1:
                    p = deal(int(cases[tested].sum()), *sizes)[(cases & broke)[tested].sum() :].sum()
                    rows.append((tool, change, cases & broke, cases & ~broke, broken, others, p))
    table = pd.DataFrame(rows, columns=["tool", "change", "broken", "others", "all_broken", "all_others", "p_value"])
    table["p_adjusted"] = holm(table["p_value"].to_numpy(float))
    return table[significant(table["p_adjusted"])].sort_values("p_value", kind="stable", ignore_index=True)


def _one_of_each_group(evidence: Evidence, cases: Flags, broke: Flags) -> Ints:
    """The position of each group's first broken case or else its first, which is chosen with no regard to its tools."""
    broken_first = np.concatenate([np.flatnonzero(cases & broke), np.flatnonzero(cases & ~broke)])
    _, firsts = np.unique(evidence.whole.unit[broken_first], return_index=True)
    return broken_first[firsts]


def _change(evidence: Evidence, counted: Counted, cases: Flags) -> dict[str, float]:
    """The paired t interval. Its test is too eager on a few small counts, so the exact sign-flip test must agree."""
    values = [side.mean(counted) for side in evidence.conduct]
    row = {}
    for side, own in zip(SIDES, values, strict=True):
        known = cases & ~np.isnan(own)
        if known.any():
            row[side] = means.plain_mean(own[known], evidence.whole[known]).estimate[0]
    differences = (values[1] - values[0]).round(12)
    both = ~np.isnan(differences)
    if both.any():
        slices = evidence.whole[both]
        change = means.plain_change(differences[both], slices)
        row |= {name: getattr(change, name)[0] for name in ("delta", "delta_lower", "delta_upper")}
        row["p_value"] = np.maximum(change.p_value[0], sign_flip(slices.by_unit(differences[both]).round(12)))
    return row


def _use(evidence: Evidence, tool: str, cases: Flags) -> dict[str, float]:
    """Counts on `cases`. Those of a version with no transcripts are unknown, and not zero."""
    use: dict[str, float] = {}
    for side, conduct in zip(SIDES, evidence.conduct, strict=True):
        if conduct.seen.any():
            calls, errors = (conduct.total((what, tool))[cases] for what in ("calls", "errors"))
            use |= {f"{side}_calls": calls.sum(), f"{side}_errors": errors.sum(), f"{side}_cases": (calls > 0).sum()}
    if paired(evidence).any():
        use |= {change: flags.sum() for change, flags in switched(evidence, tool).items()}
    return use
