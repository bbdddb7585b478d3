"""How well clusters lie apart, and how well they would by chance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pcalab.api import Array, Context, Dataset, Model, dense, random_stream, seeded_choice

from .ward import cut

DRAWS, TESTED_ROWS = 99, 500
BLOCK_ROWS = 250


@dataclass(frozen=True)
class Comparison:
    """The arrays have a value for each count of clusters."""

    rows: int
    found: Array  # the silhouette of those rows
    by_chance: Array  # the mean silhouette of tables without clusters
    p: Array  # allows for every count having been tried


def silhouettes(rows: Array, partitions: Sequence[Array]) -> Array:
    """The mean silhouette width under each partition. A row that is alone has 0."""
    from scipy.spatial.distance import cdist

    codes = [np.unique(groups, return_inverse=True)[1] for groups in partitions]
    members = [np.eye(own.max() + 1)[own] for own in codes]
    totals = np.zeros(len(codes))
    for start in range(0, len(rows), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        distances = cdist(rows[block], rows)
        for i, member in enumerate(members):
            totals[i] += _widths(distances @ member, codes[i][block], member.sum(axis=0)).sum()
    return totals / len(rows)


def _widths(sums: Array, own: Array, sizes: Array) -> Array:
    """From each row's summed distances to each cluster."""
    at_own = np.arange(len(own)), own
    within = sums[at_own] / np.maximum(sizes[own] - 1, 1)
    means = sums / sizes
    means[at_own] = np.inf
    between = means.min(axis=1)
    larger = np.maximum(within, between)
    defined = (sizes[own] > 1) & (larger > 0) & np.isfinite(larger)
    return np.divide(between - within, larger, out=np.zeros(len(own)), where=defined)


def compare_with_chance(context: Context, scores: Array, counts: Sequence[int]) -> Comparison:
    """A Monte Carlo test, in which tables without clusters are clustered as the rows are.

    Levels are lumpy even if unrelated, so with categories the rows must also beat shuffled columns.
    """
    data = context.training.data
    which = seeded_choice(len(scores), TESTED_ROWS, context.seed)
    random = random_stream(context.seed, "clusters")
    found = _of_cuts(scores[which], counts)
    nulls = [_clouds(scores[which], random)]
    if data.levels and not context.method:
        nulls.append(_shuffles(context.model, data.take(which), random))
    tables = [np.array([_of_cuts(x, counts) for x in islice(null, DRAWS)]) for null in nulls]
    return Comparison(
        rows=len(which),
        found=found,
        by_chance=np.max([table.mean(axis=0) for table in tables], axis=0),
        p=np.max([_p_values(found, table) for table in tables], axis=0),
    )


def _p_values(found: Array, by_chance: Array) -> Array:
    """For each count, the share of tables that are as unusual at any count."""
    table = np.vstack([found, by_chance])
    unusual = (table - table.mean(axis=0)) / np.maximum(table.std(axis=0), 1e-6)
    return np.mean(unusual.max(axis=1)[:, np.newaxis] >= unusual[0] - 1e-6, axis=0)


def _clouds(rows: Array, random: np.random.Generator) -> Iterator[Array]:
    """Gaussian, and each with exactly the rows' variances along their principal axes."""
    spreads = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)[: len(rows) - 1]
    while True:
        noise = random.standard_normal((len(rows), len(spreads)))
        yield np.linalg.qr(noise - noise.mean(axis=0))[0] * spreads


def _shuffles(model: Model, data: Dataset, random: np.random.Generator) -> Iterator[Array]:
    """The principal scores of the rows, once each column is in an order of its own."""
    prepared = dense(model.prepare(data.rows.load()))
    owners = {f"{name}={x}": name for name, levels in data.levels.items() for x in levels}
    sources = [owners.get(feature, feature) for feature in model.prepared_features]
    source_of = np.unique(sources, return_inverse=True)[1]
    in_order = np.tile(np.arange(len(data))[:, np.newaxis], source_of.max() + 1)
    while True:
        orders = random.permuted(in_order, axis=0)[:, source_of]
        shuffled = np.take_along_axis(prepared - model.mean, orders, axis=0)
        left, singular, _ = np.linalg.svd(shuffled, full_matrices=False)
        yield (left * singular)[:, : model.k]


def _of_cuts(rows: Array, counts: Sequence[int]) -> Array:
    from scipy.cluster.hierarchy import linkage

    merges = linkage(rows, "ward")
    return silhouettes(rows, [cut(merges, count) for count in counts])
