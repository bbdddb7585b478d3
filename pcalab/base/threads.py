"""Run block work on this process's cores, within the thread limits that the user has set."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy  # noqa: F401  (loads its BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController, threadpool_limits

T = TypeVar("T")
_limiting = threading.Lock()
_allowed: list[int] = []  # the count from before the limit, while it holds
_limits: list[int] = []  # of each `limited_threads` that holds


def _blas() -> Any:
    """SciPy brings a BLAS of its own, and is imported only once it is needed."""
    return _controller("scipy.linalg" in sys.modules)


@cache
def _controller(with_scipy: bool) -> Any:
    return ThreadpoolController().select(user_api="blas")


@cache
def _threads_without_blas() -> int:
    """For a BLAS that threadpoolctl cannot ask, such as Apple's Accelerate.

    The variables are read once, as a BLAS reads them.
    """
    import joblib

    cores: int = joblib.cpu_count()
    for variable in ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS"):
        asked = os.environ.get(variable, "").split(",")[0].strip()  # OpenMP takes a list
        if asked.isdecimal() and int(asked) > 0:
            return min(int(asked), cores)
    return cores


def thread_count() -> int:
    """Return how many threads the user allows BLAS, by the environment or threadpoolctl."""
    counts = _allowed[:] or [library.num_threads for library in _blas().lib_controllers]
    return min((counts or [_threads_without_blas()]) + _limits)


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """Hold our own passes to `count` threads, and each library that threadpoolctl sees."""
    import scipy.linalg  # noqa: F401  (the limit holds only for a BLAS that is loaded by then)

    _limits.append(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        _limits.remove(count)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread. Passes over row blocks still use all the threads allowed.

    Small products are faster in one thread, and idle BLAS threads do not spin while a pass needs
    the cores.

    Yields:
        Nothing. The limit lasts until the `with` block ends.
    """
    # The limit is global: two callers that restored it in the wrong order would leave it at one.
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        _allowed.append(thread_count())
        with _blas().limit(limits=1):
            yield
    finally:
        _allowed.clear()
        _limiting.release()


def in_threads(tasks: Sequence[Callable[[], T]], stop: threading.Event) -> list[T]:
    """Run each task in a thread of its own, with one BLAS thread each.

    `stop` is set on an error or Ctrl-C, so that the other tasks can end early.
    """
    if len(tasks) == 1:
        return [tasks[0]()]
    with one_blas_thread(), ThreadPoolExecutor(len(tasks) - 1) as pool:
        try:
            others = [pool.submit(task) for task in tasks[1:]]
            return [tasks[0](), *(future.result() for future in others)]
        finally:
            stop.set()


def in_order(work: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    """`map`, in threads that work on the next few items meanwhile."""
    waiting: deque[Future[T]] = deque()
    with ThreadPoolExecutor(count := thread_count()) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > count:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
