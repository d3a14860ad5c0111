"""Reading that a page's last sections need, done on another core while a report's kernel runs Python."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

from promptlab.write.checksum import file_checksum

LOGS = "PROMPTLAB_REPORT_LOGS"
"""The environment variable that tells a kernel which files its report is of, one on each line."""


def hash_ahead(files: Iterable[str]) -> None:
    for file in files:
        _in_the_background(partial(file_checksum, Path(file)))


class TextAhead:
    """Called with a notebook's variables after each cell. It reads the text for the first comparison in them."""

    def __init__(self) -> None:
        self._started = False

    def __call__(self, values: Iterable[object]) -> None:
        from promptlab.analysis.comparison import Comparison

        diffs = [value for value in values if isinstance(value, Comparison)]
        if diffs and not self._started:
            self._started = True
            from promptlab.view.excerpt import excerpt_of, outputs_to_show

            excerpt_of(diffs[0])  # It is chosen here, so that the other thread has only the log to read.
            _in_the_background(lambda: outputs_to_show(diffs[0]))


def _in_the_background(work: Callable[[], object]) -> None:
    def quietly() -> None:
        with suppress(Exception):  # The section that needs the result meets the same error, and reports it.
            work()

    Thread(target=quietly, daemon=True).start()
