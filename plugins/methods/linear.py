"""What the linear methods share, and the call into scikit-learn."""

import warnings
from typing import Any

import numpy as np

from pcalab.api import Array, Matrix, Method, Rows, State, Symbol, build, solve, warn


class Linear(Method):
    """Scores are (rows − `mean`) @ `weights`, which are the `components` unless the state says."""

    linear = True

    def transform(self, rows: Any, state: State) -> Any:
        return (rows - state["mean"]) @ self.weights(state)

    def weights(self, state: State) -> Array:
        return state.get("weights", state["components"].T)

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        return self.transform(x, state)


def principal(rows: Array, k: int) -> tuple[Array, Array, Array]:
    """The mean, up to k variances, and their axes as columns."""
    matrix = Matrix(Rows.of(rows))
    k = min(k, matrix.max_rank)
    found = solve(build("auto"), matrix, k)
    return matrix.mean, found.values[:k], found.vectors[:, :k]


def typical_spread(rows: Array) -> float:
    return float(np.sqrt(rows.var(axis=0).mean()))


def fitted(name: str, estimator: Any, rows: Array) -> Any:
    """scikit-learn's estimator, with our own words if it did not converge."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimator.fit(rows)
    if estimator.n_iter_ >= estimator.max_iter:
        warn(f"method={name} did not converge. Raise {name}.max_iterations, or lower k.")
    return estimator
