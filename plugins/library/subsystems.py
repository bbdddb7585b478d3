"""Solve many small linear systems, each of which takes some rows and columns of one matrix."""

from collections.abc import Iterator

import numpy as np

from pcalab.api import Array


def by_count(mask: Array) -> Iterator[tuple[Array, Array]]:
    """Group the rows of a mask by their number m of true cells, leaving out the rows with none.

    Yields:
        The positions of r rows as an r × 1 array, and their true columns as an r × m array.
    """
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    counts = np.bincount(rows, minlength=len(mask))
    starts = np.cumsum(counts) - counts
    for count in np.flatnonzero(np.bincount(counts)[1:]) + 1:
        group = np.flatnonzero(counts == count)[:, np.newaxis]
        yield group, columns[starts[group] + np.arange(count)]


def solve_each(matrix: Array, columns: Array, sides: Array) -> Array:
    """Solve `matrix[c][:, c] @ x = b` for each row c of `columns` and b of `sides`.

    The matrix must be positive definite.
    """
    count, size = columns.shape
    if count < 30 * size or size > 8:
        systems = matrix[columns[:, :, np.newaxis], columns[:, np.newaxis]]
        return np.linalg.solve(systems, sides[..., np.newaxis])[..., 0]
    # LAPACK's overhead outweighs so small a system, so all are eliminated side by side.
    columns = np.ascontiguousarray(columns.T)
    systems = matrix.take(columns[:, np.newaxis] * len(matrix) + columns)
    x = sides.T.copy()
    for j in range(size - 1):
        factors = systems[j + 1 :, j] / systems[j, j]
        systems[j + 1 :, j + 1 :] -= factors[:, np.newaxis] * systems[j, j + 1 :]
        x[j + 1 :] -= factors * x[j]
    for j in reversed(range(size)):
        x[j] /= systems[j, j]
        x[:j] -= systems[:j, j] * x[j]
    return x.T
