"""A study's design: the label that is tested, what is taken out first, and what may be shuffled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from pcalab.api import Array, require

NEGLIGIBLE = 1e-9  # beside columns of about unit length


def codes_of(*columns: Array) -> Array:
    """A number from 0 for each different row of these columns."""
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def indicators(codes: Array) -> Array:
    return (codes[:, np.newaxis] == np.arange(codes.max() + 1)).astype(float)


def means_by(codes: Array, values: Array) -> Array:
    """A row of means for each code."""
    sums = np.zeros((codes.max() + 1, values.shape[1]))
    np.add.at(sums, codes, values)
    return sums / np.bincount(codes)[:, np.newaxis]


def varies_within(codes: Array, values: Array) -> Array:
    """For each row, whether the rows with its code differ in `values`."""
    return np.bincount(codes)[codes] > np.bincount(both := codes_of(codes, values))[both]


def _basis(columns: Array) -> Array:
    left, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return left[:, sizes > NEGLIGIBLE]


@dataclass(frozen=True)
class Design:
    """A linear model for units, which are rows or the means of groups of rows."""

    tested: Array  # an indicator for each label
    factors: Sequence[Array]  # each holds codes
    covariates: Array

    @cached_property
    def _by_size(self) -> list[Array]:
        """The first is taken out by its means, so that thousands of pairs need no indicators."""
        return sorted(self.factors, key=np.max, reverse=True) or [np.zeros(len(self.tested), int)]

    def _within(self, values: Array) -> Array:
        return values - means_by(self._by_size[0], values)[self._by_size[0]]

    @cached_property
    def nuisance(self) -> Array:
        """An orthonormal basis of the covariates and the smaller factors."""
        levels = sum(codes.max() + 1 for codes in self._by_size[1:])
        what = f"Adjusting for {levels:,} levels"
        require(40 * levels * len(self.tested), what, "Name fewer columns in permanova.adjust")
        columns = np.hstack([self.covariates, *map(indicators, self._by_size[1:])])
        return _basis(self._within(columns))

    def adjusted(self, values: Array) -> Array:
        """What the factors and covariates leave unexplained."""
        values = self._within(values)
        return values - self.nuisance @ (self.nuisance.T @ values)

    @cached_property
    def effect(self) -> Array:
        """An orthonormal basis of what the label adds."""
        return _basis(self.adjusted(self.tested))

    @property
    def degrees(self) -> tuple[int, int]:
        """Of freedom: the label's, and the residuals'."""
        taken = int(self._by_size[0].max()) + 1 + self.nuisance.shape[1]
        return self.effect.shape[1], len(self.tested) - taken - self.effect.shape[1]

    def f_ratios(self, adjusted: Array, orders: Array) -> Array:
        """F with the model's rows in each order, as in Freedman and Lane's method."""
        basis = np.hstack([self.effect, self.nuisance])
        own, residual = self.degrees
        total = np.vdot(adjusted, adjusted)
        shuffled = basis.T[:, orders].reshape(-1, len(basis))
        squares = np.square(shuffled @ adjusted).sum(axis=1).reshape(-1, len(orders))
        left = np.maximum(total - squares.sum(axis=0), 1e-12 * total)
        return squares[:own].sum(axis=0) / own / (left / residual)

    def of_means(self, groups: Array) -> "Design":
        """With one unit for each group. A factor that varies inside them becomes its shares."""
        first = np.unique(groups, return_index=True)[1]
        constant = []
        columns = [self.covariates]
        for factor in self.factors:
            if varies_within(groups, factor).any():
                columns.append(indicators(factor))
            else:
                constant.append(factor[first])
        return Design(means_by(groups, self.tested), constant, means_by(groups, np.hstack(columns)))

    @cached_property
    def strata(self) -> Array:
        """Units trade places only within these: the factors' cells, if most hold several labels."""
        cells = codes_of(*self._by_size)
        return cells if varies_within(cells, self.tested).mean() > 0.5 else self._by_size[0]

    @cached_property
    def _kinds(self) -> Array:
        """To swap two units of one kind changes nothing."""
        return codes_of(self.tested, self.covariates, self.strata, *self.factors)

    def every_order(self, most: int) -> Array | None:
        """Each different arrangement once, or None if there are more than `most`."""
        counts = [np.bincount(self.strata), np.bincount(self._kinds)]
        ways, alike = (sum(math.lgamma(size + 1) for size in sizes) for sizes in counts)
        if ways - alike > math.log(most + 0.5):
            return None
        members = [np.flatnonzero(self.strata == code) for code in range(len(counts[0]))]
        choices = [list(_arrangements(units, self._kinds)) for units in members]
        orders = np.array([np.concatenate(choice) for choice in product(*choices)])
        return orders[:, np.argsort(np.concatenate(members))]

    def random_orders(self, count: int, random: np.random.Generator) -> Array:
        places = np.argsort(self.strata, kind="stable")
        orders = np.empty((count, len(places)), int)
        orders[:, places] = np.argsort(self.strata + random.random(orders.shape) / 2, axis=1)
        return orders


def _arrangements(units: Array, kinds: Array) -> Iterator[Array]:
    """The orders of these units that differ in their sequence of kinds."""
    alike = kinds[units] == kinds[units[0]]
    if alike.all():
        yield units
        return
    for rest in _arrangements(units[~alike], kinds):
        for places in combinations(range(len(units)), alike.sum()):
            order = np.full(len(units), -1)
            order[list(places)] = units[alike]
            order[order < 0] = rest
            yield order
