"""The table of analyses as a queue: fair between projects, held by leases, fenced by attempt number."""

import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from chronotalk.v1.analyses_pb2 import Analysis
from chronotalk.v1.stage_pb2 import InputFile, StageContext
from chronotalk_server.core.database import Database
from chronotalk_server.core.database.catalogue import project_of
from chronotalk_server.core.database.changes import stop_topic
from chronotalk_server.core.database.schema import analyses
from chronotalk_server.core.errors import not_found

QUEUED, RUNNING = Analysis.STATE_QUEUED, Analysis.STATE_RUNNING
WORK_TOPIC, ENDED_TOPIC = "work", "ended"


@dataclass
class Claim:
    """One attempt at an analysis, with the troubles of the attempts before it."""

    analysis: Analysis
    files: dict[str, InputFile]
    interruptions: int
    crashes: int
    outage_since: float | None


def analysis_of(row: sa.Row[Any]) -> Analysis:
    analysis = Analysis.FromString(row.body)
    analysis.state, analysis.attempts = row.state, row.attempts
    for stamp, seconds in (
        (analysis.create_time, row.created),
        (analysis.start_time, row.started),
        (analysis.end_time, row.ended),
    ):
        if seconds is not None:
            stamp.FromMilliseconds(int(seconds * 1000))
    if row.state != RUNNING:
        analysis.ClearField("progress")
    return analysis


def find_analysis(transaction: sa.Connection, name: str) -> Analysis:
    if (row := transaction.execute(analyses.select().where(analyses.c.name == name)).first()) is None:
        raise not_found(name)
    return analysis_of(row)


def count_unfinished(transaction: sa.Connection, project: str) -> int:
    unfinished = analyses.c.state.in_([QUEUED, RUNNING]) & (analyses.c.project == project)
    return transaction.execute(sa.select(sa.func.count()).where(unfinished)).scalar_one()


def enqueue(
    transaction: sa.Connection, analysis: Analysis, files: dict[str, InputFile], request_id: str, digest: str
) -> None:
    now = time.time()
    transaction.execute(
        analyses.insert().values(
            name=analysis.name,
            project=project_of(analysis.name),
            dataset=analysis.dataset,
            request_id=request_id or None,
            request_digest=digest,
            labels=dict(analysis.labels),
            body=analysis.SerializeToString(),
            files=StageContext(files=files).SerializeToString(),
            state=QUEUED,
            due=0,
            attempts=0,
            interruptions=0,
            crashes=0,
            created=now,
            webhook_due=0 if analysis.webhook_uri else None,
            webhook_tries=0,
        )
    )


class Queue:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self._lease_seconds = lease_seconds

    def claim(self, *, but: list[str]) -> Claim | None:
        """Take the oldest due analysis of the project with the fewest running, or else the longest wait."""
        while True:
            now = time.time()
            is_due = (analyses.c.due <= now) & analyses.c.name.not_in(but)
            with self._database.transaction() as transaction:
                if (name := _next_in_turn(transaction, is_due)) is None:
                    return None
            with self._database.transaction(name) as transaction:
                # Of two processes that chose the same one, the second finds it no longer due.
                taken = analyses.update().where(analyses.c.name == name, is_due).returning(analyses)
                row = transaction.execute(
                    taken.values(
                        state=RUNNING,
                        due=now + self._lease_seconds,
                        attempts=analyses.c.attempts + 1,
                        interruptions=analyses.c.interruptions
                        + sa.case((analyses.c.state == RUNNING, 1), else_=0),
                        started=sa.func.coalesce(analyses.c.started, now),
                        claimed=now,
                    )
                ).first()
            if row is not None:
                files = dict(StageContext.FromString(row.files).files)
                return Claim(analysis_of(row), files, row.interruptions, row.crashes, row.outage_since)

    def renew(self, claim: Claim) -> bool:
        """Extend the lease. Like every write of a claim, it does nothing and says False once the claim is lost."""
        return self._write(claim, due=time.time() + self._lease_seconds)

    def report(self, claim: Claim) -> bool:
        return self._write(claim, claim.analysis.name, body=claim.analysis.SerializeToString())

    def release(self, claim: Claim, wait_seconds: float) -> bool:
        """Give the analysis back, for another try."""
        return self._write(
            claim,
            claim.analysis.name,
            WORK_TOPIC,
            body=claim.analysis.SerializeToString(),
            state=QUEUED,
            due=time.time() + wait_seconds,
            interruptions=claim.interruptions,
            crashes=claim.crashes,
            outage_since=claim.outage_since,
        )

    def finish(self, claim: Claim, state: int) -> bool:
        body = claim.analysis.SerializeToString()
        return self._write(
            claim, claim.analysis.name, ENDED_TOPIC, body=body, state=state, due=None, ended=time.time()
        )

    def cancel(self, name: str) -> Analysis:
        with self._database.transaction(name, stop_topic(name), ENDED_TOPIC) as transaction:
            unfinished = analyses.update().where(analyses.c.name == name, analyses.c.due.is_not(None))
            transaction.execute(
                unfinished.values(state=Analysis.STATE_CANCELLED, due=None, ended=time.time())
            )
            return find_analysis(transaction, name)

    def count_waiting(self) -> int:
        with self._database.transaction() as transaction:
            return transaction.execute(
                sa.select(sa.func.count()).where(analyses.c.state == QUEUED)
            ).scalar_one()

    def _write(self, claim: Claim, *topics: str, **values: object) -> bool:
        still_held = analyses.update().filter_by(
            name=claim.analysis.name, attempts=claim.analysis.attempts, state=RUNNING
        )
        with self._database.transaction(*topics) as transaction:
            return bool(transaction.execute(still_held.values(values)).rowcount)


def _next_in_turn(transaction: sa.Connection, is_due: sa.ColumnElement[bool]) -> str | None:
    waiting = (
        sa.select(analyses.c.project, sa.func.min(analyses.c.created).label("oldest"))
        .where(is_due)
        .group_by(analyses.c.project)
        .subquery()
    )
    others = analyses.alias()
    of_project = others.c.project == waiting.c.project
    running = sa.select(sa.func.count()).where(of_project, others.c.state == RUNNING).scalar_subquery()
    last_served = (
        sa.select(sa.func.coalesce(sa.func.max(others.c.claimed), 0)).where(of_project).scalar_subquery()
    )
    project = (
        sa.select(waiting.c.project)
        .order_by(running, last_served, waiting.c.oldest)
        .limit(1)
        .scalar_subquery()
    )
    oldest = (
        sa.select(analyses.c.name)
        .where(is_due, analyses.c.project == project.correlate(None))
        .order_by(analyses.c.created)
    )
    return transaction.scalar(oldest.limit(1))
