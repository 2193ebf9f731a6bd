"""What the datasets and analyses services both need from the tables: live datasets, their files, pages."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from chronotalk_server.core.database.schema import datasets, files
from chronotalk_server.core.errors import not_found
from chronotalk_server.core.listing import Condition, Paging, parse_filter
from chronotalk_server.methods.feedback import InputError


def project_of(name: str) -> str:
    """The project of any resource name, ``projects/{project}/...``."""
    return name.split("/")[1]


def file_key(dataset: str, sha256: str) -> str:
    return f"{dataset}/files/{sha256}"


def is_live(dataset: str) -> sa.ColumnElement[bool]:
    return (datasets.c.name == dataset) & datasets.c.deleted.is_(None)


def use_dataset(transaction: sa.Connection, name: str) -> None:
    """Restart a dataset's retention, and hold off its deletion until the transaction ends."""
    if not transaction.execute(datasets.update().where(is_live(name)).values(used=time.time())).rowcount:
        raise not_found(name)


def files_of(transaction: sa.Connection, dataset: str) -> Sequence[sa.Row[Any]]:
    """A dataset's files, oldest first."""
    return transaction.execute(files.select().where(files.c.dataset == dataset).order_by(files.c.added)).all()


def newest_first(
    transaction: sa.Connection,
    table: sa.Table,
    request: Any,
    *only: sa.ColumnElement[bool],
    **fields: Callable[[str], object],
) -> tuple[Sequence[sa.Row[Any]], str]:
    """One page of a list request, and the next page's token.

    Its filter may name labels and `fields`, each of which turns text into a value of its column.
    """
    paging = Paging(request)
    conditions = [_sql(table, condition, fields) for condition in parse_filter(request.filter)]
    if after := paging.position(float, str):
        conditions.append(sa.tuple_(table.c.created, table.c.name) < sa.tuple_(*map(sa.literal, after)))
    query = table.select().where(table.c.project == project_of(request.parent), *only, *conditions)
    rows = transaction.execute(
        query.order_by(table.c.created.desc(), table.c.name.desc()).limit(paging.size + 1)
    ).all()
    page = rows[: paging.size]
    return page, paging.token(page[-1].created, page[-1].name) if len(rows) > len(page) else ""


def _sql(
    table: sa.Table, condition: Condition, fields: dict[str, Callable[[str], object]]
) -> sa.ColumnElement[bool]:
    if condition.field in fields:
        return condition.compare(table.c[condition.field], fields[condition.field](condition.value))
    if condition.field.startswith("labels."):
        return condition.compare(
            table.c.labels[condition.field.removeprefix("labels.")].as_string(), condition.value
        )
    known = ", ".join([*fields, "labels.KEY"])
    raise InputError("INVALID_FILTER", f"The filter names {condition.field!r}; it may name {known}.")
