"""What the plugins that give rows, and work on them, must do."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from .dataset import Dataset


class Source(Protocol):
    """Gives the data. Its options stand under `data.`.

    Optional: `warn_of_data(data)`, which is called once with what was loaded.
    """

    def load(self) -> Dataset: ...


class Engine(Protocol):
    """Runs the work on streamed blocks somewhere.

    `start` gives `reduce(tasks, combine, advance)`, which calls every task, reports finished
    ones to `advance(count)` and combines their results; or None for this process's threads.
    """

    def start(self) -> AbstractContextManager[Callable[..., Any] | None]: ...
