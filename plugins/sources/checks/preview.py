"""Give the checks a sample of a data set's rows, so that they need not read every row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pcalab.api import Array, Block, Dataset, dense, fits

from ..options import FileOptions

MOST_CELLS = 10**6


@dataclass(frozen=True)
class DataPreview:
    """A data set with a sample of its rows. The sample omits the categorical columns."""

    data: Dataset
    options: FileOptions

    def after(self, data: Dataset) -> "DataPreview":
        return self if data is self.data else DataPreview(data, self.options)

    @cached_property
    def names(self) -> list[str]:
        return list(self.data.features[: self.data.rows.width - len(self.data.levels)])

    @cached_property
    def sample(self) -> Array:
        """All the rows if they are few, and else some."""
        rows = self.data.rows
        size = max(10, min(2000, MOST_CELLS // rows.width))
        room = fits(16 * len(rows) * rows.width)
        block = dense(rows.load() if len(rows) <= size and room else rows.head(size))
        return block[:, : len(self.names)]

    @property
    def is_whole(self) -> bool:
        return len(self.sample) == len(self.data)

    @cached_property
    def moments(self) -> Any:
        """Of all the columns. They come with the rows' digest, which a run needs anyway."""
        rows = self.data.rows
        if rows.array is None:
            _ = Dataset(self.data.name, rows).fingerprint
        return rows.moments

    @cached_property
    def values(self) -> Array:
        """The sample. If it is not whole, two more rows hold each column's extremes."""
        if self.is_whole:
            return self.sample
        rows, width = self.data.rows, len(self.names)
        if rows.array is None:  # a pass is worth it only if the sample misses much of the spread
            seen = np.ma.masked_invalid(self.sample).std(axis=0).filled(0)
            if np.all(self.moments.std()[:width] <= (1 + 6 / np.sqrt(len(self.sample))) * seen):
                return self.sample
        return np.vstack([self.sample, rows.reduce(_extremes, _wider)[:, :width]])

    def column(self, at: int) -> Array:
        """The sample's values of one column, without its gaps."""
        column = self.sample[:, at]
        return column[np.isfinite(column)]


def _extremes(block: Block) -> Array:
    return np.array([np.fmin.reduce(block), np.fmax.reduce(block)], float)


def _wider(first: Array, second: Array) -> Array:
    return _extremes(np.vstack([first, second]))
