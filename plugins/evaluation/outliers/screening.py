"""Hold every row against the outlier limits, in one pass over blocks."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from pcalab.api import Array, Block, Dataset, Model, budget, dense

from .drivers import drivers_of

ROW_BYTES = 1000  # that a listed row may take, with its name, until its table is written


class Screened(NamedTuple):
    """The rows to list, in order. Distances have a line for each limit, and a column a row."""

    positions: Array
    own: Array  # by the final model
    held_out: Array  # by the fold that held the row out, or NaN
    excess: Array  # the larger of the two, over its limit
    drivers: Array  # empty for a row within the limits

    @property
    def flagged(self) -> Array:
        """Where the flagged rows stand in these arrays, the furthest out first."""
        worst = self.excess.max(axis=0)
        beyond = np.flatnonzero(worst > 1)
        return beyond[np.argsort(-worst[beyond])]


def screen(
    model: Model, data: Dataset, limits: Mapping[str, Any], sampled: Array, held_out: Array
) -> Screened:
    """`held_out` has the distances of the rows at the increasing positions `sampled`.

    All rows are listed if memory allows, and else the sampled ones and the flagged ones.
    """
    list_all = ROW_BYTES * len(data) <= budget()
    bounds = np.array(list(limits.values()))[:, np.newaxis]
    parts = []
    for start, block in _blocks(model, data):
        size = block.shape[0]
        prepared = model.prepare(block)
        own = np.array(model.distances(prepared))[: len(limits)]

        first, last = np.searchsorted(sampled, [start, start + size])
        in_sample = sampled[first:last] - start
        refitted = np.full_like(own, np.nan)
        refitted[:, in_sample] = held_out[: len(limits), first:last]

        excess = np.fmax(own, refitted) / bounds
        flagged = excess.max(axis=0) > 1
        drivers = np.full(size, "", object)
        if flagged.any():
            drivers[flagged] = drivers_of(model, limits, dense(prepared[flagged]))

        listed = flagged | list_all
        listed[in_sample] = True
        whole = Screened(start + np.arange(size), own, refitted, excess, drivers)
        parts.append([values[..., listed] for values in whole])
    return Screened(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))


def _blocks(model: Model, data: Dataset) -> Iterator[tuple[int, Block]]:
    """Each with its first row's position. They stay small if the steps add columns."""
    growth = max(1, len(model.mean) // data.rows.width)
    start = 0
    for block in data.rows.stored(max(1, data.rows.step(dense=True) // growth)):
        yield start, block
        start += block.shape[0]
