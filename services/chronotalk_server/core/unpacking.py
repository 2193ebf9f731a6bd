"""Reading a user's file as bytes or text, gzipped or not, without letting it unpack beyond reason."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from chronotalk_server.methods.feedback import InputError, Progress, ignore_progress

GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"

_ALWAYS_ALLOWED_BYTES = 128 << 20
_BEST_COMPRESSION = 500
"""Real matrices of nearly all zeros reach about 100; deflate's own limit is about 1,000."""


class _Metered(io.RawIOBase):
    """Passes on unpacked bytes until they pass `max_bytes`, or outgrow the `packed` bytes behind them."""

    def __init__(self, source: Any, packed: Callable[[], int], filename: str, max_bytes: int) -> None:
        self._source, self._packed, self._filename, self._max_bytes = source, packed, filename, max_bytes
        self._unpacked = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._source.readinto(buffer)
        self._unpacked += count
        _check_unpacked(self._unpacked, self._packed(), self._filename, self._max_bytes)
        return count


def _check_unpacked(unpacked: int, packed: int, filename: str, max_bytes: int) -> None:
    if unpacked > max_bytes:
        raise too_large(filename, max_bytes)
    if unpacked > max(_ALWAYS_ALLOWED_BYTES, _BEST_COMPRESSION * packed):
        raise InputError(
            "LIMIT_EXCEEDED",
            f"{filename!r} unpacks to more than the limit of {_BEST_COMPRESSION} times its size; "
            "if it is real data, give it unpacked.",
        )


@contextmanager
def open_zip(path: Path, filename: str, max_bytes: int) -> Iterator[zipfile.ZipFile]:
    """Open a zip of a sane size. Inside the block, a failure to unpack becomes an input error."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            _check_unpacked(
                sum(entry.file_size for entry in entries), path.stat().st_size, filename, max_bytes
            )
            # Python unpacks the other methods without a bound on memory.
            methods = {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
            if methods or any(entry.flag_bits & 1 for entry in entries):
                raise InputError(
                    "PACKED_FILE", f"{filename!r} has a password or a rare compression; zip it plainly."
                )
            if any(entry.header_offset < 0 for entry in entries):
                raise zipfile.BadZipFile("its directory is wrong")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise damaged(filename, error) from error


def starts_with(path: Path, magic: bytes | tuple[bytes, ...]) -> bool:
    with path.open("rb") as file:
        return file.read(16).startswith(magic)


def too_large(filename: str, max_bytes: int) -> InputError:
    return InputError(
        "LIMIT_EXCEEDED", f"{filename!r} unpacks to more than the limit of {max_bytes:,} bytes; use a subset."
    )


def damaged(filename: str, cause: object) -> InputError:
    return InputError(
        "DAMAGED_FILE", f"{filename!r} is cut short or damaged ({cause}); copy or export it again."
    )


@contextmanager
def open_bytes(path: Path, filename: str, max_bytes: int) -> Iterator[IO[bytes]]:
    """Open a file's content. Inside the block, a failure to unpack or decode becomes an input error."""
    try:
        with path.open("rb") as raw:
            source = gzip.GzipFile(fileobj=raw) if starts_with(path, GZIP_MAGIC) else raw
            yield io.BufferedReader(_Metered(source, raw.tell, filename, max_bytes), 1 << 18)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(filename, error) from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(
            "NOT_A_TABLE", f"{filename!r} is not a table in UTF-8 text; save it as 'CSV UTF-8'."
        ) from error


@contextmanager
def open_text(path: Path, filename: str, max_bytes: int) -> Iterator[IO[str]]:
    with open_bytes(path, filename, max_bytes) as file:
        yield io.TextIOWrapper(file, encoding="utf-8-sig")


def count_lines(path: Path, filename: str, max_bytes: int, progress: Progress = ignore_progress) -> int:
    """Run through a file at the speed of unpacking, so that one past a limit is refused before any parsing."""
    n_feeds = n_returns = 0
    with open_bytes(path, filename, max_bytes) as file:
        while chunk := file.read(1 << 22):
            n_feeds += chunk.count(b"\n")
            n_returns += chunk.count(b"\r") if b"\r" in chunk else 0
            progress(0, 0)
    return max(n_feeds, n_returns)
