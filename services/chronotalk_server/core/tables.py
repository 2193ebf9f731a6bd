"""The small tables that users bring: cells, pairs, edges, targets and gene lists.

Text (any usual separator, gzipped or not) and xlsx are told apart by content. Every value stays
text; `methods.cells.numbers` reads a column as numbers.
"""

import re
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

import pandas as pd

from chronotalk_server.core import delimited, unpacking
from chronotalk_server.core.delimited import Header, IsHeader, Row
from chronotalk_server.core.workbook import read_sheets
from chronotalk_server.methods.feedback import InputError, listing

MAX_TABLE_BYTES = 512 << 20
_MAX_TEXT_FIELDS = 100_000_000
_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
_GENE_HEADERS = ("genes", "symbol", "gene_symbol", "gene_name", "name", "x")


def read_table(
    path: Path,
    filename: str,
    *,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    synonyms: Mapping[str, Sequence[str]] | None = None,
    max_bytes: int = MAX_TABLE_BYTES,
) -> pd.DataFrame:
    """Read a table with a header, as people save it.

    Parameters
    ----------
    filename
        What the user calls the file, for messages.
    required, optional
        Columns to find whatever their letter case and punctuation, and to name as given here.
    synonyms
        Other headers that a required or optional column may have.

    Returns
    -------
    At least one row, of stripped text with ``""`` for an empty field. The index counts rows from 1.
    An unnamed column, such as R's row names, is called ``column 1`` after its place.
    """
    spellings = {name: [name, *(synonyms or {}).get(name, ())] for name in (*required, *optional)}

    def is_header(row: Row) -> bool:
        return bool(required) and all(_find(row, spellings[name]) for name in required)

    header, body = _read(path, filename, is_header, max_bytes)
    table = _name_columns(body, header.names, filename)
    found = {name: _find(list(table.columns), spellings[name]) for name in spellings}
    if missing := [name for name in required if not found[name]]:
        raise InputError(
            "MISSING_COLUMN",
            f"{filename!r} needs a header row with {listing(missing)}; it has {listing(table.columns, 20)}.",
        )
    if table.empty:
        raise InputError("EMPTY_FILE", f"{filename!r} has a header but no rows; export it again.")
    return table.rename(columns={written: name for name, written in found.items() if written})


def read_gene_list(path: Path, filename: str) -> list[str]:
    """Read distinct gene names: a table's ``gene`` column, or one name a line with no header."""
    spellings = ["gene", *_GENE_HEADERS]
    header, body = _read(path, filename, lambda row: bool(_find(row, spellings)), MAX_TABLE_BYTES)
    table = _name_columns(body, header.names, filename)
    if key := _find(header.names, spellings):
        genes = list(table[key])
    elif len(header.names) == 1 or table.empty:
        genes = [*header.names, *table.iloc[:, 0]]
    else:
        raise InputError(
            "MISSING_COLUMN",
            f"{filename!r} needs one gene a line or a 'gene' column; it has {listing(table.columns, 20)}.",
        )
    if not any(genes):
        raise InputError("EMPTY_FILE", f"{filename!r} lists no gene.")
    return [gene for gene in dict.fromkeys(genes) if gene]


def _find(names: Row, spellings: Sequence[str]) -> str | None:
    """The name that is the first of `spellings`, punctuation and case aside."""
    plain = {_plain(name): name for name in reversed(names)}
    found = (word if word in names else plain.get(_plain(word)) for word in spellings)
    return next(filter(None, found), None)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _read(path: Path, filename: str, is_header: IsHeader, max_bytes: int) -> tuple[Header, pd.DataFrame]:
    if unpacking.starts_with(path, _OLD_EXCEL_MAGIC):
        raise InputError(
            "NOT_A_TABLE", f"{filename!r} is an old or locked Excel file; save it as xlsx or CSV."
        )
    read = _read_workbook if unpacking.starts_with(path, unpacking.ZIP_MAGIC) else _read_text
    return read(path, filename, is_header, max_bytes)


def _read_text(path: Path, filename: str, is_header: IsHeader, max_bytes: int) -> tuple[Header, pd.DataFrame]:
    n_lines = unpacking.count_lines(path, filename, max_bytes)
    with unpacking.open_text(path, filename, max_bytes) as file:
        separator, head = delimited.read_head(file, filename)
        header = delimited.find_header(head, filename, is_header)
        width = max(len(header.names), *map(len, head[header.first_row - 1 :]))
        delimited.check_grid(n_lines, width, _MAX_TEXT_FIELDS, filename)
    with unpacking.open_text(path, filename, max_bytes) as file:
        _check_ending(file, separator, header, head, filename)
    with unpacking.open_text(path, filename, max_bytes) as file:
        for _ in range(header.first_row):
            file.readline()
        try:
            body = pd.read_csv(
                file,
                sep=separator,
                names=range(width + 1),
                dtype=str,
                na_filter=False,
                skipinitialspace=True,
                index_col=False,
            )
        except pd.errors.ParserError as error:
            raise InputError(
                "RAGGED_TABLE",
                f"{filename!r} has an unclosed quote or a row with more fields than its header; "
                f"put quotes around values that hold {separator!r}.",
            ) from error
    for place in body:
        written = body[place].unique()
        if changed := {text: tidy for text in written if (tidy := delimited.clean(text)) != text}:
            body[place] = body[place].map(changed).fillna(body[place])
    return header, body


def _check_ending(file: IO[str], separator: str, header: Header, head: list[Row], filename: str) -> None:
    """Typed tables may leave fields out, but a lone short line with no line end was cut off."""
    (line,) = deque(delimited.lines_of(file, filename), maxlen=1)
    last = delimited.split_line(line, separator)
    rows = [row for row in head[header.first_row :] if any(row)]
    n_short = sum(len(row) < len(header.names) for row in rows)
    if not line.endswith("\n") and any(last) and len(last) < len(header.names) and n_short <= 1 < len(rows):
        raise unpacking.damaged(filename, "its last line stops early")


def _read_workbook(
    path: Path, filename: str, is_header: IsHeader, max_bytes: int
) -> tuple[Header, pd.DataFrame]:
    """Read the first sheet that has the wanted header, else the largest."""
    rows = max(
        read_sheets(path, filename, max_bytes),
        key=lambda sheet: (any(map(is_header, sheet[: delimited.HEAD_LINES])), sum(map(len, sheet))),
        default=[],
    )
    header = delimited.find_header(rows[: delimited.HEAD_LINES], filename, is_header)
    return header, pd.DataFrame(rows[header.first_row :], columns=range(len(rows[0])), dtype=object)


def _name_columns(body: pd.DataFrame, names: Row, filename: str) -> pd.DataFrame:
    filled = body != ""
    body, filled = body[filled.any(axis=1)], filled[filled.any(axis=1)]
    overlong = filled.iloc[:, len(names) :].any(axis=1)
    if overlong.any():
        raise InputError(
            "RAGGED_TABLE",
            f"In {filename!r}, the row that starts with {body[overlong].iat[0, 0]!r} has more fields than "
            "the header; name every column, and put quotes around values that hold the separator.",
        )
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(
            "DUPLICATE_COLUMN", f"{filename!r} has two columns named {listing(repeated)}; rename one."
        )
    columns = {
        name or f"column {place + 1}": body[place].to_numpy()
        for place, name in enumerate(names)
        if name or filled[place].any()
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(body) + 1), dtype=object)
