"""Nearest neighbours, block by block, so that no n × n matrix is ever formed."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from ..base.resources import budget
from ..data import blocks
from ..data.blocks import Array

Distance = Literal["euclidean", "cosine", "inner_product"]
TILE = 4096  # the candidates that are compared at once
MOST_QUERIES, PAIR_BYTES = 1024, 56


def nearest(
    queries: Array, candidates: Iterable[Array], count: int, distance: Distance
) -> tuple[Array, Array]:
    """Find each query's nearest candidates.

    Args:
        queries: An array with a row for each query.
        candidates: The candidates, as blocks of rows.
        count: The number of neighbours to find.
        distance: "euclidean", "cosine" or "inner_product". The inner product is negated, so that a
            smaller value is always nearer.

    Returns:
        The neighbours' positions and their distances. Each array has a row for each query, with the
        nearest neighbour first.
    """
    found, best = np.empty((len(queries), 0), int), np.empty((len(queries), 0))
    start = 0
    step = int(np.clip(budget() // (4 * PAIR_BYTES * (TILE + count)), 16, MOST_QUERIES))
    for tile in (tile for block in candidates for tile in blocks.slices(block, TILE)):
        kept = min(count, start + len(tile))
        merged = np.empty((len(queries), kept), int), np.empty((len(queries), kept))
        for at in (slice(first, first + step) for first in range(0, len(queries), step)):
            both = np.hstack([best[at], distances(queries[at], tile, distance)])
            chosen = np.argpartition(both, kept - 1, axis=1)[:, :kept]
            old = np.take_along_axis(found[at], chosen % found.shape[1], 1) if start else chosen
            merged[0][at] = np.where(chosen < best.shape[1], old, chosen - best.shape[1] + start)
            merged[1][at] = np.take_along_axis(both, chosen, 1)
        (found, best), start = merged, start + len(tile)
    order = np.lexsort((found, best), axis=1)
    return np.take_along_axis(found, order, 1), np.take_along_axis(best, order, 1)


def distances(a: Array, b: Array, distance: Distance) -> Array:
    """Return the distance from each row of `a` to each row of `b`. A NaN row is infinitely far."""
    if distance == "euclidean":
        origin = np.nan_to_num(b[0])  # squares of rows far from zero would cancel
        a, b = a - origin, b - origin
        lengths = np.square(a).sum(axis=1, keepdims=True) + np.square(b).sum(axis=1)
        result = lengths - 2 * a @ b.T
        result[result < 1e-14 * lengths] = 0
        np.sqrt(result, out=result)
    elif distance == "cosine":
        a, b = (x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-300) for x in (a, b))
        result = np.maximum(1 - a @ b.T, 0)
    else:
        result = -a @ b.T
    result[np.isnan(result)] = np.inf
    return result
