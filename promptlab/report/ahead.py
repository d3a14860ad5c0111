"""Reading that a page's last sections need, done on another core while a report's kernel runs Python."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from promptlab.write.checksum import file_checksum

LOGS = "PROMPTLAB_REPORT_LOGS"
"""The environment variable that tells a kernel which files its report is of, one on each line."""


def hash_files(files: Iterable[str]) -> None:
    _in_the_background(lambda: [file_checksum(Path(file)) for file in files])


def read_text(values: Iterable[object]) -> bool:
    """Whether a comparison is among a notebook's variables, whose text is then being read."""
    from promptlab.analysis.comparison import Comparison

    diff = next((value for value in values if isinstance(value, Comparison)), None)
    if diff is None:
        return False
    from promptlab.view.excerpt import are_outputs_worth_a_pass, excerpt_of

    excerpt_of(diff)  # It is chosen here, so that the other thread has only the log to read.
    _in_the_background(lambda: are_outputs_worth_a_pass(diff) and diff.outputs)
    return True


def _in_the_background(work: Callable[[], object]) -> None:
    def quietly() -> None:
        with suppress(Exception):  # The section that needs the result meets the same error, and reports it.
            work()

    Thread(target=quietly, daemon=True).start()
