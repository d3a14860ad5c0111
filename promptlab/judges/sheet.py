"""A blind draw: outputs to label, with no version and no verdict."""

from collections.abc import Sequence

import pandas as pd

from promptlab.errors import InputError
from promptlab.holdout.door import Door
from promptlab.holdout.roster import LABEL_ID
from promptlab.holdout.splits import HELD_OUT
from promptlab.judges.calibration import Calibration
from promptlab.judges.draw_order import case_by_case, one_by_one, pair_by_pair
from promptlab.judges.joining import of_version
from promptlab.judges.kind import SAMPLE as SAMPLED
from promptlab.judges.label_names import BETWEEN, SAMPLE
from promptlab.judges.pairwise import OUTPUTS
from promptlab.schema import KEY
from promptlab.wording.phrases import listing

ASKED = ("input", "expected")
_NEGLIGIBLE = 0.05
"""The share of a log that may have been set aside by choice while a draw from the rest still counts as random."""


def split_by_column(done: Calibration | None) -> bool:
    """Whether the labels so far are held out by their own `split` column, of which the door knows nothing."""
    if done is None or done.request.policy.split or done.request.log_is_split:
        return False
    return done.basis != "all"


def outputs(door: Door, versions: Sequence[str] = ()) -> pd.DataFrame:
    """The unsealed outputs of some versions, or of all, with what was asked.

    They are ordered by a hash. That ignores the judge's verdict, so the first of them are a random sample.
    """
    if "output" not in door.columns:
        raise InputError("The log has no output to label. If a column holds it, give --column output=NAME.")
    roster = door.attempts()
    chosen = [of_version(roster.attempts, version) for version in dict.fromkeys(versions)]
    attempts = pd.concat(chosen or [roster.attempts])
    texts = roster.align(door.shown(versions or None).frame(versions or None)).filter([*ASKED, "output"])
    rows = attempts[[LABEL_ID, *KEY]].join(texts).dropna(subset="output")
    if rows.empty:
        raise InputError("No attempt has an output to label. If another column holds it, give --column output=NAME.")
    return one_by_one(rows)


def pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """Two versions' `outputs` at the same case and repeat. The hash decides which is first, and `label_id` has both."""
    versions = sorted(rows["version"].unique())
    if len(versions) != 2:
        raise InputError(
            f"A choice is between two versions, and there are outputs of {listing(versions)}. "
            "Name the two with --version."
        )
    sides = rows.groupby(["case_id", "repeat"])
    first, second = sides.nth(0), sides.nth(1)[["case_id", "repeat", LABEL_ID, "output"]]
    both = first.merge(second, on=["case_id", "repeat"], suffixes=("_1", "_2"))
    if both.empty:
        raise InputError(f"No case has an output of both {versions[0]} and {versions[1]}. Check their case ids.")
    both[LABEL_ID] = both[f"{LABEL_ID}_1"] + BETWEEN + both[f"{LABEL_ID}_2"]
    return pair_by_pair(both, both[LABEL_ID])


def without_answers(rows: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """A column that mostly holds a class's name would give the answer away."""
    names = {name.lower() for name in classes}
    texts = rows.filter(["expected", "output"])
    answers = [name for name in texts if texts[name].dropna().str.strip().str.lower().isin(names).mean() > 0.5]
    if "output" in answers and "input" not in rows:
        raise InputError("The outputs are classes, and the log has no input to classify. Give --column input=NAME.")
    return rows.drop(columns=answers)


def blind(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    """The first `size` rows, with nothing but their names and what there is to read."""
    return rows.filter([LABEL_ID, *ASKED, "output", *OUTPUTS, "split"]).head(size)


def _of_its_kind(rows: pd.DataFrame, kind: str, labels: pd.Series) -> pd.DataFrame:
    """`outputs` as they are to be shown for more of the same `labels`."""
    if kind == "rating":
        return case_by_case(rows)
    if kind == "class":
        return without_answers(rows, labels.unique().tolist())
    if kind == "pairwise" and rows["version"].nunique() > 2:
        raise InputError("The log has more than two versions. Draw their pairs with promptlab label --version NAME.")
    return pairs(rows) if kind == "pairwise" else rows


def draw(
    door: Door, size: int, kind: str, done: Calibration | None, humans: Sequence[str], version: str | None
) -> pd.DataFrame:
    """A sheet: `size` of the log's outputs that have no label in `done`, with a blank column for each of `humans`."""
    if done and done.sealed and split_by_column(done):
        raise InputError("A sheet would show sealed outputs. Give the split as a file, or give --held-out.")
    rows = outputs(door, [] if version is None else [version])
    sample = "random"
    if not done:
        rows = _of_its_kind(rows, kind, rows.get("expected", pd.Series(dtype="str")).dropna())
    else:
        labelled = pd.concat([done.labels, done.dev_labels])
        rows = _of_its_kind(rows, kind, labelled["truth"])
        samples = labelled[SAMPLED]
        # Picked outputs stay in the draw. Without them it would lack the very ones that the judge is unsure of.
        taken = rows.filter(like=LABEL_ID).isin(set(labelled[LABEL_ID][samples != "picked"])).any(axis=1)
        if (samples == "blind").sum() > _NEGLIGIBLE * len(rows):
            sample = "blind"
        rows = rows[~taken]
        if split_by_column(done):  # The new labels are to sharpen the held-out figures.
            rows = rows[~rows["case_id"].isin(done.dev_labels["case_id"])].assign(split=HELD_OUT)
    if rows.empty:
        raise InputError("Every output in the log has a label already. Run more cases.")
    return blind(rows, size).assign(**dict.fromkeys(humans), **{SAMPLE: sample})
