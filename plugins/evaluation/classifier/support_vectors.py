"""A saved support vector machine, with an RBF kernel."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from pcalab.api import Array, State, Symbol, require

from .class_head import Classes


@dataclass(frozen=True)
class SupportVectors(Classes):
    """The class that wins the most contests between two classes. It has no probabilities."""

    name = "support_vectors"
    has_probabilities = False

    def support(self, x: Array, state: State) -> Array:
        weights, gains, base = _contests(state)
        kernel = np.exp(_exponents(x, np.square(x).sum(axis=1, keepdims=True), state))
        first_wins = kernel @ weights + state["intercepts"] > 0
        return first_wins @ gains + base

    def express_support(self, x: Symbol, state: State) -> Symbol:
        weights, gains, base = _contests(state)
        require(8 * weights.shape[0] * weights.shape[1], "Exporting classifier.model=svm")
        kernel = _exponents(x, (x * x).sum(), state).exp()
        first_wins = kernel @ weights.toarray() + state["intercepts"] > 0
        return first_wins.where(1, 0) @ gains.toarray() + base


def _exponents(x: Any, squared_lengths: Any, state: State) -> Any:
    points = state["points"]
    distances = x @ (-2 * points.T) + np.square(points).sum(axis=1) + squared_lengths
    return distances * -state["gamma"]


def _contests(state: State) -> tuple[Any, Any, Array]:
    """For each pair of classes: the points' weights, and the votes moved if the first one wins.

    The third value holds the votes if the second always wins. `duals` is laid out as in LIBSVM:
    a column for each point, and a row for each class other than the point's own.
    """
    count = len(state["classes"])
    first, second = np.triu_indices(count, 1)
    pair_of = np.zeros((count, count), int)
    pair_of[first, second] = pair_of[second, first] = np.arange(len(first))
    row, point = np.indices(state["duals"].shape).reshape(2, -1)
    own = state["point_classes"][point]
    pair = pair_of[own, row + (row >= own)]
    shape = len(state["points"]), len(first)
    weights = scipy.sparse.csr_array((state["duals"].ravel(), (point, pair)), shape)
    votes = scipy.sparse.csr_array(np.eye(count))
    return weights, votes[first] - votes[second], np.arange(count)
