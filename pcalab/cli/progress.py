"""Progress bars on a terminal, for whatever takes longer than a moment."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import Progress

from ..base.resources import Advance

PATIENCE = 1.0  # seconds before work gets a bar


class Bars:
    def __init__(self, console: Console):
        self._shown, self._lock = console.is_terminal, threading.RLock()
        self._progress = Progress(
            console=console, transient=True, redirect_stdout=False, redirect_stderr=False
        )

    @contextmanager
    def bar(self, title: str, total: int) -> Iterator[Advance]:
        """A total of 0 is one that is not known."""
        if not self._shown:
            yield lambda done: None
            return
        with self._lock:
            name = re.sub(r"[\[\]\\]", "", title)
            task = self._progress.add_task(name, total=total or None, visible=False)
        try:
            yield partial(self._progress.advance, task)
        finally:
            with self._lock:
                self._progress.remove_task(task)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """A thread shows the bars, since work inside one library call cannot."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(0.2):
                self._show_slow_ones()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            with self.bar("Working", 0):
                yield
        finally:
            done.set()
            watcher.join()
            self._hide()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Clear the bars while something is written to the same screen."""
        with self._lock:
            self._hide()
            yield

    def _show_slow_ones(self) -> None:
        with self._lock:
            tasks = self._progress.tasks
            slow = [task.id for task in tasks if (task.elapsed or 0) > PATIENCE]
            for task in tasks:  # the first stands for all the work, until another says more
                self._progress.update(task.id, visible=task.id in (slow[1:] or slow))
            if slow:
                self._progress.start()

    def _hide(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()
