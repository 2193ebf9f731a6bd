"""What scoring asks of its workers, and the default answer: threads."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Protocol

from chronotalk_server.methods.trasig import Plan, Tally, Task, Worker

TASKS_PER_WORKER = 2
"""One at work and one waiting, so that no worker idles while a tally travels."""
COLLECT_SECONDS = 0.2


class Pool(Protocol):
    def room(self, n_pending: int) -> int:
        """How many more tasks to submit now, of the `n_pending` that could run."""

    def submit(self, task: Task) -> None: ...

    def collect(self) -> list[tuple[Task, Tally | None]]:
        """Wait briefly for tasks to end. One whose worker died has no tally."""


class _Threads:
    def __init__(self, worker: Worker, executor: Executor, n_threads: int) -> None:
        self._worker = worker
        self._executor = executor
        self._capacity = TASKS_PER_WORKER * n_threads
        self._running: dict[Future[Tally], Task] = {}

    def room(self, n_pending: int) -> int:
        return self._capacity - len(self._running)

    def submit(self, task: Task) -> None:
        self._running[self._executor.submit(self._worker.run, task)] = task

    def collect(self) -> list[tuple[Task, Tally | None]]:
        done, _ = wait(self._running, COLLECT_SECONDS, FIRST_COMPLETED)
        return [(self._running.pop(future), future.result()) for future in done]


@contextmanager
def thread_pool(plan: Plan, n_threads: int) -> Iterator[Pool]:
    executor = ThreadPoolExecutor(n_threads, thread_name_prefix="permute")
    try:
        yield _Threads(Worker(plan), executor, n_threads)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
