"""Search for some rows' neighbours among other vectors, and count how many are the true ones."""

from typing import NamedTuple

import numpy as np

from pcalab.api import Array, Context, Distance, nearest, seeded_choice

MOST_PAIRS = 25_000_000  # of a query and a row


class Found(NamedTuple):
    hits: Array  # for each query, the share of its true neighbours
    precision: float  # the share that has the query's label

    @property
    def recall(self) -> float:
        return float(self.hits.mean())


class Search:
    def __init__(self, context: Context, x: Array, count: int, distance: Distance):
        self.x, self.count, self.distance, self.labels = x, count, distance, context.data.labels
        self.queries = seeded_choice(len(x), max(200, MOST_PAIRS // len(x)), context.seed)
        truth = context.shared("truth", lambda: self._neighbours(x, x))
        # A row as near as the last true neighbour is as good as that one: pixels and counts tie.
        self.reach = self._distance(truth[:, -1])
        self.reach += 1e-9 * np.abs(self.reach)
        self.precision = self._precision(truth)

    def among(self, stored: Array, asked: Array | None = None) -> Found:
        """`asked` holds the rows as queries, if that is not how they are stored."""
        found = self._neighbours(stored, stored if asked is None else asked)
        hits = [self._distance(column) <= self.reach for column in found.T]
        return Found(np.mean(hits, axis=0), self._precision(found))

    def _neighbours(self, stored: Array, asked: Array) -> Array:
        """Each query's nearest rows, other than itself."""
        found, _ = nearest(asked[self.queries], [stored], self.count + 1, self.distance)
        order = np.argsort(found == self.queries[:, np.newaxis], axis=1, kind="stable")
        return np.take_along_axis(found, order, 1)[:, :-1]

    def _precision(self, found: Array) -> float:
        labels = self.labels
        if labels is None or not (known := labels[self.queries] != "").any():
            return np.nan
        return float(np.mean((labels[found] == labels[self.queries, np.newaxis])[known]))

    def _distance(self, others: Array) -> Array:
        """The true one, from each query to one row, up to a monotone change."""
        a, b = self.x[self.queries], self.x[others]
        if self.distance == "euclidean":
            return np.square(a - b).sum(axis=1)
        lengths = np.linalg.norm(b, axis=1) if self.distance == "cosine" else 1
        return -np.einsum("ij,ij->i", a, b) / np.maximum(lengths, 1e-300)
