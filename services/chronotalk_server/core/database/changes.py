"""Wakes whoever waits for a change in the database: in this process and, with PostgreSQL, in every other.

Word can be lost while a connection is down, so a waiter also looks for itself now and then.
"""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import sqlalchemy as sa

CHANNEL = "chronotalk"


def stop_topic(analysis: str) -> str:
    """The topic that tells whoever runs an analysis to stop. Its other changes go by its bare name."""
    return f"stop:{analysis}"


class Changes:
    def __init__(self, postgres: sa.Engine | None) -> None:
        self._postgres = postgres
        self._sender = uuid.uuid4().hex
        self._subscribers: dict[str, list[Callable[[], object]]] = {}
        self._lock = threading.Lock()

    def subscribe(self, topic: str, callback: Callable[[], object]) -> None:
        with self._lock:
            self._subscribers.setdefault(topic, []).append(callback)

    @contextmanager
    def subscribed(self, topic: str, callback: Callable[[], object]) -> Iterator[None]:
        self.subscribe(topic, callback)
        try:
            yield
        finally:
            with self._lock:
                self._subscribers[topic].remove(callback)
                if not self._subscribers[topic]:
                    del self._subscribers[topic]

    def deliver(self, topics: Iterable[str]) -> None:
        """Tell this process."""
        with self._lock:
            callbacks = [callback for topic in topics for callback in self._subscribers.get(topic, ())]
        for callback in callbacks:
            callback()

    def send(self, transaction: sa.Connection, topics: Iterable[str]) -> None:
        """Tell the other processes, once the transaction commits."""
        if self._postgres:
            for topic in topics:
                transaction.execute(sa.select(sa.func.pg_notify(CHANNEL, f"{self._sender} {topic}")))

    def listen(self, stopping: threading.Event) -> None:
        """Deliver what other processes send, until told to stop or the connection fails."""
        assert self._postgres is not None
        with closing(self._postgres.raw_connection()) as pooled:
            connection: Any = pooled.driver_connection
            pooled.detach()
            connection.autocommit = True
            connection.execute(f"LISTEN {CHANNEL}")
            while not stopping.is_set():
                for notice in connection.notifies(timeout=1):
                    sender, _, topic = notice.payload.partition(" ")
                    if sender != self._sender:
                        self.deliver([topic])
