"""The command that writes a page for labelling."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from promptlab.cli.common import HELD_OUT, Logs, Options, takes, working
from promptlab.wording.commands import option_words, pairs
from promptlab.wording.phrases import plural
from promptlab.write.atomic import write_atomic
from promptlab.write.checksum import checksum

if TYPE_CHECKING:
    from promptlab.judges.label_task import Task

Kind = Annotated[
    Literal["binary", "rating", "class", "pairwise"] | None, Option(help="Default: that of the log's headline metric.")
]
Scale = Annotated[tuple[float, float] | None, Option(metavar="LOW HIGH", help="Rate on this scale.")]
Classes = Annotated[list[str] | None, Option("--class", metavar="NAME", help="A class to choose. Repeat it for each.")]
Versions = Annotated[list[str] | None, Option(metavar="VERSION", help="Draw from this version. May be repeated.")]


@takes("metric", "policy", "columns", "split", "ledger", *HELD_OUT)
def label(
    logs: Logs,
    kind: Kind = None,
    scale: Scale = None,
    classes: Classes = None,
    question: Annotated[str | None, Option(metavar="TEXT", help="What to ask of each output.")] = None,
    version: Versions = None,
    rows: Annotated[int, Option(min=1, help="How many outputs to draw.")] = 1000,
    human: Annotated[str, Option(metavar="COLUMN", help="The column for these labels.")] = "human",
    precision: Annotated[float, Option(help="The half-width at which there are enough labels.")] = 0.05,
    out: Annotated[Path | None, Option(metavar="FILE.html", help="Default: reports/label.html.")] = None,
    *,
    options: Options,
) -> None:
    """Write an offline page on which to label outputs, shuffled, with no version and no verdict.

    Example: promptlab label data/judge-run.csv --rows 200 --out reports/label.html
    """
    from promptlab.api.labels import task_in
    from promptlab.judges.label_task import Asked
    from promptlab.policy import find_policy
    from promptlab.report.destination import check_destination, default_destination
    from promptlab.report.page import page_of
    from promptlab.report.stamps import Stamp, stamped_page
    from promptlab.view.labelling import labelling_data, labelling_page

    if out:
        check_destination(out, text=True)
    asked = Asked(
        kind=kind,
        metric=options.pop("metric", None),
        scale=scale,
        classes=classes or (),
        question=question,
        versions=version or (),
        rows=rows,
        human=human,
        precision=precision,
    )
    held_out, override = options.pop("held_out", False), options.pop("override", None)
    with working("Drawing"):
        task = task_in(logs, asked, find_policy(**options), held_out, override)
        data = labelling_data(task)
        stamp = Stamp(checksum([data["ids"][0], task.question, task.choices, task.human]), text=True)
        out = out or default_destination("label", "", stamp)[1]
        write_atomic(out, stamped_page(page_of(labelling_page(task, data)).html, stamp))
    drawn = plural(len(data["ids"]), "pair" if task.kind == "pairwise" else "output")
    print(f"Wrote {drawn} to label to {out}. {data['left_out']}".rstrip())
    print(f"Open it, label from the top and press Export labels. Then run:\n  {_next(task, logs, options, held_out)}")


def _next(task: "Task", logs: list[str], options: Options, held_out: bool) -> str:
    """The command that calibrates from the exported file, reading the log as it was read here."""
    given = {
        "--log": logs,
        "--judge": None if task.grade == "passed" else task.grade or "COLUMN",
        "--kind": task.kind if task.kind in ("rating", "class") else None,
        "--human": None if task.human == "human" else task.human,
        **{f"--{name}": options.get(name) for name in ("policy", "split", "ledger")},
        "--column": pairs(options.get("columns", {})),
        "--held-out": held_out,
    }
    return shlex.join(["promptlab", "calibrate", task.file_name, *option_words(given)])
