"""Quantiles of rows that may have weights."""

from collections.abc import Sequence

import numpy as np

from pcalab.api import Array


def quantiles(values: Array, shares: Sequence[float], weights: Array | None) -> Array:
    """Of each column. Whole weights give those of the rows repeated so often."""
    if weights is None:
        return np.quantile(values, shares, axis=0)
    order = values.argsort(axis=0)
    ordered, reached = np.take_along_axis(values, order, 0), weights[order].cumsum(axis=0)

    def at(place: float) -> Array:
        row = np.minimum((reached <= place).sum(axis=0), len(values) - 1)
        return np.take_along_axis(ordered, row[np.newaxis], 0)[0]

    places = np.multiply(shares, weights.sum() - 1)
    return np.array([at(x // 1) * (1 - x % 1) + at(np.ceil(x)) * (x % 1) for x in places])
