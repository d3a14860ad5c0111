"""Texts that are made only if a query uses them. DuckDB drops the call for a column that nothing selects."""

from collections.abc import Callable, Sequence
from threading import Lock
from weakref import WeakValueDictionary

FUNCTION = "promptlab_deferred"
_LOCK = Lock()


class Deferred:
    """The texts of the column `header`, whose cells hold only their places in what `make` gives."""

    def __init__(self, header: str, make: Callable[[], Sequence[str | None]]) -> None:
        self.header, self._make = header, make
        self._texts: Sequence[str | None] | None = None

    def sql(self, cell: str) -> str:
        _IN_USE[id(self)] = self
        return f"{FUNCTION}({id(self)}, {cell}::BIGINT)"

    def text(self, place: int) -> str:
        with _LOCK:
            if self._texts is None:
                self._texts = self._make()
        return (self._texts[place] if place < len(self._texts) else None) or ""


_IN_USE: WeakValueDictionary[int, Deferred] = WeakValueDictionary()


def deferred_text(key: int, place: int) -> str:
    """What SQL calls as `FUNCTION`."""
    return _IN_USE[key].text(place)
