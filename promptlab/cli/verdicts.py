"""Commands that give a verdict."""

import sys
from contextlib import suppress
from pathlib import Path

import promptlab as lab
from promptlab.cli.common import Options, report, takes, working
from promptlab.cli.options import HELD_OUT, LOGS, PAGE, READING, VERSIONS, command, formats, option
from promptlab.meanwhile import import_meanwhile
from promptlab.report import shipped


@command
@LOGS
@PAGE
@option("--notebook", "FILE.ipynb", "Render your own notebook.", type=Path)
@takes(*VERSIONS, "metric", *READING, *HELD_OUT, "no_text", "scheduler")
def review(logs: list[str], out: Path | None, notebook: Path | None, options: Options) -> None:
    """Write the release review as one offline HTML file. Exits 0 once it is written, whatever the verdict.

    Example: promptlab review data/assistant.csv --baseline v7 --candidate v8
    """
    report(notebook or shipped.notebook("release_review"), {"logs": logs, **options}, out)


@command
@LOGS
@formats("json markdown junit")
@takes(*VERSIONS, "metric", *READING, *HELD_OUT, "no_text", "scheduler")
def gate(logs: list[str], format: str, options: Options) -> None:
    """Print the verdict. Exits 0 (pass, warn), 1 (block), 2 (bad input) or 3 (inconclusive).

    Example: promptlab gate old.jsonl new.jsonl --format markdown
    """
    with working("Judging"):
        import_meanwhile("promptlab.view.verdicts", "promptlab.report.lean_scipy")
        verdict = lab.gate(lab.compare(logs, **options))

        from promptlab.view.verdicts import FORMATS

        text = FORMATS[format](verdict)
    with suppress(BrokenPipeError):  # A reader that stopped early does not change the verdict.
        print(text)
    sys.exit(verdict.exit_code)
