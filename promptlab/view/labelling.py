"""The explorer in its blind mode. What it is given has no version, case id, verdict, score or reason."""

from typing import Any

import numpy as np

from promptlab.holdout.roster import LABEL_ID
from promptlab.judges.label_task import Task
from promptlab.stats.intervals import student, wilson
from promptlab.view.case_texts import within_budget
from promptlab.view.explorer import explorer_block
from promptlab.view.section import Section
from promptlab.wording.phrases import when
from promptlab.write.checksum import checksum
from promptlab.write.spreadsheet import ESCAPED, FORMULA

GOOD_JUDGE = 0.9
"""The judge's real accuracy would tell of its verdicts, so intervals are given for this one."""
_MOST_LABELS = 20_000


def labelling_data(task: Task) -> dict[str, Any]:
    """The outputs that fit in a page, and for each number of labels the half-width that it buys."""
    texts = within_budget(task.rows.drop(columns=LABEL_ID))
    counts = np.arange(1, _MOST_LABELS)
    if task.kind == "rating":
        each = counts / task.versions  # A version's mean is corrected by its own labels.
        widths = student(each - 1) / np.sqrt(each)  # For each point of the ratings' standard deviation.
        needed = None
    else:
        lower, upper = wilson(GOOD_JUDGE, counts)
        widths = (upper - lower) / 2
        needed = int((widths > task.precision).sum()) + 1
    return {
        "kind": "label",
        "labels": task.kind,
        "question": task.question,
        "choices": list(task.choices),
        "human": task.human,
        "ids": task.rows[LABEL_ID].head(len(texts)).tolist(),
        "texts": texts,
        "precision": task.precision,
        "accuracy": GOOD_JUDGE,
        "widths": [None, *(None if np.isnan(width) else width for width in widths[: len(texts)].round(4).tolist())],
        "needed": needed,
        "left_out": when(
            len(texts) < len(task.rows),
            f"This holds the first {len(texts):,} of the {len(task.rows):,} that were drawn, to stay small.",
        ),
    }


def labelling_page(task: Task, data: dict[str, Any]) -> Section:
    """The offline page. Pages that ask one person the same question share what the browser has kept."""
    keeping = {
        "key": checksum([task.question, task.choices, task.human]),
        "file": task.file_name,
        "escaped": ESCAPED,
        "formula": FORMULA,
    }
    scripts = ["explorer-label.js", "explorer-label-kept.js", "explorer-label.css"]
    explorer = explorer_block(data | keeping, scripts, [], data["left_out"], hint="open this page with scripts on.")
    return Section("", [explorer], headline="Labelling")
