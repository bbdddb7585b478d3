"""What was observed of the correlations. A cell that an imputer filled is no evidence."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Context


@dataclass(frozen=True)
class Evidence:
    """Counts are sums of the rows' weights."""

    n: float
    correlation: Array  # of each pair, in the rows that have both
    pairs: Array  # the count of those rows
    covariance: Array  # likewise by pairs, and in the original units if the steps only scale
    complete_n: float
    complete_covariance: Array  # of the rows without a gap

    @property
    def has_gaps(self) -> bool:
        return self.complete_n < self.n

    @property
    def discounted(self) -> Array:
        """Each correlation times the root of its pair's share of the rows.

        In noise they then all vary as those of n complete rows do, whatever the pattern of gaps.
        """
        shares = np.maximum(self.pairs - 1, 0) / (self.n - 1)
        np.fill_diagonal(shares, 1)
        return self.correlation * np.sqrt(shares)


def evidence_of(context: Context, used: Array, covariance: Array) -> Evidence:
    """`covariance` is that of the `used` features as they were analysed, with any gaps filled."""
    n, d = context.matrix.rows.mass, len(used)
    units = np.ones(d)
    if only_scales(context):
        for step in context.model.steps:
            if step.plugin.scales:
                units = units * np.broadcast_to(step.state["scale"], len(context.model.mean))[used]
    to_units = np.outer(units, units)
    if not context.training.data.rows.has_gaps:
        pairs = np.full((d, d), float(n))
        return Evidence(n, correlation_of(covariance), pairs, covariance * to_units, n, covariance)

    pairs, sums, squares, products, whole_products = np.zeros((5, d, d))
    whole_n, whole_sums = 0.0, np.zeros(d)
    for z, seen, weights in _observed(context, used):
        counted = weights[:, np.newaxis] * z
        pairs += (weights[:, np.newaxis] * seen).T @ seen
        sums += counted.T @ seen  # [i, j]: of feature i, in the rows that have j too
        squares += (counted * z).T @ seen
        products += counted.T @ z
        whole = seen.all(axis=1)
        whole_n += weights[whole].sum()
        whole_sums += counted[whole].sum(axis=0)
        whole_products += counted[whole].T @ z[whole]
    means = sums / np.maximum(pairs, 1e-300)
    scatter = squares - sums * means
    scatter[scatter <= 1e-12 * squares] = np.inf  # a constant correlates with nothing
    products -= sums * means.T
    correlation = products / np.sqrt(scatter) / np.sqrt(scatter.T)
    np.fill_diagonal(correlation, 1)
    by_pairs = products / np.where(pairs > 1, pairs - 1, np.nan) * to_units
    whole_products -= np.outer(whole_sums, whole_sums) / max(whole_n, 1e-300)
    complete = whole_products / max(whole_n - 1, 1)
    return Evidence(n, correlation, pairs, by_pairs, min(whole_n, n), complete)


def only_scales(context: Context) -> bool:
    return all(step.plugin.scales or step.plugin.imputer for step in context.model.steps)


def correlation_of(covariance: Array) -> Array:
    spread = np.sqrt(covariance.diagonal())
    return covariance / np.outer(spread, spread)


def is_definite(symmetric: Array) -> bool:
    values = np.linalg.eigvalsh(symmetric)
    return bool(values[0] > 1e-10 * values[-1])


def _observed(context: Context, used: Array) -> Iterator[tuple[Array, Array, Array]]:
    """By blocks: centred, prepared rows with 0 for a gap; 1 for an observed cell; the weights."""
    data, model = context.training.data, context.model
    places = {name: i for i, name in enumerate(data.features)}
    origins = np.array([places.get(model.prepared_features[i], -1) for i in used])
    weights = np.ones(len(data)) if data.weights is None else data.weights
    start = 0
    for block in data.rows.dense_blocks():
        gaps = np.isnan(block)
        # A feature that a step has made may rest on any cell of its row.
        filled = np.where(origins >= 0, gaps[:, origins], gaps.any(axis=1, keepdims=True))
        z = (model.prepare(block) - model.mean)[:, used]
        yield np.where(filled, 0, z), 1.0 - filled, weights[start : start + len(block)]
        start += len(block)
