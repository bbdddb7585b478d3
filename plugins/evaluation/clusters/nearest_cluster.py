"""The head that assigns a new row to a cluster."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import Array, Batch, Fitted, Head, State, Symbol, slices

BLOCK_CELLS = 2**20


@dataclass(frozen=True)
class NearestCluster(Head):
    """A row's cluster: that of the nearest of some saved points, by its scores."""

    name = "nearest_cluster"

    def apply(self, batch: Batch, state: State) -> dict[str, Array]:
        return {"cluster": clusters_of(batch.scores, state)}

    def express(self, batch: Batch, state: State) -> Mapping[str, Symbol]:
        closeness = _closeness(batch.scores - state["origin"], state["points"])
        return {"cluster": closeness.best(state["clusters"])}


def clusters_of(scores: Array, state: State) -> Array:
    return state["clusters"][nearest_point(scores - state["origin"], state["points"])]


def nearest_point(rows: Array, points: Array) -> Array:
    parts = slices(rows, max(1, BLOCK_CELLS // len(points)))
    return np.concatenate([_closeness(part, points).argmax(axis=1) for part in parts])


def fit_nearest_cluster(rows: Array, clusters: Array) -> Fitted[NearestCluster]:
    """Keep the clusters' means, and the rows that would otherwise be assigned to a wrong cluster.

    This is Hart's condensed nearest-neighbour rule.
    """
    origin = rows.mean(axis=0)
    centred = rows - origin
    numbers = np.unique(clusters)
    means = np.array([centred[clusters == number].mean(axis=0) for number in numbers])
    kept = np.zeros(len(rows), bool)
    while True:
        state = {
            "origin": origin,
            "points": np.vstack([centred[kept], means]),
            "clusters": np.concatenate([clusters[kept], numbers]),
        }
        misassigned = (clusters_of(rows, state) != clusters) & ~kept
        if not misassigned.any():
            return Fitted(NearestCluster(), state)
        kept |= misassigned


def _closeness(rows: Any, points: Array) -> Any:
    """Return minus the squared distances, leaving out each row's constant squared length."""
    return rows @ (2 * points.T) - np.square(points).sum(axis=1)
