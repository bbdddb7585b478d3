"""Search for the queries' neighbours among stored vectors, and count how many are true ones."""

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

import numpy as np

from pcalab.api import Array, Context, Dataset, Distance, budget, dense, nearest, seeded_choice

T = TypeVar("T")
MOST_PAIRS = 25_000_000  # of a query and a row
FEWEST_QUERIES = 200


class Found(NamedTuple):
    hits: Array  # for each query, the share of its true neighbours
    precision: float  # the share that has the query's label
    rescored: float  # the recall, once the full vectors have reordered all the candidates

    @property
    def recall(self) -> float:
        return float(self.hits.mean())


class Search:
    """The rows of `context` are stored. The queries are `held_out`, or else those rows too."""

    def __init__(
        self,
        context: Context,
        held_out: Dataset | None,
        *,
        neighbours: int,
        candidates: int,
        distance: Distance,
    ):
        self.context = context
        self.neighbours = neighbours
        self.distance = distance
        self.documents = context.data
        self.stored = dense(context.model.prepare(self.documents.rows.load()))
        count, width = self.stored.shape
        self.candidates = min(candidates, count - 1)

        pool = self.documents if held_out is None else held_out
        fit_in_memory = budget() // (64 * width)
        most = max(FEWEST_QUERIES, min(MOST_PAIRS // count, fit_in_memory))
        which = seeded_choice(len(pool), most, context.seed)
        self.queries = pool.take(which)
        self.is_sample = len(which) < len(pool)
        self.asked = dense(context.model.prepare(self.queries.rows.load()))
        self._own_rows = which if held_out is None else None
        self._key = None if held_out is None else held_out.fingerprint

        near = self.shared("truth", lambda: self._nearest(self.stored, self.asked, neighbours + 1))
        self._truth = near[:, :-1]
        self.precision = self._precision(self._truth)
        # A row as near as the last true neighbour is as good as that one: pixels and counts tie.
        self._reach = self._distance(self.asked, near[:, -2])
        self._reach += 1e-9 * np.abs(self._reach)
        self._has_tie = self._distance(self.asked, near[:, -1]) <= self._reach

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, done once in a sweep for these queries."""
        return self.context.shared((self._key, key), compute)

    def among(self, stored: Array, asked: Array) -> Found:
        """Search with other vectors for the same stored rows and queries."""
        found = self._nearest(stored, asked, self.candidates)
        is_true = self._is_true(found)
        count = self.neighbours
        return Found(
            hits=is_true[:, :count].mean(axis=1),
            precision=self._precision(found[:, :count]),
            rescored=float(np.minimum(is_true.sum(axis=1), count).mean() / count),
        )

    def through(self, transform: Callable[[Array], Array]) -> Found:
        return self.among(transform(self.stored), transform(self.asked))

    def _nearest(self, stored: Array, asked: Array, count: int) -> Array:
        """Each query's nearest rows, other than itself."""
        if self._own_rows is None:
            return nearest(asked, [stored], count, self.distance)[0]
        found, _ = nearest(asked, [stored], count + 1, self.distance)
        order = np.argsort(found == self._own_rows[:, np.newaxis], axis=1, kind="stable")
        return np.take_along_axis(found, order, 1)[:, :-1]

    def _is_true(self, found: Array) -> Array:
        is_true = np.zeros(found.shape, bool)
        for neighbour in self._truth.T:
            is_true |= found == neighbour[:, np.newaxis]
        tied = self._has_tie
        asked, reach = self.asked[tied], self._reach[tied]
        is_true[tied] = np.column_stack([self._distance(asked, x) <= reach for x in found[tied].T])
        return is_true

    def _precision(self, found: Array) -> float:
        labels, wanted = self.documents.labels, self.queries.labels
        if labels is None or wanted is None or not (known := wanted != "").any():
            return np.nan
        return float(np.mean((labels[found] == wanted[:, np.newaxis])[known]))

    def _distance(self, asked: Array, others: Array) -> Array:
        """The true one, from each query to one row, up to a monotone change."""
        a, b = asked, self.stored[others]
        if self.distance == "euclidean":
            return np.square(a - b).sum(axis=1)
        lengths = np.linalg.norm(b, axis=1) if self.distance == "cosine" else 1
        return -np.einsum("ij,ij->i", a, b) / np.maximum(lengths, 1e-300)
