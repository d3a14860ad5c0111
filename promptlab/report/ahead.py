"""Reading that a page's last sections need, done on another core while a report's kernel runs Python."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

from promptlab.write.checksum import file_checksum

LOGS = "PROMPTLAB_REPORT_LOGS"
"""The environment variable that tells a kernel which files its report is of, one on each line."""


class Ahead:
    """Called with a notebook's variables after each cell. A core is idle before the scan, and again after the text."""

    def __init__(self, files: Sequence[str]) -> None:
        self._hashes = [partial(file_checksum, Path(file)) for file in files]
        self._cells, self._reading = 0, False

    def __call__(self, values: Iterable[object]) -> None:
        from promptlab.analysis.comparison import Comparison

        self._cells += 1
        if self._cells == 1:
            _in_the_background(*self._hashes[:1])
        diff = next((value for value in values if isinstance(value, Comparison)), None)
        if diff is not None and not self._reading:
            from promptlab.view.excerpt import are_outputs_worth_a_pass, excerpt_of

            self._reading = True
            excerpt_of(diff)  # It is chosen here, so that the other thread has only the log to read.
            _in_the_background(lambda: are_outputs_worth_a_pass(diff) and diff.outputs, *self._hashes[1:])


def _in_the_background(*steps: Callable[[], object]) -> None:
    def quietly() -> None:
        with suppress(Exception):  # The section that needs the result meets the same error, and reports it.
            for step in steps:
                step()

    Thread(target=quietly, daemon=True).start()
