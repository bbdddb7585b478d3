"""Making, matching and sorting the names of columns and rows."""

import re
from collections.abc import Container, Iterable, Sequence
from typing import Any


def numbered(prefix: str, count: int) -> list[str]:
    """`PC1`, `PC2`, … for the prefix `PC`."""
    return [f"{prefix}{i}" for i in range(1, count + 1)]


def match_names(wanted: Iterable[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name stands, or None.

    An exact name wins. Otherwise case and surrounding spaces are ignored, if only one name fits.
    """
    exact: dict[str, int | None] = {}
    loose: dict[str, int | None] = {}
    for position, name in enumerate(names):
        for table, key in ((exact, name), (loose, _loose(name))):
            table[key] = None if key in table else position
    return [exact[name] if name in exact else loose.get(_loose(name)) for name in wanted]


def _loose(name: str) -> str:
    return name.strip().removeprefix("'").casefold()  # our CSVs put ' before a formula


def natural(name: str) -> list[Any]:
    """A sort key that puts s2 before s10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def title(name: str) -> str:
    """A plugin's name as a heading."""
    return name.replace("_", " ").capitalize()


def apart(name: str, taken: Container[str]) -> str:
    """The name, with underscores after it until it is none of those taken."""
    return apart(f"{name}_", taken) if name in taken else name
