"""Imports that a command puts off until Python would stand idle, as it does while DuckDB reads a log."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import Thread

_waiting: list[str] = []


def import_meanwhile(*modules: str) -> None:
    """Have `modules` imported during the next wait."""
    _waiting.extend(modules)


@contextmanager
def importing() -> Iterator[None]:
    """Around a wait. The imports are over when it is, so no later code meets a module that is half imported."""
    modules = _waiting.copy()
    _waiting.clear()
    thread = Thread(target=lambda: [import_module(module) for module in modules])
    thread.start()
    try:
        yield
    finally:
        thread.join()
