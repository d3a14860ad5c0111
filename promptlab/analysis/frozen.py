"""What all results share: they cannot be edited, and they show themselves in Jupyter."""

from collections.abc import Callable
from copy import deepcopy
from functools import singledispatch
from threading import RLock
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@singledispatch
def as_html(result: object) -> str | None:
    """A result at a glance. Results know nothing of views, so the layer that has both registers this."""
    return None


class Result:
    def _repr_html_(self) -> str | None:
        return as_html(self)


class shared(Generic[T]):
    """Like `cached_property`, but made once however many threads ask, and never set."""

    def __init__(self, make: Callable[[Any], T]) -> None:
        self._make, self._key, self.__doc__ = make, f"_made_{make.__name__}", make.__doc__
        self._lock = RLock()  # A report makes some on another thread.

    def __get__(self, result: object, owner: type | None = None) -> T:
        if result is None:
            return self  # type: ignore[return-value]
        with self._lock:
            if self._key not in vars(result):
                vars(result)[self._key] = self._make(result)
        value: T = vars(result)[self._key]
        return value

    def __set__(self, result: object, value: object) -> None:
        raise AttributeError("A result cannot be changed.")


class attribute(shared[T]):
    """Each reader gets a copy, so that editing it changes nothing."""

    def __get__(self, result: object, owner: type | None = None) -> T:
        value = super().__get__(result)
        return value if result is None else deepcopy(value)
