"""Filters, sorts and pages a result table."""

import math
from typing import Any, BinaryIO, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from chronotalk.v1.results_pb2 import QueryTableRequest, QueryTableResponse
from chronotalk_server.core.listing import Condition, Paging, parse_filter
from chronotalk_server.methods.feedback import InputError, listing

ROW = "\0row"
_DIRECTIONS: dict[str, Literal["ascending", "descending"]] = {
    "": "ascending",
    "asc": "ascending",
    "desc": "descending",
}


def query_table(source: BinaryIO, request: QueryTableRequest) -> QueryTableResponse:
    """Read only the columns that choose the rows, then only the row groups that hold the page."""
    file = pq.ParquetFile(source)
    paging = Paging(request)
    (start,) = paging.position(int) or [0]
    conditions, order = parse_filter(request.filter), _parse_order(request.order_by)
    named = list(dict.fromkeys([condition.field for condition in conditions] + [name for name, _ in order]))
    columns = file.schema_arrow.names
    if unknown := [name for name in named if name not in columns]:
        raise InputError(
            "UNKNOWN_COLUMN", f"The table has no column {unknown[0]!r}; it has {listing(columns, 40)}."
        )

    keys = file.read(named)
    chosen = pa.table({ROW: pa.arange(0, file.metadata.num_rows)} | {name: keys[name] for name in named})
    for condition in conditions:
        chosen = chosen.filter(_expression(condition, chosen[condition.field].type))
    start = min(max(start, 0), len(chosen))
    end = start + paging.size
    rows = (chosen.sort_by(order) if order else chosen)[ROW][start:end].to_pylist()

    response = QueryTableResponse(
        columns=columns,
        total_size=len(chosen),
        next_page_token=paging.token(end) if end < len(chosen) else "",
    )
    for record in _read_rows(file, rows):
        response.rows.add().update({name: _as_json(value) for name, value in record.items()})
    return response


def _parse_order(text: str) -> list[tuple[str, Any]]:
    order = []
    for term in filter(None, map(str.strip, text.split(","))):
        name, _, direction = term.partition(" ")
        if direction.strip().lower() not in _DIRECTIONS:
            raise InputError("INVALID_ORDER", f"Cannot sort by {term!r}. Write it as: z desc, source")
        order.append((name, _DIRECTIONS[direction.strip().lower()]))
    return order


def _expression(condition: Condition, kind: pa.DataType) -> pc.Expression:
    kind = pa.float64() if pa.types.is_integer(kind) else kind
    try:
        value = pa.scalar(condition.value).cast(kind)
    except pa.ArrowException:
        raise InputError(
            "INVALID_FILTER", f"{condition.field} holds {kind} values, and {condition.value!r} is not one."
        ) from None
    return condition.compare(pc.field(condition.field), value)


def _read_rows(file: pq.ParquetFile, rows: list[int]) -> list[dict[str, Any]]:
    records: dict[int, dict[str, Any]] = {}
    first = 0
    for group in range(file.num_row_groups):
        size = file.metadata.row_group(group).num_rows
        if wanted := [row for row in rows if first <= row < first + size]:
            found = file.read_row_group(group).take([row - first for row in wanted]).to_pylist()
            records.update(zip(wanted, found, strict=True))
        first += size
    return [records[row] for row in rows]


def _as_json(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
