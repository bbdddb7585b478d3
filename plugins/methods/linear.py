"""The base class of the linear methods, and the fitting routines that several methods use."""

import warnings
from typing import Any

from pcalab.api import Array, Matrix, Message, Method, Rows, State, Symbol, build, solve, warn


class LinearMethod(Method):
    """A method whose scores are (rows − `state["mean"]`) @ `state["weights"]`.

    If the state has no `weights`, its transposed `components` take their place.
    """

    linear = True

    def transform(self, rows: Any, state: State) -> Any:
        return (rows - state["mean"]) @ self.weights(state)

    def weights(self, state: State) -> Array:
        return state.get("weights", state["components"].T)

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        return self.transform(x, state)


def fit_pca(rows: Array, k: int) -> tuple[Array, Array, Array]:
    """Return the mean of the rows, up to k eigenvalues, and the principal axes as columns."""
    matrix = Matrix(Rows.of(rows))
    k = min(k, matrix.max_rank)
    solution = solve(build("auto"), matrix, k)
    return matrix.mean, solution.values[:k], solution.vectors[:, :k]


def fit_estimator(method: str, estimator: Any, rows: Array) -> Any:
    """Fit and return a scikit-learn estimator. pcalab's convergence warning replaces its own."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimator.fit(rows)
    if estimator.n_iter_ >= estimator.max_iter:
        warn_unconverged(method)
    return estimator


def warn_unconverged(method: str) -> None:
    text = "method={method} did not converge. Raise {method}.max_iterations, or lower k."
    warn(Message("methods.unconverged", text, method=method))
