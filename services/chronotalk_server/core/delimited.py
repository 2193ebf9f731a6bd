"""Where the table is in a file that a person saved: its separator, its header and its first row."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from chronotalk_server.methods.feedback import InputError

HEAD_LINES = 60
_FEWEST_HEAD_LINES = 8
_HEAD_CHARACTERS = 1 << 19
_MOST_FIELDS = 1_000_000
_MOST_TABLE_COLUMNS = 5_000
_LONGEST_LINE = 1 << 25

Row = list[str]
IsHeader = Callable[[Row], bool]


@dataclass(frozen=True)
class Header:
    names: Row
    """One name for each column; empty for an unnamed one."""
    first_row: int
    """How many lines come before the data."""


def clean(text: str) -> str:
    """Drop the differences that a reader cannot see."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def check_grid(n_rows: int, n_columns: int, most: int, filename: str) -> None:
    """Refuse a table that is to be held whole if it has over `most` fields."""
    if n_rows * n_columns > most or n_columns > _MOST_TABLE_COLUMNS:
        raise InputError(
            "LIMIT_EXCEEDED",
            f"{filename!r} spans {n_rows:,} rows by {n_columns:,} columns, past the limit of {most:,} fields "
            f"or {_MOST_TABLE_COLUMNS:,} columns; save just the columns needed, as CSV.",
        )


def lines_of(file: IO[str], filename: str) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError("NOT_A_TABLE", f"{filename!r} has a line too long for a table; export it again.")
        yield line


def read_head(file: IO[str], filename: str) -> tuple[str, list[Row]]:
    """A text table's separator, and its first lines split into fields."""
    lines: list[str] = []
    for line in lines_of(file, filename):
        if max(map(line.count, "\t;, |")) > _MOST_FIELDS:
            raise InputError(
                "LIMIT_EXCEEDED",
                f"{filename!r} has more than the limit of {_MOST_FIELDS:,} columns of text; save it as h5ad.",
            )
        lines.append(line)
        size = sum(map(len, lines))
        enough = len(lines) >= _FEWEST_HEAD_LINES and size > _HEAD_CHARACTERS
        if enough or len(lines) == HEAD_LINES or (len(lines) > 1 and size > _LONGEST_LINE // 4):
            break
    separator = _separator([line for line in lines if line.strip()])
    return separator, [split_line(line, separator) for line in lines]


def split_line(line: str, separator: str) -> Row:
    fields = next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True), [])
    return [clean(field) for field in fields]


def _separator(lines: list[str]) -> str:
    """The mark that cuts most lines into the same number of fields; a space only if no other does."""
    for marks in ("\t;,", " |"):
        agreement = {}
        for mark in marks:
            if not any(mark in line for line in lines):
                continue
            with suppress(csv.Error):
                widths = Counter(map(len, csv.reader(lines, delimiter=mark, skipinitialspace=True)))
                usual = max((n_lines for width, n_lines in widths.items() if width > 1), default=0)
                if 3 * usual >= len(lines) and usual >= min(2, len(lines)):
                    agreement[mark] = usual
        if agreement:
            return max(agreement, key=agreement.__getitem__)
    return ","


def find_header(head: Sequence[Row], filename: str, is_header: IsHeader | None = None) -> Header:
    """Find the header among a table's first rows, below any title.

    It is the first row that `is_header` accepts, else the first that names most columns. R leaves
    the row names' column out of its header; that column gets an empty name, so that nothing shifts.
    """
    if not any(map(any, head)):
        raise InputError("EMPTY_FILE", f"{filename!r} is empty; export it again.")
    known = (line for line, row in enumerate(head) if is_header and is_header(row))
    line = next(known, None)
    if line is None:
        line = _first_full_row(head)
    names = head[line][: _extent(head[line])]
    body = [row for row in head[line + 1 :] if any(row)]
    one_longer = sum(len(row) == len(head[line]) + 1 and _extent(row) > len(names) for row in body)
    if 2 * one_longer > len(body):
        names = ["", *names]
    elif 2 * sum(len(row) == len(head[line]) and _extent(row) > len(names) for row in body) > len(body):
        names = [*names, ""]
    return Header(names, line + 1)


def _extent(row: Row) -> int:
    """The number of fields up to the last that is filled."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1]), 0)


def _first_full_row(head: Sequence[Row]) -> int:
    extents = [_extent(row) for row in head]
    width = max(extents)
    start = 0
    for line in range(1, len(head)):
        # A block of narrow lines that ends in an empty one is a preamble.
        if extents[line - 1] == 0 and max(extents[:line]) < extents[line] == width:
            start = line
    for line, row in enumerate(head[start:], start):
        filled = sum(map(bool, row))
        remark = filled < width and row[:1] != [] and row[0].startswith(("#", "```", "sep="))
        lacks_corner = filled == width - 1 and (len(row) == filled or not row[0] or not row[width - 1 :][0])
        title = filled == 1 and len(row) > 1 and bool(row[0]) and width > 1
        if filled and not remark and not title and (lacks_corner or 4 * filled >= 3 * width):
            return line
    return next(line for line, extent in enumerate(extents) if extent)
