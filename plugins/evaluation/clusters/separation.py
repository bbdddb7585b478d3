"""Measure how well the clusters are separated, and test that against chance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pcalab.api import Array, Context, Dataset, Model, dense, random_stream, seeded_choice

from .ward import MOST_ROWS, Tree, cut

LEVEL = 0.05
DRAWS = 99
TESTED_ROWS = 500
BLOCK_ROWS = 250


@dataclass(frozen=True)
class Separation:
    """The evidence for each count of clusters. Each array has a value for each of `counts`."""

    counts: Sequence[int]
    silhouettes: Array
    tested_rows: int  # the size of the sample that was tested against chance
    tested_silhouettes: Array  # the silhouettes of that sample
    by_chance: Array  # the mean silhouettes of tables without clusters
    p: Array  # these allow for every count having been tried

    @property
    def best(self) -> int:
        """The index of the count with the highest silhouette, preferring significant counts."""
        return int(np.lexsort((-self.silhouettes, ~(self.p <= LEVEL)))[0])


def measure_separation(
    context: Context, scores: Array, tree: Tree, counts: Sequence[int]
) -> Separation:
    """Compute the silhouettes, and run a Monte Carlo test that clusters structureless tables too.

    Rows of categories form lumps even if the columns are unrelated, so such rows must beat tables
    with shuffled columns as well as Gaussian tables.
    """
    measured = seeded_choice(len(scores), MOST_ROWS, context.seed)
    partitions = [tree.clusters(count)[tree.leaf_of_row[measured]] for count in counts]

    data = context.training.data
    tested = seeded_choice(len(scores), TESTED_ROWS, context.seed)
    random = random_stream(context.seed, "clusters")
    observed = _ward_silhouettes(scores[tested], counts)
    nulls = [_gaussian_tables(scores[tested], random)]
    if data.levels and not context.method:
        nulls.append(_shuffled_tables(context.model, data.take(tested), random))
    draws = [
        np.array([_ward_silhouettes(table, counts) for table in islice(null, DRAWS)])
        for null in nulls
    ]
    return Separation(
        counts=counts,
        silhouettes=_silhouettes(scores[measured], partitions),
        tested_rows=len(tested),
        tested_silhouettes=observed,
        by_chance=np.max([drawn.mean(axis=0) for drawn in draws], axis=0),
        p=np.max([_p_values(observed, drawn) for drawn in draws], axis=0),
    )


def _silhouettes(rows: Array, partitions: Sequence[Array]) -> Array:
    """Return the mean silhouette width under each partition. A row that is alone has width 0."""
    from scipy.spatial.distance import cdist

    codes = [np.unique(groups, return_inverse=True)[1] for groups in partitions]
    members = [np.eye(clusters.max() + 1)[clusters] for clusters in codes]
    totals = np.zeros(len(codes))
    for start in range(0, len(rows), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        distances = cdist(rows[block], rows)
        for i, member in enumerate(members):
            totals[i] += _widths(distances @ member, codes[i][block], member.sum(axis=0)).sum()
    return totals / len(rows)


def _widths(sums: Array, clusters: Array, sizes: Array) -> Array:
    """Return each row's silhouette width, given its summed distances to each cluster."""
    own_cells = np.arange(len(clusters)), clusters
    within = sums[own_cells] / np.maximum(sizes[clusters] - 1, 1)
    means = sums / sizes
    means[own_cells] = np.inf
    between = means.min(axis=1)
    larger = np.maximum(within, between)
    defined = (sizes[clusters] > 1) & (larger > 0) & np.isfinite(larger)
    return np.divide(between - within, larger, out=np.zeros(len(clusters)), where=defined)


def _p_values(observed: Array, by_chance: Array) -> Array:
    """Return, for each count, the share of tables that are at least as unusual at any count."""
    table = np.vstack([observed, by_chance])
    unusual = (table - table.mean(axis=0)) / np.maximum(table.std(axis=0), 1e-6)
    return np.mean(unusual.max(axis=1)[:, np.newaxis] >= unusual[0] - 1e-6, axis=0)


def _gaussian_tables(rows: Array, random: np.random.Generator) -> Iterator[Array]:
    """Yield Gaussian tables that have exactly the rows' variances along their principal axes."""
    spreads = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)[: len(rows) - 1]
    while True:
        noise = random.standard_normal((len(rows), len(spreads)))
        yield np.linalg.qr(noise - noise.mean(axis=0))[0] * spreads


def _shuffled_tables(model: Model, data: Dataset, random: np.random.Generator) -> Iterator[Array]:
    """Yield the principal scores of the rows after each column is shuffled independently."""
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


def _ward_silhouettes(rows: Array, counts: Sequence[int]) -> Array:
    from scipy.cluster.hierarchy import linkage

    merges = linkage(rows, "ward")
    return _silhouettes(rows, [cut(merges, count) for count in counts])
