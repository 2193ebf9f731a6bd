"""Deletes datasets with all that came of them, on request and when their retention ends."""

import time

import sqlalchemy as sa

from chronotalk_server.core.database.catalogue import is_live
from chronotalk_server.core.database.changes import stop_topic
from chronotalk_server.core.database.schema import analyses, datasets, files
from chronotalk_server.core.runtime import Runtime

LATE_WRITE_SECONDS = 3600
"""A stage that was storing its output at the moment of deletion has ended by then."""


def delete_dataset(runtime: Runtime, name: str, *only_if: sa.ColumnElement[bool]) -> bool:
    """Delete a dataset, and say whether there was one."""
    with runtime.database.transaction() as transaction:
        bare: dict[str, object] = {
            "deleted": time.time(),
            "request_id": None,
            "display_name": "",
            "labels": {},
        }
        if not transaction.execute(datasets.update().where(is_live(name), *only_if).values(bare)).rowcount:
            return False
        removed = transaction.execute(
            analyses.delete().filter_by(dataset=name).returning(analyses.c.name, analyses.c.due)
        ).all()
        transaction.execute(files.delete().filter_by(dataset=name))
    unfinished = [analysis for analysis, due in removed if due is not None]
    with runtime.database.transaction(*unfinished, *map(stop_topic, unfinished)):
        pass
    runtime.store.delete_prefix(name)
    return True


def sweep(runtime: Runtime) -> None:
    """Delete the datasets past their retention, and finish deletions that a late stage or an outage spoilt."""
    now, retention_days = time.time(), runtime.settings.retention_days
    if retention_days is not None:
        cutoff = now - retention_days * 86_400
        is_busy = sa.exists().where(
            analyses.c.dataset == datasets.c.name, sa.func.coalesce(analyses.c.ended, now) > cutoff
        )
        expired = datasets.c.deleted.is_(None) & (datasets.c.used < cutoff) & ~is_busy
        for name in _names(runtime, expired):
            delete_dataset(runtime, name, expired)
    finish_deletions(runtime)


def finish_deletions(runtime: Runtime, *only_if: sa.ColumnElement[bool]) -> None:
    """Remove what is left in the store of datasets that were deleted."""
    is_settled = datasets.c.deleted < time.time() - LATE_WRITE_SECONDS
    for name in _names(runtime, sa.and_(datasets.c.deleted.is_not(None), *only_if)):
        runtime.store.delete_prefix(name)
        with runtime.database.transaction() as transaction:
            transaction.execute(datasets.delete().where(datasets.c.name == name, is_settled))


def _names(runtime: Runtime, condition: sa.ColumnElement[bool]) -> list[str]:
    with runtime.database.transaction() as transaction:
        return list(transaction.scalars(sa.select(datasets.c.name).where(condition)))
