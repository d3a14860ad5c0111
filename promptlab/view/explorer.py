"""What the case explorer is given, in a report and in a notebook alike: plain JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from promptlab.analysis.cases import broke_on_any, furthest_fall, only_moved, watched, worst_change, worst_first
from promptlab.analysis.error_types import failing
from promptlab.analysis.evidence import Evidence
from promptlab.analysis.leads import failed_checks
from promptlab.analysis.pairs import Pair
from promptlab.analysis.reviewed import decisions_on, flips, read_cases
from promptlab.metrics.metric import CHANGES, UNSTABLE
from promptlab.metrics.sums import UNTYPED
from promptlab.read.log import Log
from promptlab.read.review_sheet import COLUMNS, FORMAT
from promptlab.read.reviews import applied_rows
from promptlab.stats.intervals import Floats, Ints
from promptlab.view.blocks import Block, Template
from promptlab.view.case_texts import has_text, texts
from promptlab.view.html import as_json, fragment
from promptlab.view.picks import table_key
from promptlab.view.versions import short_versions
from promptlab.wording.phrases import plural
from promptlab.write.spreadsheet import ESCAPED, FORMULA

SHELL = ("explorer-text.js", "explorer-picks.js", "explorer-list.js", "explorer.js")
"""The scripts that every kind of explorer needs."""
SCRIPTS = (
    "explorer-reviews.js",
    "explorer-review-controls.js",
    "explorer-grades.js",
    "explorer-fields.js",
    "explorer-conversation.js",
    "explorer-case.js",
    "explorer-comparison.js",
)
"""Those that a comparison adds."""
MOST_CASES, EXAMPLES = 20_000, 20
"""A page's cases, and those beyond them that each cell of the heatmap keeps."""
READ_AHEAD = 3


def explorer_block(
    data: Mapping[str, Any],
    scripts: Sequence[str],
    plain: Sequence[Block],
    left_out: str,
    *,
    hint: str = "open the report with scripts on.",
    as_text: Sequence[Block] | None = None,
) -> Template:
    """An explorer in a page. `scripts` are those of its kind, and `left_out` says what did not fit.

    `plain` and `hint` show where no script runs. Text formats show `plain` too, unless they have their own `as_text`.
    """
    context = {
        "data": as_json(data),
        "plain": fragment("", plain) if plain else "",
        "readable": data.get("readable", True),
        "hint": hint,
        "left_out": left_out,
    }
    return Template("explorer.html", context, as_text or plain, [*SHELL, "explorer.css", *scripts, "explorer-page.js"])


def listed(evidence: Evidence, most: int = MOST_CASES) -> Ints:
    """The cases' positions, worst first. Past `most`, a few are kept for each cell of the heatmap."""
    pair, worst = evidence.headline, worst_first(evidence)
    rest = np.delete(np.arange(len(evidence.ids)), worst)
    rest = rest[np.argsort(pair.metric.sign * pair.after.mean[rest], kind="stable")]
    # Every flip is there to be read, so however many cases wobble they must not crowd the fixes out.
    matters = pair.degraded | evidence.protected | broke_on_any(evidence)
    wobbles = ((worst_change(evidence) == UNSTABLE) & ~matters)[worst]
    if len(evidence.ids) <= most:
        wobbles &= furthest_fall(evidence)[worst] <= 0
    # An overturned break is now unchanged, and whoever checks the review still needs its text.
    later = np.concatenate([worst[wobbles], rest])
    reviewed = read_cases(evidence)[later]
    order = np.concatenate([worst[~wobbles], later[reviewed], later[~reviewed]])
    before, after = (state[order] for state in pair.states)
    examples = pd.Series(order).groupby([before, after]).cumcount().to_numpy() < EXAMPLES
    return np.asarray(order[examples | (np.arange(len(order)) < most)])


def leading(evidence: Evidence, order: Ints, start: int) -> list[int]:
    """The places in `order`, from `start`, of the cases that a click on a family or a heatmap cell would open first."""
    kinds = [state[order] for state in evidence.headline.states] + [evidence.family.to_numpy()[order]]
    within = pd.Series(order).groupby(kinds).cumcount().to_numpy()
    places = np.flatnonzero(within < READ_AHEAD)
    return list(places[places >= start].tolist())


