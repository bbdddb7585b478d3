"""The plugins that give rows, and that work on them."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar

from ..registry.plugin import Plugin
from .dataset import Dataset
from .schema import Schema


class Source(Plugin, kind="source"):
    """Gives the data. Its options stand under `data.`."""

    @abstractmethod
    def load(self) -> Dataset: ...


class Reader(Source):
    """The one source that is behind a DATA path, and behind data that is given in Python."""

    @classmethod
    def read_like(cls, schema: Schema, path: str, options: Mapping[str, Any]) -> Dataset:
        """New rows, read as the schema's were, with its columns in its order."""
        raise NotImplementedError


class Format(Plugin, kind="format"):
    """Turns a kind of file into a table or a matrix. Roles and checks are the reader's work."""

    configurable = False
    suffixes: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def read(self, files: Sequence[Path], options: Any) -> Any:
        """A DataFrame, an Arrow table, an array, a sparse matrix or a `Dataset`."""


class Engine(Plugin, kind="engine"):
    """Runs the work on streamed blocks somewhere."""

    @abstractmethod
    def start(self) -> AbstractContextManager[Callable[..., Any] | None]:
        """Gives `reduce(tasks, combine, advance)`, or None for this process's threads.

        That calls every task, reports finished ones to `advance(count)`, and combines the results.
        """
