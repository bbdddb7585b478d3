"""As much of a data set as the checks need, at little cost."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcalab.api import Array, Block, Dataset, dense, fits

from ..helpers.options import FileOptions

MOST_CELLS = 10**6


@dataclass(frozen=True)
class Glance:
    data: Dataset
    options: FileOptions

    @cached_property
    def sample(self) -> Array:
        """All the rows if they are few, and else some."""
        rows = self.data.rows
        size = max(3, min(2000, MOST_CELLS // rows.width))
        room = fits(16 * len(rows) * rows.width)
        return dense(rows.load() if len(rows) <= size and room else rows.head(size))

    @property
    def is_whole(self) -> bool:
        return len(self.sample) == len(self.data)

    @cached_property
    def values(self) -> Array:
        """The sample. If it is not whole, two more rows hold each column's extremes."""
        if self.is_whole:
            return self.sample
        rows = self.data.rows
        if rows.array is None:  # a pass is worth it only if the sample misses much of the spread
            seen = np.ma.masked_invalid(self.sample).std(axis=0).filled(0)
            if np.all(rows.moments.std() <= (1 + 6 / np.sqrt(len(self.sample))) * seen):
                return self.sample
        return np.vstack([self.sample, rows.reduce(_extremes, _wider)])


def _extremes(block: Block) -> Array:
    return np.array([np.fmin.reduce(block), np.fmax.reduce(block)], float)


def _wider(first: Array, second: Array) -> Array:
    return _extremes(np.vstack([first, second]))
