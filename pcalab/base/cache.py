"""Work that the jobs of a sweep share, within a memory limit."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np

from .errors import collect_warnings, warn
from .identity import identity
from .resources import current

T = TypeVar("T")


class Cache:
    """Drops the least recently used values past `limit` bytes, but never the newest."""

    def __init__(self, limit: float = 0):
        self.limit, self.size = limit, 0
        self._entries: OrderedDict[Hashable, tuple[Any, list[str], int]] = OrderedDict()

    def get(self, key: Any, compute: Callable[[], T]) -> T:
        """The value, computed if need be. Its warnings are given again on every use.

        The memory budget and the engine are part of every key: they decide what is sampled and
        what is streamed.
        """
        key = identity(key), current().memory, current().held, id(current().reduce)
        if key not in self._entries:
            self._shrink(0)  # an oversized value must not stay while the next is computed
            with collect_warnings() as messages:
                value = compute()
            self._entries[key] = value, messages, _size(value, set())
            self.size += self._entries[key][2]
        self._entries.move_to_end(key)
        value, messages, _ = self._entries[key]
        self._shrink(1)
        for message in messages:
            warn(message)
        return value

    def _shrink(self, kept: int) -> None:
        limit = max(0, self.limit - current().held)
        while self.size > limit and len(self._entries) > kept:
            self.size -= self._entries.popitem(last=False)[1][2]


def _size(value: Any, seen: set[int]) -> int:
    """The bytes of the arrays that a value holds."""
    if id(value) in seen or callable(value):
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, Mapping):
        value = list(value.values())
    elif not isinstance(value, list | tuple):
        value = list(getattr(value, "__dict__", {}).values())
    elif len(value) > 100 and _size(value[0], set()) + _size(value[-1], set()) < 4096:
        return _size(value[0], seen) * len(value)  # such as the names of the features
    return 64 + sum(_size(item, seen) for item in value)
