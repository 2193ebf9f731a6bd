from contextlib import suppress
from types import SimpleNamespace

import pytest

from chronotalk_server.core.errors import ServiceError
from chronotalk_server.core.settings import Limits
from chronotalk_server.gateway import throttle


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(throttle, "time", clock)
    return clock


def admitted(limiter, caller, tries=100):
    count = 0
    for _ in range(tries):
        with suppress(ServiceError), limiter.admitted(caller):
            count += 1
    return count


def test_each_caller_gets_a_seconds_worth_at_once_and_then_the_rate(clock):
    limiter = throttle.Throttle(Limits(requests_per_second=8))
    assert (admitted(limiter, "a"), admitted(limiter, "b")) == (8, 8)
    clock.now += 0.5
    assert admitted(limiter, "a") == 4
    clock.now += 3600
    assert admitted(limiter, "a") == 8


def test_a_rate_below_one_a_second_admits_one_at_a_time(clock):
    limiter = throttle.Throttle(Limits(requests_per_second=0.25))
    counts = []
    for clock.now in (0, 3, 4):
        counts.append(admitted(limiter, "a"))
    assert counts == [1, 0, 1]


def test_open_calls_are_limited_until_one_ends(clock):
    limiter = throttle.Throttle(Limits(open_calls=2))
    with limiter.admitted("a"):
        with limiter.admitted("a"):
            assert (admitted(limiter, "a", 1), admitted(limiter, "b", 1)) == (0, 1)
        assert admitted(limiter, "a", 1) == 1
