"""Impute each missing value from the row's other cells and a low-rank covariance."""

import numpy as np

from pcalab.api import Array, Block, Preprocessor, State, Symbol, dense


class LowRankImputer(Preprocessor):
    """The base class of the imputers that fill a missing cell with its conditional expectation.

    The state's `mean` and `scale` standardize the rows. Its `axes` are the columns of a d × rank
    array, and each has the length of its signal's standard deviation over that of the noise. The
    optional `damping` is a factor for each column that draws filled cells towards the mean.
    """

    imputer = True

    def apply(self, block: Block, state: State) -> Block:
        missing = np.isnan(block := dense(block))
        if not missing.any():
            return block
        filled = fill((block - state["mean"]) / state["scale"], missing, state["axes"])
        return np.where(missing, filled * _damped_scale(state) + state["mean"], block)

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        axes = state["axes"]
        missing = x.isnan()
        known = missing.where(0, (x - state["mean"]) / state["scale"])
        precision = missing.where(0, 1) @ _outer_products(axes) + np.eye(axes.shape[1]).ravel()
        filled = precision.solve(known @ axes, axes.shape[1]) @ axes.T
        return missing.where(filled * _damped_scale(state) + state["mean"], x)


def fill(z: Array, missing: Array, axes: Array) -> Array:
    """Fill the missing cells of centred rows, by a ridge regression on each row's other cells."""
    filled = np.where(missing, 0, z)
    rank = axes.shape[1]
    products = _outer_products(axes)
    incomplete = np.flatnonzero(missing.any(axis=1))
    for rows in np.array_split(incomplete, len(incomplete) // 2000 + 1):
        precision = (~missing[rows] @ products).reshape(-1, rank, rank) + np.eye(rank)
        scores = np.linalg.solve(precision, (filled[rows] @ axes)[..., np.newaxis])[..., 0]
        filled[rows] += missing[rows] * (scores @ axes.T)
    return filled


def _damped_scale(state: State) -> Array:
    return state["scale"] * state.get("damping", 1)


def _outer_products(axes: Array) -> Array:
    """Return a row for each feature, with the flattened outer product of its row of `axes`."""
    return (axes[:, :, np.newaxis] * axes[:, np.newaxis]).reshape(len(axes), -1)
