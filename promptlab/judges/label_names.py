"""How a label file names its outputs and says how they were sampled, and a review sheet as such a file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from promptlab.holdout.roster import LABEL_ID, label_id
from promptlab.read.review_rows import Review, reviews_in, standing
from promptlab.read.review_sheet import REQUIRED, column_name
from promptlab.wording.phrases import plural

SAMPLE = "sample"
"""The header under which a file says how each row was chosen."""
BETWEEN = "/"
"""A pair's `label_id` is its two outputs', in the order that they were shown."""


def as_labels(table: pd.DataFrame, humans: Sequence[str]) -> pd.DataFrame:
    """A review sheet as a label file, with a row for each output. Any other table stays as it is.

    A reviewer who is among `humans` has that column. Otherwise the first of them has what the reviewers agree on.
    Reviewers see the verdict and choose what to read, so every row is picked.
    """
    if not set(REQUIRED) <= set(map(column_name, table)):
        return table
    reviews = reviews_in(table, Path(table.attrs["label"]))
    by_output: dict[tuple[str, ...], list[Review]] = {}
    for review in standing(reviews):
        by_output.setdefault(review.output, []).append(review)
    named = [name for name in humans if any(review.reviewer == name for review in reviews)]

    rows, disputed = [], 0
    for (version, case_id, fingerprint), own in by_output.items():
        row = {LABEL_ID: label_id(version, case_id, fingerprint), "version": version, "case_id": case_id}
        verdicts = {review.reviewer: review.cells["verdict"] for review in own}
        if named:
            row |= {name: verdicts[name] for name in named if name in verdicts}
        elif len(set(verdicts.values())) == 1:
            row[humans[0]] = own[0].cells["verdict"]
        else:
            disputed += 1
        rows.append(row | {"judge": own[0].cells["graded"], SAMPLE: "picked"})

    columns = [LABEL_ID, "version", "case_id", *(named or humans[:1]), "judge", SAMPLE]
    labels = pd.DataFrame(rows, columns=columns, dtype="str")
    lines = {review.output: line for line, review in enumerate(reviews)}
    places = [lines[output] for output in by_output]
    notes = table.attrs["notes"]
    if disputed:
        notes += (f"{table.attrs['label']}: left out {plural(disputed, 'output')} on which reviewers disagree.",)
    labels.attrs = table.attrs | {"notes": notes, "place": lambda row: table.attrs["place"](places[row])}
    return labels
