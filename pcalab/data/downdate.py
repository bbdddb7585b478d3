"""The leading eigenpairs of a diagonal matrix less one outer product: a row left out."""

import numpy as np
import scipy

from .blocks import Array

TOLERANCE = 1e-12


def without_one(values: Array, lost: Array, rank: int) -> tuple[Array, Array] | None:
    """Of diag(values) − lost lostᵀ, with the vectors as rows. `values` fall.

    Each is a root of the secular equation. None if the result does not check out, which ties among
    the leading values can cause.
    """
    top, weight = values[0], lost @ lost
    if not weight:
        return None
    # LAPACK adds an outer product to rising squares, so the values are counted down from the top.
    poles, unit = np.sqrt(1 - values / top), lost / np.sqrt(weight)
    found, vectors = np.empty(rank), np.empty((rank, len(values)))
    with np.errstate(all="ignore"):
        for i in range(rank):
            below, _, above, failed = scipy.linalg.lapack.dlasd4(i, poles, unit, weight / top)
            if failed:
                return None
            found[i], vectors[i] = values[i] + top * below[i] * above[i], unit / (below * above)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        misfit = vectors * (values - found[:, np.newaxis]) - np.outer(vectors @ lost, lost)
        sizes = np.abs(misfit).max(axis=1), np.abs(vectors @ vectors.T - np.eye(rank))
    right = np.all(sizes[0] <= TOLERANCE * np.sqrt(top * np.abs(found))) and np.all(
        sizes[1] <= TOLERANCE
    )
    return (found, vectors) if right else None
