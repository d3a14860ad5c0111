"""The verb that collects people's labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from promptlab.api.options import several
from promptlab.api.verb import verb
from promptlab.holdout.door import open_door
from promptlab.judges.kind import KindName
from promptlab.judges.label_task import USUAL_ROWS, Asked, Task, make_task
from promptlab.judges.request import USUAL_PRECISION
from promptlab.policy import File, Policy, PolicyLike, find_policy

if TYPE_CHECKING:
    from promptlab.read.sources import Logs
    from promptlab.view.label_widget import Labeller


@verb
def label(
    logs: Logs,
    *,
    kind: KindName | None = None,
    metric: str | None = None,
    scale: tuple[float, float] | None = None,
    classes: Sequence[str] | None = None,
    question: str | None = None,
    version: str | Sequence[str] | None = None,
    rows: int = USUAL_ROWS,
    human: str = "human",
    precision: float = USUAL_PRECISION,
    save_to: File = None,
    policy: PolicyLike = None,
    columns: Mapping[str, str] | None = None,
    split: File = None,
    ledger: File = None,
    held_out: bool = False,
    override: str | None = None,
) -> Labeller:
    """A widget in which to label a log's outputs, shuffled, with no version and no verdict.

    Args:
        kind: "binary", "rating", "class" or "pairwise". By default, the kind of the log's headline metric.
        metric: The grade that the labels are to check. By default the first of that kind.
        scale: The lowest and the highest rating. By default the score's own.
        classes: The classes to choose from. By default the log's expected answers.
        question: What to ask of each output, such as the judge's rubric.
        version: The versions to draw from, by default all. A pairwise choice takes two.
        rows: How many outputs to draw. A larger draw starts with the same ones.
        human: The column for these labels. People who label the same outputs each need their own.
        precision: The half-width at which there are enough labels.
        save_to: The CSV file to save to and resume from. By default `labels.csv`, or `labels-METRIC.csv`.

    Returns:
        A widget, whose `file` and `labels` so far can each be given to `lab.calibrate` with `log=`.

    Example:
        >>> labeller = lab.label(lab.example("judge-run.csv"), rows=50)
        >>> labeller.file.name, len(labeller.labels)
        ('labels.csv', 0)
    """
    from promptlab.view.label_widget import Labeller

    asked = Asked(
        kind=kind,
        metric=metric,
        scale=scale,
        classes=several(classes),
        question=question,
        versions=several(version),
        rows=rows,
        human=human,
        precision=precision,
    )
    task = task_in(logs, asked, find_policy(policy, columns=columns, split=split, ledger=ledger), held_out, override)
    return Labeller(task, Path(save_to or task.file_name))


def task_in(logs: Logs, asked: Asked, policy: Policy, held_out: bool = False, override: str | None = None) -> Task:
    """No review bears on what there is to label."""
    return make_task(open_door(logs, replace(policy, reviews=None), held_out=held_out, override=override), asked)
