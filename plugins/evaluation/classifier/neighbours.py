"""A saved nearest-neighbour classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import Array, State, Symbol

from .class_head import Classes


@dataclass(frozen=True)
class Neighbours(Classes):
    """A class and its share of the votes, from the nearest training rows."""

    name = "neighbours"

    def support(self, x: Array, state: State) -> Array:
        distances = _distances(x, state["points"])
        votes = np.zeros((len(x), len(state["classes"])))
        rows = np.arange(len(x))
        for _ in range(int(state["count"])):
            nearest = distances.argmin(axis=1)
            votes[rows, state["point_classes"][nearest]] += 1
            distances[rows, nearest] = np.inf
        return votes

    def express_support(self, x: Symbol, state: State) -> Symbol:
        votes = np.eye(len(state["classes"]))[state["point_classes"]]
        return _distances(x, state["points"]).nearest(int(state["count"]), votes)


def _distances(x: Any, points: Array) -> Any:
    """Squared, less each row's own squared length, which changes no order."""
    return x @ (-2 * points.T) + np.square(points).sum(axis=1)
