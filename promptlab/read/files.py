"""A path → a plain file that every reader can open: unpacked, in UTF-8 and within the limits."""

import gzip
import sys
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from promptlab.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

HEAD = 1 << 18
"""Bytes from which a file's format and columns are first recognised."""
MAX_RECORD = 32 << 20
"""Bytes in one line of a table, or one sample of an archive."""
MAX_NESTING = 200
"""Levels of JSON or XML."""
MAX_UNPACKED = 1 << 30
"""Bytes that any archive may unpack to; past that, 200 times its own size."""
ZIP, PARQUET, OLD_EXCEL = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
GZIP, ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class File:
    """`path` is what the user named, for messages. `plain` is what to read."""

    path: Path
    plain: Path
    head: bytes
    whole: bool
    """Whether `head` is all of the file."""
    scratch: TemporaryDirectory[str] | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        """The file's name without its format's and its compression's endings."""
        packed = self.path.suffix.lower() in (".gz", ".zst", ".zstd")
        return (self.path.with_suffix("") if packed else self.path).stem

    @property
    def binary(self) -> bool:
        return self.head.startswith((ZIP, PARQUET, OLD_EXCEL))

    @property
    def text(self) -> str:
        """The head as text. Unless the file is `whole`, its last line may be cut."""
        return self.head.decode("utf-8", "ignore")


def check_expansion(path: Path, size: int) -> None:
    """Refuse an archive that unpacks to over 1 GiB and to over 200 times its own size."""
    if size > max(MAX_UNPACKED, 200 * path.stat().st_size):
        raise InputError(
            f"{path} unpacks to over 1 GiB and over 200 times its own size. "
            "If it is a real log, unpack it yourself and pass the result."
        )


def open_file(path: Path, *, thorough: bool = False, may_be_empty: bool = False) -> File:
    """Make `path` readable. Its encoding is judged from its head, or from all of it when `thorough`."""
    try:
        file = _at(path, path)
        if file.head.startswith((GZIP, ZSTD)):
            file = _unpack(file)
        if not file.binary:
            file = _as_utf8(file, thorough)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path.") from None
    if file.whole and not file.head.strip() and not may_be_empty:
        raise InputError(f"{path} is empty. Check that the run finished and wrote its results.")
    return file


def _at(path: Path, plain: Path, scratch: TemporaryDirectory[str] | None = None) -> File:
    with plain.open("rb") as stream:
        return File(path, plain, stream.read(HEAD), not stream.read(1), scratch)


def _unpack(file: File) -> File:
    scratch = TemporaryDirectory(prefix="promptlab-")
    plain = Path(scratch.name, "unpacked")
    opener = gzip.open if file.head.startswith(GZIP) else zstd.open
    with opener(file.plain, "rb") as packed, plain.open("wb") as out:
        try:
            while chunk := packed.read(1 << 20):
                out.write(chunk)
                check_expansion(file.path, out.tell())
        except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
            raise InputError(
                f"{file.path} is cut off or damaged after {out.tell():,} unpacked bytes ({error}). Copy it again."
            ) from None
    return _at(file.path, plain, scratch)


def _as_utf8(file: File, thorough: bool) -> File:
    if not thorough and _is_utf8(file.head if file.whole else file.head.rpartition(b"\n")[0]):
        return file
    from bs4 import UnicodeDammit

    text = UnicodeDammit(file.plain.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    scratch = TemporaryDirectory(prefix="promptlab-")
    plain = Path(scratch.name, "utf8")
    plain.write_text(text or "", encoding="utf-8", newline="")
    return _at(file.path, plain, scratch)


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8-sig", "replace").encode() == data
