"""Estimate a row's missing cells from its other cells, under a low-rank covariance.

The axes are the columns of a d × rank array. Each has the length of its signal's standard
deviation over that of the noise.
"""

import numpy as np

from pcalab.api import Array, Symbol

MOST_PRODUCTS = 500_000  # An exported model holds d × rank² products of the axes.


def fill(z: Array, missing: Array, axes: Array) -> Array:
    """Fill the missing cells of centred rows, by a ridge regression on each row's other cells."""
    filled = np.where(missing, 0, z)
    rank = axes.shape[1]
    products = _outer_products(axes)
    incomplete = np.flatnonzero(missing.any(axis=1))
    for rows in np.array_split(incomplete, len(incomplete) * rank**2 // 512_000 + 1):
        precision = (~missing[rows] @ products).reshape(-1, rank, rank) + np.eye(rank)
        scores = np.linalg.solve(precision, (filled[rows] @ axes)[..., np.newaxis])[..., 0]
        filled[rows] += missing[rows] * (scores @ axes.T)
    return filled


def express_estimates(z: Symbol, missing: Symbol, axes: Array) -> Symbol:
    """Return what `fill` would put in each cell, for an exported model."""
    rank = axes.shape[1]
    precision = missing.where(0, 1) @ _outer_products(axes) + np.eye(rank).ravel()
    return precision.solve(missing.where(0, z) @ axes, rank) @ axes.T


def _outer_products(axes: Array) -> Array:
    """Return a row for each feature, with the flattened outer product of its row of `axes`."""
    return (axes[:, :, np.newaxis] * axes[:, np.newaxis]).reshape(len(axes), -1)
