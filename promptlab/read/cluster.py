"""The executor that sums each file apart: the caller's own, or one on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from promptlab.errors import InputError

Workers = Executor | str
"""An executor, or the address of a Dask scheduler, which a command or a notebook's parameter can give."""


@contextmanager
def executor_of(workers: Workers) -> Iterator[Executor]:
    """If a cluster fails, that is reported as bad input and never as a verdict."""
    if not isinstance(workers, str):
        yield workers
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("A cluster needs Dask. Install promptlab with its 'cluster' extra.") from None
    try:
        with Client(workers, timeout=10, set_as_default=False) as client:  # type: ignore[no-untyped-call]
            yield client.get_executor(pure=False)
    except InputError:
        raise
    except (OSError, ValueError, KilledWorker) as error:
        raise InputError(f"The cluster at {workers} failed, so there is no verdict: {error}") from None
