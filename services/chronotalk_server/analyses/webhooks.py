"""Tells a caller's server that an analysis has ended, signed as the Standard Webhooks specification has it."""

import base64
import hmac
import logging
import threading
import time

import urllib3
from google.protobuf import json_format

from chronotalk.v1.analyses_pb2 import Analysis
from chronotalk_server.analyses.queue import ENDED_TOPIC, analysis_of
from chronotalk_server.core.database.catalogue import project_of
from chronotalk_server.core.database.schema import analyses
from chronotalk_server.core.metrics import WEBHOOKS
from chronotalk_server.core.runtime import Runtime
from chronotalk_server.core.settings import Project
from chronotalk_server.methods.feedback import InputError, listing

TIMEOUT_SECONDS = 10
MAX_TRIES = 36
MAX_WAIT_SECONDS = 3600
"""Waits double from a second up to this, so the tries span about a day."""
CONCURRENT_DELIVERIES = 16

logger = logging.getLogger(__name__)


def objections(uri: str, project: Project) -> list[InputError]:
    """Why the project may not send a webhook to `uri`; nothing if it may."""
    allowed = project.webhook_origins if project.webhook_secret else []
    if (origin := _origin(uri)) and origin in map(_origin, allowed):
        return []
    message = (
        f"Webhooks may go only to the origins that the operator lists for the project: {listing(allowed)}."
    )
    return [InputError("WEBHOOK_NOT_ALLOWED", message)]


def _origin(uri: str) -> tuple[str, str, int] | None:
    try:
        url = urllib3.util.parse_url(uri)  # the parser that sends it, so the two cannot disagree
    except ValueError:
        return None
    if url.scheme not in ("http", "https") or not url.host or url.auth:
        return None
    return url.scheme, url.host, url.port or {"http": 80, "https": 443}[url.scheme]


def signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signature = hmac.digest(secret.encode(), f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


class Courier:
    """Delivers each webhook at least once, from whichever process claims it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._database = runtime.database
        self._slots = threading.Semaphore(CONCURRENT_DELIVERIES)
        self._wake = threading.Event()

    def start(self) -> None:
        self._database.changes.subscribe(ENDED_TOPIC, self._wake.set)
        self._runtime.repeat(self._claim_due, 1, self._wake)

    def _claim_due(self) -> None:
        is_due = analyses.c.ended.is_not(None) & (analyses.c.webhook_due <= time.time())
        with self._database.transaction() as transaction:
            rows = transaction.execute(
                analyses.select().where(is_due).order_by(analyses.c.webhook_due).limit(100)
            ).all()
        for row in rows:
            with self._slots, self._database.transaction() as transaction:  # waits until a slot is free
                lease = {
                    "webhook_due": time.time() + 3 * TIMEOUT_SECONDS,
                    "webhook_tries": row.webhook_tries + 1,
                }
                unclaimed = (
                    analyses.update().where(is_due).filter_by(name=row.name, webhook_tries=row.webhook_tries)
                )
                claimed = transaction.execute(unclaimed.values(lease)).rowcount
            if claimed:
                self._slots.acquire()
                self._runtime.spawn(lambda row=row: self._deliver(analysis_of(row), row.webhook_tries + 1))  # type: ignore[misc]

    def _deliver(self, analysis: Analysis, tries: int) -> None:
        try:
            outcome = self._post(analysis)
        finally:
            self._slots.release()
        delivered = outcome.startswith("2")
        WEBHOOKS.labels("delivered" if delivered else "failed").inc()
        fields = {"analysis": analysis.name, "outcome": outcome, "tries": tries}
        logger.log(logging.INFO if delivered else logging.WARNING, "Webhook tried", extra={"fields": fields})
        due = (
            None if delivered or tries >= MAX_TRIES else time.time() + min(2 ** (tries - 1), MAX_WAIT_SECONDS)
        )
        with self._database.transaction() as transaction:
            transaction.execute(analyses.update().filter_by(name=analysis.name).values(webhook_due=due))

    def _post(self, analysis: Analysis) -> str:
        """The HTTP status, or what went wrong."""
        project = self._runtime.settings.project(project_of(analysis.name))
        if objections(analysis.webhook_uri, project):
            return "no longer allowed"
        body = json_format.MessageToJson(analysis, indent=None).encode()
        headers = signed_headers(project.webhook_secret, analysis.name.rpartition("/")[2], body)
        try:
            with urllib3.PoolManager(timeout=TIMEOUT_SECONDS, retries=False) as http:
                response = http.request(
                    "POST",
                    analysis.webhook_uri,
                    body=body,
                    headers=headers,
                    redirect=False,
                    preload_content=False,
                )
                response.close()
        except urllib3.exceptions.HTTPError as error:
            return type(error).__name__
        return str(response.status)
