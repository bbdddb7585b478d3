"""Impute each missing value from the row's other cells and a low-rank covariance."""

import numpy as np

from pcalab.api import Array, Block, Preprocessor, Rows, State, Symbol, dense

from ..library.conditional import express_estimates, fill


class LowRankImputer(Preprocessor):
    """The base class of the imputers that fill a missing cell with its conditional expectation.

    The state's `mean` and `scale` standardize the rows, and its `axes` are those of `fill`. The
    optional `damping` is a factor for each column that draws filled cells towards the mean. Filled
    cells stay between `low` and `high`, which the models of earlier releases lack.
    """

    imputer = True

    def apply(self, block: Block, state: State) -> Block:
        missing = np.isnan(block := dense(block))
        if not missing.any():
            return block
        filled = fill((block - state["mean"]) / state["scale"], missing, state["axes"])
        filled = filled * _damped_scale(state) + state["mean"]
        if "low" in state:
            filled = np.clip(filled, state["low"], state["high"])
        return np.where(missing, filled, block)

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        missing = x.isnan()
        filled = express_estimates((x - state["mean"]) / state["scale"], missing, state["axes"])
        filled = filled * _damped_scale(state) + state["mean"]
        if "low" in state:
            filled = (filled > state["low"]).where(filled, state["low"])
            filled = (filled > state["high"]).where(state["high"], filled)
        return missing.where(filled, x)


def observed_range(rows: Rows) -> State:
    """Return the part of the state that keeps filled cells within their columns' ranges."""
    if rows.weights is not None:
        rows = rows.take(rows.weights > 0)
    low, high = np.asarray(rows.extremes, float)
    return {"low": np.where(low <= high, low, -np.inf), "high": np.where(low <= high, high, np.inf)}


def _damped_scale(state: State) -> Array:
    return state["scale"] * state.get("damping", 1)
