"""A process beside the command's own, which imports MLflow and talks to the store meanwhile.

That takes longer than a small run does, and a thread would gain nothing, as both run Python. Only
the `pcalab` program starts it: in a caller's process, MLflow is called directly.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

_pools: list[ProcessPoolExecutor] = []


@contextmanager
def helper_process() -> Iterator[None]:
    """Enter this before any thread is started."""
    others = multiprocessing.active_children()
    _pools.append(pool := ProcessPoolExecutor(1, initializer=_start))
    pool.submit(int)  # which starts the process
    ours = [child for child in multiprocessing.active_children() if child not in others]
    try:
        yield
    finally:
        _pools.clear()
        for child in ours:  # it is idle, or the command has failed and needs it no more
            child.kill()
        pool.shutdown()


class StoreAside:
    """Stands for a `Store`, in the helper process if there is one."""

    def __init__(self, uri: str):
        self._uri, self._store = uri, None if _pools else _open(uri)
        self.is_open = not _pools  # then no call waits for MLflow's import

    def later(self, method: str, *arguments: Any) -> "Future[Any]":
        if self._store is None:
            return _pools[0].submit(_call, self._uri, os.getpid(), method, arguments)
        done: Future[Any] = Future()
        try:
            done.set_result(getattr(self._store, method)(*arguments))
        except Exception as error:
            done.set_exception(error)
        return done

    def now(self, method: str, *arguments: Any) -> Any:
        answer = self.later(method, *arguments).result()
        self.is_open = True
        return answer


def _start() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # the command still has runs to mark as killed
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle ones would spin, and it multiplies nothing
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401

    from . import store  # noqa: F401


def _end_with_the_command() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _open(uri: str) -> Any:
    from .store import open_store

    return open_store(uri)


_opened = cache(_open)


def _call(uri: str, owner: int, method: str, arguments: tuple[Any, ...]) -> Any:
    store = _opened(uri)
    store.owner = owner
    return getattr(store, method)(*arguments)
