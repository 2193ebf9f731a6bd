"""BLAS rounds differently with more threads, and an iterative fit can blow that up into another result."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_lock = Lock()
_limits = ExitStack()
_n_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep the BLAS libraries loaded so far to one thread.

    The limit is the whole process's, so it is lifted only when the last analysis that needs it is done.
    """
    global _n_users
    with _lock:
        _limits.enter_context(threadpool_limits(1, "blas"))
        _n_users += 1
    try:
        yield
    finally:
        with _lock:
            _n_users -= 1
            if not _n_users:
                _limits.close()
