"""Keeps one caller from crowding out the others."""

import time
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from chronotalk_server.core.errors import Code, ServiceError, over_limit
from chronotalk_server.core.settings import Limits


class Throttle:
    """A token bucket for each caller, which holds a second's worth, and a count of their open calls."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._full_at: OrderedDict[str, float] = OrderedDict()
        self._open: Counter[str] = Counter()

    @contextmanager
    def admitted(self, caller: str) -> Iterator[None]:
        if self._open[caller] >= self._limits.open_calls:
            raise self._refusal("open_calls", "Too many calls are open at once")
        self._take_token(caller)
        self._open[caller] += 1
        try:
            yield
        finally:
            self._open[caller] -= 1
            if not self._open[caller]:
                del self._open[caller]

    def _take_token(self, caller: str) -> None:
        now, interval = time.monotonic(), 1 / self._limits.requests_per_second
        while self._full_at and next(iter(self._full_at.values())) <= now:
            self._full_at.popitem(last=False)  # a full bucket is the same as none
        owed = max(0, self._full_at.get(caller, now) - now)
        if owed > max(0, 1 - interval):
            raise self._refusal("requests_per_second", "Too many requests came in one second")
        self._full_at[caller] = now + owed + interval
        self._full_at.move_to_end(caller)

    def _refusal(self, limit: str, found: str) -> ServiceError:
        message = over_limit(limit, getattr(self._limits, limit), found).message
        return ServiceError(Code.RESOURCE_EXHAUSTED, "RATE_LIMITED", message, retryable=True)
