"""The plugins that give rows, and that work on them."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, Self

from ..registry.plugin import Plugin
from .dataset import Dataset
from .schema import Schema


class Source(Plugin, kind="source"):
    """Gives the data. Its options stand under `data.`."""

    @abstractmethod
    def load(self) -> Dataset: ...

    def setting_aside(self, names: Sequence[str]) -> Self:
        """This source, with these columns among its data's `annotations`, and no features."""
        return self


class Reader(Source):
    """The one source that is behind a DATA path, and behind data that is given in Python."""

    @classmethod
    @abstractmethod
    def read_like(cls, schema: Schema, path: str, options: Mapping[str, Any]) -> Dataset:
        """New rows, read as the schema's were, with its columns in its order."""

    @classmethod
    @abstractmethod
    def hold(cls, data: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        """What no config can hold, or None; and the options, with names in place of arrays.

        `data` is a pandas frame, an Arrow table or a matrix, or None if there is a path.
        """

    @abstractmethod
    def load_held(self, held: Any) -> Dataset:
        """`load`, with what `hold` gave."""

    @classmethod
    @abstractmethod
    def index_of(cls, held: Any, data: Dataset) -> Any:
        """The caller's own pandas index for the rows of `data`, or None."""


class Format(Plugin, kind="format"):
    """Turns a kind of file into a table or a matrix. Roles and checks are the reader's work."""

    configurable = False
    suffixes: ClassVar[tuple[str, ...]] = ()  # with the dot
    remote: ClassVar[bool] = False  # it reads only through `path.open("rb")`, so from a store too

    @abstractmethod
    def read(self, path: Path, options: Any) -> Any:
        """A DataFrame, an Arrow table, an array or a sparse matrix.

        `options` has the `data.` keys as attributes, such as `sheet` and `encoding`.
        """

    def claims(self, path: Path) -> bool:
        """Whether a file is of this format, when `data.format` does not say."""
        return path.name.lower().endswith(tuple(suffix.lower() for suffix in self.suffixes))

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        """Which of a folder's files hold its data."""
        return list(filter(self.claims, files))

    def read_parts(self, folder: Path, parts: Sequence[Path], options: Any) -> Any:
        """As `read`, for a folder. The items of a list are stacked."""
        return [self.read(path, options) for path in parts]


class Engine(Plugin, kind="engine"):
    """Runs the work on streamed blocks somewhere."""

    @abstractmethod
    def start(self) -> AbstractContextManager[Callable[..., Any] | None]:
        """Gives `reduce(tasks, combine, advance)`, or None for this process's threads.

        That calls every task, reports finished ones to `advance(count)`, and combines the results.
        """
