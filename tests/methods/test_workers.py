from threading import Event

import pytest

from chronotalk_server.methods.workers import Workers


def test_outcomes_keep_the_order_of_their_tasks_and_parts_share_the_progress():
    shares = []
    first, second = Workers(3, lambda done, total: shares.append(done / total)).parts(2)

    assert first.map(str, [1, 2]) + second.map(str, [3]) == ["1", "2", "3"]
    assert shares == [0.25, 0.5, 1]


def test_waiting_tasks_are_dropped_once_the_caller_gives_up():
    begun = []

    def job(task):
        begun.append(task)
        Event().wait(0.05)

    def give_up(done, total):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        Workers(2, give_up).map(job, range(1000))
    assert len(begun) < 1000
