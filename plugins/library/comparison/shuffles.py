"""Shuffle the outcomes among the rows, keeping groups and stretches of time together."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import scipy

from pcalab.api import Array, Dataset

STRETCHES = 10  # Rows in time order are cut into this many stretches.


def held_units(data: Dataset, rows: Array) -> Array:
    """Number the rows' groups from 0. If all the rows are in one group, each row is a unit."""
    units = data.group_numbers()[rows]
    return np.unique(units if np.ptp(units) else rows, return_inverse=True)[1]


@dataclass
class Shuffles:
    """Makes shuffles. For each row, a shuffle holds the position of the row with its outcome."""

    outcomes: Array
    units: Array  # each row's unit, numbered consecutively from 0
    ordered: bool

    def __post_init__(self) -> None:
        self.sizes = np.bincount(self.units)
        self._by_unit = np.argsort(self.units, kind="stable")
        self._starts = np.cumsum(self.sizes) - self.sizes
        self._first = self._by_unit[self._starts]
        self._place = np.argsort(self._by_unit) - self._starts[self.units]  # within its unit

    def every(self, most: int) -> Array | None:
        """Return all the distinct shuffles, or None if there are more than `most`."""
        if not self._has_one_outcome_per_unit or self.ordered or len(self.sizes) > most:
            return None
        _, first, counts = np.unique(self.outcomes[self._first], True, return_counts=True)
        log_gamma = scipy.special.gammaln
        log_arrangements = log_gamma(counts.sum() + 1) - log_gamma(counts + 1).sum()
        if log_arrangements > np.log(most):
            return None
        dealt = np.array(list(_arrangements(counts.tolist())))
        return self._first[first][dealt][:, self.units]

    def draw(self, count: int, random: np.random.Generator) -> Array:
        """Draw shuffles. Each unit takes a donor's outcomes, repeated if the donor is smaller."""
        donors = self._donors(count, random)
        if len(self.sizes) == len(self.units):
            return donors
        donors = donors[:, self.units]
        if self._has_one_outcome_per_unit:
            return self._first[donors]
        places = self._starts[donors] + self._place % self.sizes[donors]
        if self.ordered:
            return self._by_unit[places]
        mixed = np.argsort(self.units + random.random(donors.shape), axis=1)
        return np.take_along_axis(mixed, places, axis=1)

    def _donors(self, count: int, random: np.random.Generator) -> Array:
        size = len(self.sizes)
        if not self.ordered or size <= STRETCHES:
            return random.permuted(np.tile(np.arange(size), (count, 1)), axis=1)
        donors = np.empty((count, size), int)
        for row in donors:
            circle = np.roll(np.arange(size), random.integers(size))
            cuts = np.sort(random.choice(size - 1, STRETCHES - 1, replace=False)) + 1
            stretches = np.split(circle, cuts)
            row[:] = np.concatenate([stretches[i] for i in random.permutation(STRETCHES)])
        return donors

    @cached_property
    def _has_one_outcome_per_unit(self) -> bool:
        return np.array_equal(self.outcomes, self.outcomes[self._first][self.units])


def _arrangements(counts: list[int]) -> Iterator[Array]:
    """Yield every sequence that holds each number i `counts[i]` times."""
    if not counts:
        yield np.empty(0, int)
        return
    size = sum(counts)
    for rest in _arrangements(counts[:-1]):
        for places in combinations(range(size), counts[-1]):
            is_other = np.ones(size, bool)
            is_other[list(places)] = False
            sequence = np.full(size, len(counts) - 1)
            sequence[is_other] = rest
            yield sequence
