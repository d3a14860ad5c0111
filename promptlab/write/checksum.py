"""The hashes by which promptlab knows a value or a file again: in a ledger, in a page, and in the file itself."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from threading import Lock

_locks: dict[Path, Lock] = {}
_AT_ONCE = 16 << 20
"""Bytes. After each piece, a thread has to wait for its turn in the interpreter."""


def checksum(content: object, digits: int = 16) -> str:
    """Of any JSON value, however it is laid out. Stored files depend on it, so it must never change."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:digits]


def file_checksum(path: Path) -> str:
    """The first 16 digits of a file's SHA-256. A file is read again only if it has changed."""
    status = path.stat()
    with _locks.setdefault(path.absolute(), Lock()):  # A report may be at it on another thread.
        return _file_checksum(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _file_checksum(path: Path, length: int, *times: int) -> str:
    digest, piece = hashlib.sha256(), memoryview(bytearray(min(length + 1, _AT_ONCE)))
    with path.open("rb") as stream:
        while size := stream.readinto(piece):
            digest.update(piece[:size])
    return digest.hexdigest()[:16]
