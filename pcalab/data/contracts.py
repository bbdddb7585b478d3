"""The base classes of the plugins that read data, and of the engines that work on it."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from ..registry.plugin import Plugin
from .dataset import Dataset
from .decisions import Decision
from .profile import Profile
from .schema import Schema


class Source(Plugin, kind="source"):
    """A plugin that provides the data. Its options are the keys under `data.`."""

    @abstractmethod
    def load(self) -> Dataset:
        """Return the data set."""

    def setting_aside(self, names: Sequence[str]) -> Self:
        """Return a copy of this source that treats some columns as annotations, not as features.

        Args:
            names: The columns that other plugins claim.
        """
        return self


class Reader(Source):
    """The one source that reads a DATA path, and data that is passed in Python.

    A reader calls `run_checks` and `conclude_checks` itself, because it reads later files by their
    decisions. The host calls them for every other source.
    """

    @classmethod
    @abstractmethod
    def read_like(cls, schema: Schema, path: str, options: Mapping[str, Any]) -> Dataset:
        """Read new rows in the way that a model's training rows were read.

        Args:
            schema: The model's `inputs`.
            path: The file, the folder or the URI.
            options: The `data.` keys that the user set for the new rows.

        Returns:
            A data set with the schema's columns, in the schema's order.
        """

    @classmethod
    def batches_in(cls, schema: Schema, path: str, options: Mapping[str, Any]) -> list[str]:
        """Find the files of a folder that are each a batch of new rows, such as daily logs.

        Args:
            schema, path, options: These are the same as for `read_like`.

        Returns:
            The paths of those files, or `[path]` if the path can only be read as a whole.
        """
        return [path]

    @classmethod
    @abstractmethod
    def hold(cls, data: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        """Separate data that is passed in Python from the options that a config can store.

        Args:
            data: A pandas frame, an Arrow table or a matrix, or None if the options give a path.
            options: The `data.` keys. Some may be arrays, such as the labels.

        Returns:
            The object to pass to `load_held`, or None if a config can store everything, and the
            options with names in place of the arrays.
        """

    @abstractmethod
    def load_held(self, held: Any) -> Dataset:
        """Return the data set for data that was passed in Python.

        Args:
            held: The object that `hold` returned.
        """

    @classmethod
    @abstractmethod
    def index_of(cls, held: Any, data: Dataset) -> Any:
        """Return the caller's own pandas index for the rows of a data set, or None.

        Args:
            held: The object that `hold` returned.
            data: The data set that `load_held` returned, or some of its rows.
        """


class Format(Plugin, kind="format"):
    """A plugin that reads one kind of file. The reader assigns the roles and runs the checks.

    Attributes:
        suffixes: The endings of the format's file names, with the dot.
        remote: Whether the plugin reads only through `path.open("rb")`, so that it can read from an
            object store too.
    """

    configurable = False
    suffixes: ClassVar[tuple[str, ...]] = ()
    remote: ClassVar[bool] = False

    @abstractmethod
    def read(self, path: Path, options: Any) -> Any:
        """Return a file's contents as a `TypedTable`, or as a `Dataset` if the file is a matrix.

        A DataFrame, an Arrow table, an array or a sparse matrix is converted to one of those.

        Args:
            path: The file.
            options: The `data.` keys as attributes, such as `sheet` and `encoding`.
        """

    def claims(self, path: Path) -> bool:
        """Return whether a file has this format. It is asked when `data.format` is not set.

        Args:
            path: The file.
        """
        return path.name.lower().endswith(tuple(suffix.lower() for suffix in self.suffixes))

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        """Return the files of a folder that hold its data.

        Args:
            folder: The folder that the user named.
            files: The files in the folder.
        """
        return list(filter(self.claims, files))

    def read_parts(self, folder: Path, parts: Sequence[Path], options: Any) -> Any:
        """Return a folder's contents as `read` does, or as a list of pieces to be stacked.

        Args:
            folder: The folder that the user named.
            parts: The files that the method `parts` chose.
            options: The `data.` keys as attributes.
        """
        return [self.read(path, options) for path in parts]


@dataclass(frozen=True)
class Check(Plugin, kind="check"):
    """A plugin that looks at the table of every source, and returns decisions about the table.

    Attributes:
        early: Whether the check decides what the rows are or what names them. Such a check runs
            before the keys that name rows are applied, and before a file of labels is joined.
        for_later_files: Whether the check also runs on a file that is read after training, where
            it may name the rows or leave rows out.
    """

    configurable = False
    early: ClassVar[bool] = False
    for_later_files: ClassVar[bool] = False

    @abstractmethod
    def check(self, table: Profile) -> Iterable[Decision]:
        """Return the decisions. A check never changes the table itself.

        Args:
            table: The columns and the training rows.
        """


class Engine(Plugin, kind="engine"):
    """A plugin that decides where the work on streamed blocks runs."""

    @abstractmethod
    def start(self) -> AbstractContextManager[Callable[..., Any] | None]:
        """Start the workers for the length of a `with` block.

        Returns:
            A context manager that gives None to use this process's threads, or else a function
            `reduce(tasks, combine, advance)`. That function calls every task, reports finished
            tasks to `advance(count)`, and returns the combined results.
        """
