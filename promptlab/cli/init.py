"""Starting a policy."""

from pathlib import Path
from typing import Annotated

from typer import Option

import promptlab as lab
from promptlab.cli.common import Logs, Options, takes
from promptlab.errors import InputError
from promptlab.policy import DEFAULT_FILE
from promptlab.write.atomic import write_atomic


@takes("baseline", "columns", "pass_at", "split", "scheduler")
def init(logs: Logs, out: Annotated[Path, Option(metavar="FILE")] = DEFAULT_FILE, *, options: Options) -> None:
    """Write a commented policy. It has this log's families, checks and error types in it.

    Example: promptlab init data/assistant.csv --baseline v7
    """
    from promptlab.view.starter import starter_policy

    if out.exists():
        raise InputError(f"{out} exists. Edit it, or give another --out.")
    version = options.pop("baseline", None) or lab.history(logs, **options).versions[0]
    alone = lab.compare(logs, candidate=version, **options)
    write_atomic(out, starter_policy(alone, out), new=True)
    print(f"Wrote {out}. Its suggestions are commented out, so it changes no verdict until you choose some.")
