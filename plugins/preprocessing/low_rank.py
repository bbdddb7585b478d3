"""Fill each gap with its expected value, given the row's other cells and a low-rank covariance."""

import numpy as np

from pcalab.api import Array, Block, Preprocessor, State, Symbol, dense


class LowRankFilling(Preprocessor):
    """Its state has a `mean` and a `scale`, and `axes` for the rows that these standardize.

    The length of an axis is its signal's deviation over that of the noise. A `damping` draws each
    column's filled cells towards the mean.
    """

    imputer = True

    def apply(self, block: Block, state: State) -> Block:
        missing = np.isnan(block := dense(block))
        if not missing.any():
            return block
        filled = fill((block - state["mean"]) / state["scale"], missing, state["axes"])
        return np.where(missing, filled * _spread(state) + state["mean"], block)

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        axes, missing = state["axes"], x.isnan()
        known = missing.where(0, (x - state["mean"]) / state["scale"])
        precision = missing.where(0, 1) @ _pairs(axes) + np.eye(axes.shape[1]).ravel()
        filled = precision.solve(known @ axes, axes.shape[1]) @ axes.T
        return missing.where(filled * _spread(state) + state["mean"], x)


def fill(z: Array, missing: Array, axes: Array) -> Array:
    """For centred rows. It is a small ridge regression on each row's observed cells."""
    filled, rank = np.where(missing, 0, z), axes.shape[1]
    pairs = _pairs(axes)
    incomplete = np.flatnonzero(missing.any(axis=1))
    for rows in np.array_split(incomplete, len(incomplete) // 2000 + 1):
        precision = (~missing[rows] @ pairs).reshape(-1, rank, rank) + np.eye(rank)
        scores = np.linalg.solve(precision, (filled[rows] @ axes)[..., np.newaxis])[..., 0]
        filled[rows] += missing[rows] * (scores @ axes.T)
    return filled


def _spread(state: State) -> Array:
    return state["scale"] * state.get("damping", 1)


def _pairs(axes: Array) -> Array:
    return (axes[:, :, np.newaxis] * axes[:, np.newaxis]).reshape(len(axes), -1)
