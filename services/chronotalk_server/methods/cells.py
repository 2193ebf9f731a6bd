"""The cell table: its columns as labels or numbers, subsets, cell ids and sampling times.

A cell table is a frame indexed by cell id. A column from a text file holds text until it is asked for
as numbers; a column from an h5ad keeps its type. Both read alike through this module.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from chronotalk_server.methods.feedback import InputError, Notes, listing

MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
"""How R, pandas and spreadsheets write a missing value."""

Role = Literal["edge", "position", "pseudotime", "time", "sample"]

_ID_HEADER = re.compile(r"(cell|barcode)s?[ _.]?(id|name|barcode)?s?", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"^ *[+-]?(?![1-9]\d{0,2},\d{3}(?![\deE]))\d*,\d", re.MULTILINE)
_TIME = re.compile(r"([^\W\d_]*)[ _.]?(-?\d+(?:[.,]\d+)?)[ _]?([^\W\d_]*)")
_HOURS_IN = {
    unit: hours
    for units, hours in [
        ("min mins minute minutes", 1 / 60),
        ("h hr hrs hour hours hpf hpi", 1),
        ("d day days dpf dpi div", 24),
        ("w wk wks week weeks", 168),
        ("mo month months", 730),
        ("y yr year years", 8766),
    ]
    for unit in units.split()
}
_ROLE_NAMES: dict[Role, list[str]] = {
    "edge": ["edge", "branch", "cell.?type", "annotation", "state", "cluster|leiden|louvain", "label|^ident"],
    "position": ["position", "percentage"],
    "pseudotime": ["pseudo.?time", "^dpt|latent.?time", r"^(lineage|curve).?\d"],
    "time": ["^time|time.?point", "(^|[^a-z])(day|hour|week|age|stage)s?($|[^a-z])"],
    "sample": ["sample", "donor|patient|subject|animal|replicate", "batch|orig.ident"],
}


def find_column(table: pd.DataFrame, key: str, option: str = "") -> str:
    """The name of the column that `key` means, whatever its letter case and stray spaces.

    `option`, such as ``--edge-key``, is named in the error, which lists the columns present.
    """
    if key in table.columns:
        return key
    alike = [name for name in table.columns if name.strip().casefold() == key.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    asked = (
        f"{option} names the column {key!r}, which is missing" if option else f"No column is named {key!r}"
    )
    if table.columns.empty:
        raise InputError("UNKNOWN_COLUMN", f"{asked}; the cells have no columns. Give a table with --cells.")
    raise InputError("UNKNOWN_COLUMN", f"{asked}; choose from {listing(table.columns, 40)}.")


def labels(table: pd.DataFrame, key: str, option: str = "") -> pd.Series:
    """A column as text, with None where a row has no label.

    Text comes back unchanged (``01`` stays ``01``); a stored number loses its ``.0``.
    """
    column = table[find_column(table, key, option)]
    codes, distinct = pd.factorize(column)
    texts = [_as_text(value) for value in np.asarray(distinct)]
    levels = np.array([*(None if text in MISSING else text for text in texts), None], dtype=object)
    return pd.Series(levels[codes], index=table.index, name=column.name, dtype=object)


def numbers(table: pd.DataFrame, key: str, option: str = "") -> pd.Series:
    """A column as float64, with NaN where a row has no value. Infinities are kept.

    Decimal commas are read where they cannot be thousands separators; other text is refused.
    """
    column = table[find_column(table, key, option)]
    if is_numeric_dtype(column):
        return pd.Series(column.to_numpy(np.float64, na_value=np.nan), index=table.index, name=column.name)
    written = labels(table, column.name)
    texts = written.str.replace(",", ".") if has_decimal_commas("\n".join(written.dropna())) else written
    unread = (pd.to_numeric(texts, errors="coerce").isna() & written.notna()).to_numpy()
    if not unread.any():
        # Unlike to_numeric, this conversion rounds correctly, so text gives back the number that was saved.
        return texts.astype(np.float64)
    first = int(unread.argmax())
    raise InputError(
        "NOT_A_NUMBER",
        f"{option or 'This analysis'} needs numbers, but the column {column.name!r} has "
        f"{written.iloc[first]!r} in row {str(table.index[first])!r} ({unread.sum():,} such in all). "
        "Write plain numbers such as 1234.5, or leave a value empty.",
    )


def has_decimal_commas(lines: str) -> bool:
    """Whether numbers, one a line, use a decimal comma. ``1,234`` alone does not settle it."""
    return "," in lines and "." not in lines and bool(_DECIMAL_COMMA.search(lines))


def _as_text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value, trim="-")
    return str(value).strip()


def select_cells(cells: pd.DataFrame, subset: Sequence[str]) -> np.ndarray:
    """Mark the cells that meet every condition ``K=A,B``: column K holds A or B.

    Returns
    -------
    A boolean mask, shape ``(n_cells,)``, never all false.
    """
    kept = np.ones(len(cells), dtype=bool)
    for condition in subset:
        key, equals, wanted = condition.partition("=")
        if not equals:
            raise InputError("BAD_SUBSET", f"--subset takes COLUMN=A,B, not {condition!r}.")
        column = labels(cells, key, "--subset")
        kept &= column.isin(_named_levels(wanted, set(column.dropna()), key)).to_numpy()
    if not kept.any():
        raise InputError("EMPTY_SUBSET", f"No cell meets all of {listing(subset)}; loosen --subset.")
    return kept


def _named_levels(wanted: str, levels: set[str], key: str) -> list[str]:
    """Split at commas, except those inside a label such as ``T cell, naive``."""
    parts, named = wanted.split(","), []
    while parts:
        runs = (n for n in range(len(parts), 0, -1) if ",".join(parts[:n]).strip() in levels)
        if not (length := next(runs, 0)):
            raise InputError(
                "UNKNOWN_LABEL",
                f"--subset asks for {parts[0].strip()!r}, which the column {key!r} does not hold; "
                f"choose from {listing(sorted(levels), 20)}.",
            )
        named.append(",".join(parts[:length]).strip())
        parts = parts[length:]
    return named


def require_unique_ids(ids: pd.Index, where: str) -> None:
    """Refuse repeated cell ids, which no table could be joined on."""
    if ids.has_duplicates:
        raise InputError(
            "DUPLICATE_CELLS",
            f"{where} repeats the cell ids {listing(ids[ids.duplicated()].unique(), 3)}. "
            "If samples were merged, put the sample's name before each barcode.",
        )


def match_ids(ids: pd.Index, others: pd.Index) -> np.ndarray:
    """Find each of `others` among the distinct `ids`: its place, or -1.

    R rewrites ids that pass through a header (``AAC-1`` to ``AAC.1``, ``7`` to ``X7``). Such an id
    matches only where the rewriting is one-to-one.
    """
    places = ids.get_indexer(others)
    unmatched, free = np.flatnonzero(places < 0), np.setdiff1d(np.arange(len(ids)), places)
    if len(unmatched) and len(free):
        ours, theirs = _as_r_names(ids[free]), _as_r_names(others[unmatched])
        single = ~ours.duplicated(keep=False)
        found = ours[single].get_indexer(theirs)
        sure = (found >= 0) & ~theirs.duplicated(keep=False)
        places[unmatched[sure]] = free[single][found[sure]]
    return places


def _as_r_names(ids: pd.Index) -> pd.Index:
    return ids.str.replace(r"[^\w.]", ".", regex=True).str.replace(r"^(?=[\d_])", "X", regex=True)


def id_column(table: pd.DataFrame, ids: pd.Index) -> str:
    """The column that names most of `ids`; of equals, one headed like ``cell``, else the first."""
    names = sorted(table.columns, key=lambda name: not _ID_HEADER.fullmatch(name))
    if _ID_HEADER.fullmatch(names[0]) and table[names[0]].is_unique:
        # Beside real ids, row numbers would join by position to a matrix whose cells are numbered.
        names = [names[0], *(name for name in names[1:] if _first_number(table[name]) is None)]
    distinct = {name: pd.Index(table[name].unique()).astype(str) for name in names}
    exact = {name: int(values.isin(ids).sum()) for name, values in distinct.items()}
    if 2 * max(exact.values()) >= len(table):
        return max(names, key=exact.__getitem__)
    return max(names, key=lambda name: (match_ids(ids, distinct[name]) >= 0).sum())


def _first_number(ids: Collection[str]) -> int | None:
    """0 or 1 if the ids just count up from there, in any order."""
    if not all(map(str.isdigit, ids)):
        return None
    return next((n for n in (0, 1) if set(ids) == set(map(str, range(n, n + len(ids))))), None)


def join_cells(
    ids: pd.Index, table: pd.DataFrame, filename: str, notes: Notes
) -> tuple[np.ndarray, pd.DataFrame]:
    """Join a table to the matrix's cells by id, never by position.

    Parameters
    ----------
    ids
        The matrix's distinct cell ids.
    table
        Text columns, one of which holds cell ids.

    Returns
    -------
    The places in `ids` of the cells that both have, ascending, and those cells' rows of the table
    without its id column, indexed by the matrix's ids.
    """
    key = id_column(table, ids)
    if key in ids:
        raise InputError(
            "NO_HEADER", f"{filename!r} starts with the cell {key!r}; add a first row that names its columns."
        )
    table = table[table[key] != ""]
    theirs = pd.Index(table[key]).astype(str)
    if len(ids) == len(theirs) and {_first_number(ids), _first_number(theirs)} == {0, 1}:
        raise InputError(
            "CELLS_DO_NOT_MATCH",
            f"The matrix numbers its cells from {_first_number(ids)} and {filename!r} from "
            f"{_first_number(theirs)}, so every row would shift by one. Use the same ids in both.",
        )
    places = match_ids(ids, theirs)
    matched = places >= 0
    if not matched.any() or 2 * matched.sum() < len(theirs):
        raise InputError(
            "CELLS_DO_NOT_MATCH",
            f"Only {matched.sum():,} of the {len(theirs):,} cells in {filename!r} are in the matrix. "
            f"The table has {listing(theirs[~matched][:3])}; the matrix has {listing(ids[:3])}. "
            "Use the same ids in both.",
        )
    require_unique_ids(theirs, repr(filename))
    if (renamed := theirs[matched][ids[places[matched]] != theirs[matched]]).size:
        notes.warn(
            "CELL_IDS_REWRITTEN",
            f"{len(renamed):,} cell ids in {filename!r}, such as {renamed[0]!r}, match the matrix only "
            "as R rewrites names ('-' to '.').",
        )
    if not matched.all() or matched.sum() < len(ids):
        notes.info(
            "CELLS_LEFT_OUT",
            f"Kept the {matched.sum():,} cells in both files; {len(ids) - matched.sum():,} are only in the "
            f"matrix and {(~matched).sum():,} only in {filename!r}.",
        )
    rows = np.flatnonzero(matched)[np.argsort(places[matched])]
    return places[rows], table.iloc[rows].drop(columns=key).set_axis(ids[places[rows]])


def order_times(times: Iterable[str | None], explicit: Sequence[str] = ()) -> list[str]:
    """Put the distinct sampling times in order, earliest first.

    Reads numbers, times with units (``day5``, ``8h``), embryonic then postnatal days (``E14.5``,
    ``P0``) and labels that differ only in a number (``T1``, ``T2``). Anything else needs `explicit`,
    the value of ``--time-order``.
    """
    distinct = sorted({time for time in times if isinstance(time, str)})
    if explicit:
        order = list(dict.fromkeys(time.strip() for time in explicit))
        if unplaced := [time for time in distinct if time not in order]:
            raise InputError(
                "BAD_TIME_ORDER", f"--time-order leaves out {listing(unplaced)}; list every time."
            )
        return [time for time in order if time in distinct]
    if len(distinct) < 2:
        return distinct
    moments = _moments(distinct)
    if len(set(moments)) < len(distinct):
        raise InputError(
            "AMBIGUOUS_TIMES",
            f"The order of the times {listing(distinct)} is unclear; "
            "list them, earliest first, in --time-order.",
        )
    return [time for _, time in sorted(zip(moments, distinct, strict=True))]


def _moments(times: list[str]) -> list[tuple[bool, float]]:
    """A sortable (born, amount) for each time, or nothing if they share no scale."""
    if all(re.fullmatch(r"\d{4}-\d\d-\d\d", time) for time in times):
        return [(False, float(time.replace("-", ""))) for time in times]
    parsed = [parts for time in times if (parts := _TIME.fullmatch(time.lower()))]
    if len(parsed) < len(times):
        return []
    units = [parts[1] + parts[3] for parts in parsed]
    amounts = [float(parts[2].replace(",", ".")) for parts in parsed]
    if all(parts[1] and parts[2].startswith("-") for parts in parsed):
        amounts = [-amount for amount in amounts]  # in 'day-2' and 'day-10' the dash is a hyphen
    timed = list(zip(units, amounts, strict=True))
    if len(set(units)) == 1 or set(units) == {"e", "p"}:
        return [(unit == "p", amount) for unit, amount in timed]
    if all(unit in _HOURS_IN or (unit, amount) == ("", 0) for unit, amount in timed):
        return [(False, amount * _HOURS_IN.get(unit, 0)) for unit, amount in timed]
    return []


def describe_column(cells: pd.DataFrame, key: str, most_levels: int = 100) -> dict[str, object]:
    """A column's ``kind`` (``number`` or ``text``) and, if they are few, its sorted ``levels``."""
    column = cells[key]
    description: dict[str, object] = {"kind": "number" if _holds_numbers(cells, key) else "text"}
    if column.head(10 * most_levels).nunique() <= most_levels + len(MISSING):
        levels = labels(cells, key).dropna().unique()
        if len(levels) <= most_levels:
            description["levels"] = sorted(levels)
    return description


def _holds_numbers(cells: pd.DataFrame, key: str) -> bool:
    try:
        return not is_bool_dtype(cells[key]) and bool(numbers(cells, key).notna().any())
    except InputError:
        return False


def guess_columns(cells: pd.DataFrame) -> dict[Role, list[str]]:
    """The columns whose name and values suit each role, likeliest first. For hints, never for defaults."""
    guesses: dict[Role, list[str]] = {}
    for role, patterns in _ROLE_NAMES.items():
        named = (key for pattern in patterns for key in cells if re.search(pattern, key.lower()))
        guesses[role] = [key for key in dict.fromkeys(named) if _suits(cells, key, role)]
    return guesses


def _suits(cells: pd.DataFrame, key: str, role: Role) -> bool:
    if role == "pseudotime":
        return _holds_numbers(cells, key)
    if role == "position":
        return _holds_numbers(cells, key) and bool(numbers(cells, key).dropna().between(0, 1).all())
    return 2 <= cells[key].nunique() <= min(100, len(cells) // 2)