def explorer_data(evidence: Evidence, order: Ints, log: Log) -> dict[str, Any]:
    """The cases at the positions `order`, and from `log` the text of as many as fit. Each list points into `order`."""
    headline = evidence.headline
    place = np.full(len(evidence.ids), -1)
    place[order] = range(len(order))

    def sets(members: Mapping[str, Ints]) -> list[tuple[str, list[int]]]:
        found = ((name, place[at][place[at] >= 0].tolist()) for name, at in members.items())
        return [(name, places) for name, places in found if places and list(members) != [UNTYPED]]

    def sets_of(labels: pd.Series) -> list[tuple[str, list[int]]]:
        return sets(labels.groupby(labels).indices)

    marks = headline.metric.estimate_name == "rate"
    counts = []
    for side, observed, scored in zip(evidence.sides, headline.observed, evidence.scored, strict=True):
        passes, graded = observed.tally if marks else (np.zeros_like(scored), scored)
        counts += [passes, graded, side["attempts"]]
    flipped, read = flips(evidence), read_cases(evidence)
    flags = {
        "flip": flipped,
        "reviewed": read,
        "protected": evidence.protected,
        "degraded": headline.degraded,
        "unstable": (headline.change == UNSTABLE) & marks,
        "worse": furthest_fall(evidence) > 0,
        "moved": only_moved(evidence),
    }
    return {
        "kind": "comparison",
        "versions": [evidence.baseline, evidence.candidate],
        "names": short_versions(evidence),
        "table": table_key(evidence),
        "total": len(evidence.ids),
        "positions": order.tolist(),
        "ids": evidence.ids.iloc[order].tolist(),
        "marks": marks,
        "counts": np.column_stack(counts)[order].tolist(),
        "grades": [_grade(pair, order) for pair in watched(evidence)],
        "labels": {
            "change": sets_of(pd.Series(pd.Categorical.from_codes(worst_change(evidence), CHANGES))),
            "family": sets_of(evidence.family) if evidence.families else [],
        },
        "flags": {name: np.flatnonzero(flag[order]).tolist() for name, flag in flags.items()},
        "lists": {
            "before": sets(failing(evidence, evidence.baseline)),
            "after": sets(failing(evidence, evidence.candidate)),
            "checks": sets(failed_checks(evidence)),
        },
        "readable": has_text(evidence.log),
        "texts": texts(evidence, order, log) if has_text(evidence.log) else [],
        "flips": {"total": int(flipped.sum()), "readUnlisted": int((flipped & read & (place < 0)).sum())},
        "reviews": review_data(evidence, _filed(evidence)),
    }


def review_data(evidence: Evidence, rows: Sequence[Mapping[str, str]]) -> dict[str, Any]:
    """Reviews to show and to export, and the outputs of this comparison that have one. Without text, there are none."""
    rows = rows if evidence.log.text else []
    decisions = decisions_on(evidence) if evidence.log.text else []
    columns = list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
    return {
        "rows": rows,
        "matched": [[decision.version, decision.case_id, decision.fingerprint] for decision in decisions],
        "csv": {"columns": columns, "format": FORMAT, "escaped": ESCAPED, "formula": FORMULA},
    }


def _filed(evidence: Evidence) -> list[dict[str, str]]:
    """The reviews that the comparison was made with."""
    rows, account = applied_rows(evidence.log), evidence.account
    if evidence.policy.split or not (account.sealed or account.held_out):
        return rows
    # Neither a log's own column nor a loaded frame says whether a case that it lacks is held out.
    present = set(evidence.sums.cases["case_id"].unique())
    return [row for row in rows if row["case_id"] in present]


def _grade(pair: Pair, order: Ints) -> dict[str, Any]:
    """One metric and, but for verdicts, each case's values."""
    metric = pair.metric
    grade: dict[str, Any] = {"column": metric.column, "title": metric.title, "relative": metric.relative}
    if metric.estimate_name != "rate":
        # Many cases share a value, so each distinct one is written once.
        values, index = np.unique(np.concatenate([side.mean[order] for side in pair.observed]), return_inverse=True)
        texts_of, shown = np.unique([metric.show(value) for value in values], return_inverse=True)
        before, after = np.split(shown[index], 2)
        grade |= {"values": texts_of.tolist(), "before": before.tolist(), "after": after.tolist()}
        grade |= {
            "falls": _thousandths(pair.fall[order]) if metric.better else [],
            "changes": pair.change[order].tolist(),
        }
    return grade


def _thousandths(shares: Floats) -> list[int]:
    """Rounded away from 0, so that the smallest fall is still one."""
    shares = np.nan_to_num(shares)
    return list((np.sign(shares) * np.ceil(np.abs(shares) * 1000)).astype(int).tolist())


def cut_for_room(data: Mapping[str, Any]) -> list[str]:
    """Sentences on the cases and the text that did not fit in a page."""
    total, shown, read = data["total"], len(data["ids"]), len(data["texts"])
    notes = []
    if shown < total:
        notes.append(f"This page lists {shown:,} of the {total:,} cases.")
    if data["readable"] and read < total:
        notes.append(
            f"It holds the text of the first {plural(read, 'case')} and leaves out that of {total - read:,}, "
            "to stay small."
        )
    return notes


def left_out(evidence: Evidence, data: Mapping[str, Any]) -> str:
    """What a comparison's page does not hold, in words."""
    notes = cut_for_room(data)
    if notes:
        notes.append("In a notebook, lab.explore opens any case.")
    withheld = evidence.account.reviews_on_file - len(data["reviews"]["rows"])
    if not evidence.log.text:
        notes.append("Inputs, outputs and reasons were left out on request.")
    elif withheld > 0:
        notes.append(
            f"An export from this page lacks {plural(withheld, 'review')} of cases that it does not show. "
            "Keep it beside the earlier reviews, and not in their place."
        )
    return " ".join(notes)
