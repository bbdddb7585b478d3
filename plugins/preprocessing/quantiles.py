"""Compute the quantiles of each column, for rows that may have weights."""

from collections.abc import Sequence

import numpy as np

from pcalab.api import Array


def quantiles(values: Array, shares: Sequence[float], weights: Array | None) -> Array:
    """Return a row of column quantiles for each share. A row of weight 3 counts as three rows."""
    if weights is None:
        return np.quantile(values, shares, axis=0)
    order = values.argsort(axis=0)
    ordered = np.take_along_axis(values, order, 0)
    cumulative_weights = weights[order].cumsum(axis=0)

    def at_rank(rank: float) -> Array:
        row = np.minimum((cumulative_weights <= rank).sum(axis=0), len(values) - 1)
        return np.take_along_axis(ordered, row[np.newaxis], 0)[0]

    def interpolated(rank: float) -> Array:
        below, fraction = divmod(rank, 1)
        return at_rank(below) * (1 - fraction) + at_rank(np.ceil(rank)) * fraction

    return np.array([interpolated(rank) for rank in np.multiply(shares, weights.sum() - 1)])
