"""The base class of all plugins, and of commands.

The base class of each other kind is in the `contracts.py` of the layer that calls the kind.
"""

import argparse
import types
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar, TypeVar

from .options import construct, values_of

BASES: dict[str, type["Plugin"]] = {}  # by kind
P = TypeVar("P", bound="Plugin")


class Plugin(ABC):  # noqa: B024
    """A frozen dataclass whose fields are its options. Each needs a default.

    A field called `seed` follows the run's seed, unless the user sets it.

    A plugin with `is_adapter` is used whenever a key of its kind names outside code, as in
    `method=umap.UMAP`. Its fields are `model`, `params` and `seed`. The instance is named after
    the class, and gets the keys of that section, such as `UMAP.n_neighbors`, in `params`.
    """

    name: ClassVar[str]
    configurable: ClassVar[bool] = True  # users choose it, and its name is a section of the config
    uses: ClassVar[tuple[str, ...]] = ()  # plugins that it gets, with the user's options
    imports: ClassVar[tuple[str, ...]] = ()  # its options that may name code to import
    is_adapter: ClassVar[bool] = False  # it makes a plugin of its kind from outside code
    phrase: ClassVar[str] = ""  # what it does, for the methods paragraph

    def __init_subclass__(cls, kind: str = "") -> None:
        if kind:
            BASES[kind] = cls

    def phrase_for(self, state: Any) -> str:
        """Return what a fitted plugin really did, for the methods paragraph.

        Args:
            state: The state that the plugin learned. By default, `phrase` holds for any state.
        """
        return self.phrase

    def claimed_columns(self) -> Sequence[str]:
        """Columns that its options name. They are no features, and stay in `data.annotations`."""
        return ()

    def warn_of_data(self, data: Any) -> None:  # noqa: B027
        """Sees the whole `Dataset` once, before anything is fitted."""


class Command(Plugin, kind="command"):
    """A subcommand of `pcalab`. The first line of its docstring appears in `pcalab --help`.

    Every command gets the flag `--plugin`. Import slow libraries inside `run`, because
    `pcalab --help` imports every command.
    """

    configurable = False

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """Declare the command's arguments.

        Args:
            parser: The command's own parser.
        """

    @abstractmethod
    def run(self, arguments: argparse.Namespace) -> int | None:
        """Do the command's work. Raise `UserError` for a mistake in the input.

        Args:
            arguments: The parsed arguments.

        Returns:
            The exit status. None means 0.
        """


def class_of(value: Any) -> type:
    """Return a class as it is, or the class of an instance."""
    return value if isinstance(value, type) else type(value)


def kind_of(cls: type) -> str | None:
    """Return the kind of a plugin's class, by its base class or else by the methods that it has."""
    inherited = [kind for kind, base in BASES.items() if issubclass(cls, base)]
    needed = {kind: base.__abstractmethods__ for kind, base in BASES.items()}
    fitting = [x for x, names in needed.items() if names and all(hasattr(cls, n) for n in names)]
    return max(inherited or fitting, key=lambda kind: len(needed[kind]), default=None)


@cache
def with_base(cls: type, base: type[P]) -> type[P]:
    """A plugin need not inherit from its kind's base class. It gets the defaults all the same."""
    if issubclass(cls, base):
        return cls
    members = {
        "__module__": cls.__module__,
        "__doc__": cls.__doc__,
        "__reduce__": lambda self: (_rebuilt, (cls, base, values_of(self))),
    }
    return types.new_class(cls.__name__, (cls, base), exec_body=lambda body: body.update(members))


def as_kind(plugin: Any, base: type[P]) -> P:
    """`with_base`, for an instance."""
    return plugin if isinstance(plugin, base) else _rebuilt(type(plugin), base, values_of(plugin))


def _rebuilt(cls: type, base: type[P], values: dict[str, Any]) -> P:
    return construct(with_base(cls, base), values)
