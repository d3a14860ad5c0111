"""Applying reviewers' decisions to a log."""

from pathlib import Path

from promptlab.read.log import Log


def apply_reviews(log: Log, path: Path) -> Log:
    raise NotImplementedError
