"""Rows that are one sample: they have one id, or are copies or near-copies of each other.

A held-out row whose copy was trained on is not new, so such rows must stay in one fold.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import xxhash

from ..base.messages import Message, join_messages
from ..base.seeds import random_stream, seeded_choice
from ..data.blocks import Array, dense
from ..data.dataset import Dataset
from ..data.inputs import as_text

MATTERS = 0.05  # of the rows. Rounded measurements repeat now and then by chance.
MOST_ROWS = 100_000  # among which near-copies are sought
PROBES, NEIGHBOURS, DIMENSIONS = 100, 24, 16
MOST_RATIO, BY_CHANCE = 0.2, 0.002  # of the distance to a near-copy over that to the next row
BATCH = 512  # the points whose neighbours are sought in one call
FEWEST_SAMPLES = 10  # fewer tight clusters than these are classes, not replicates
_IDENTICAL = Message("copies.identical", "identical copies")


def with_copies_grouped(data: Dataset) -> tuple[Dataset, str]:
    """Return the data with a group for each sample and a warning, or the same data and no text."""
    if data.groups is not None or data.rowless:
        return data, ""
    groups = np.arange(len(data))
    reasons = []
    for reason, keys in same_sample(data):
        _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
        are_many = np.mean(counts[kinds] > 1) > MATTERS and np.sum(counts > 1) > 1
        if are_many and not _are_the_classes(kinds, data.labels):
            joined = _connected(len(data), _pairs(groups), _pairs(kinds))
            reasons += [reason] if joined.max() < groups.max() else []
            groups = joined
    if not reasons:
        return data, ""
    sentence = Message(
        "copies.grouped",
        "The {rows:,} rows are only {samples:,} samples, as some are {reasons}. Each sample was "
        "kept in one fold; data.groups sets other groups.",
        rows=len(data),
        samples=int(groups.max()) + 1,
        reasons=join_messages(reasons, Message("copies.or", " or ")),
    )
    return replace(data, groups=as_text(groups + 1)), sentence


def same_sample(data: Dataset) -> Iterator[tuple[str, Array]]:
    """Yield each way in which rows can be one sample, with a key that such rows share."""
    if data.ids is not None and not _named_by_side(data):
        unnamed = np.flatnonzero(data.ids == "")
        keys = np.unique(data.ids, return_inverse=True)[1]
        keys[unnamed] = -1 - unnamed
        yield Message("copies.replicates", "replicates with one {id}", id=data.id_name), keys
    if data.rows.width == len(data.levels):
        return  # different people give the same answers
    digests = np.fromiter(_digests(data), np.uint64, len(data))
    _, first, kinds, counts = np.unique(digests, True, True, True)
    if len(data) > MOST_ROWS:
        yield _IDENTICAL, kinds
        return
    points = _sketch(data)[first]
    if not _is_coarse(data, points, first, np.flatnonzero(counts > 1)):
        yield _IDENTICAL, kinds
        if (clusters := _near_copies(points)) is not None:
            yield Message("copies.near", "near-copies"), clusters[kinds]


def _sketch(data: Dataset) -> Array:
    """The standardized rows in a few dimensions, which keep their distances roughly."""
    moments, width = data.rows.moments, data.rows.width
    directions = np.eye(width, min(width, DIMENSIONS))
    if width > DIMENSIONS:
        directions = random_stream(0, "copies").standard_normal(directions.shape)
    spread = moments.std()
    directions /= np.where(spread > 0, spread, np.inf)[:, np.newaxis]
    if data.rows.sparse:
        return np.nan_to_num(np.concatenate([block @ directions for block in data.rows]))
    centred = (block - moments.mean for block in data.rows)
    return np.concatenate([np.where(np.isnan(z), 0, z) @ directions for z in centred])


def _nearest(points: Array, probes: Array, count: int) -> tuple[Array, Array]:
    """For each probe, the nearest other points, and their distances."""
    lengths = np.square(points).sum(axis=1)
    near = np.empty((len(probes), count), int)
    for i, probe in enumerate(probes):
        rough = lengths - points @ (2 * points[probe])
        rough[probe] = np.inf
        near[i] = np.argpartition(rough, count - 1)[:count]
    distances = np.linalg.norm(points[near] - points[probes, np.newaxis], axis=2)
    return np.take_along_axis(near, distances.argsort(), 1), np.sort(distances)


def _is_coarse(data: Dataset, points: Array, first: Array, repeated: Array) -> bool:
    """Where rows that differ in a cell or two are common, rows also coincide by chance."""
    if not len(repeated) or len(points) < 2:
        return len(points) < 2
    probes = repeated[seeded_choice(len(repeated), PROBES, 0)]
    pairs = first[np.array([probes, _nearest(points, probes, 1)[0][:, 0]])]
    which, places = np.unique(pairs, return_inverse=True)
    ours, theirs = np.nan_to_num(dense(data.rows.take(which).load()))[places.reshape(2, -1)]
    few = np.clip(data.rows.width // 4, 1, 3)
    return bool(np.mean(np.count_nonzero(ours != theirs, axis=1) <= few) > 0.3)


def _near_copies(points: Array) -> Array | None:
    """A number for each cluster of points that lie far closer together than to any other."""
    count = min(NEIGHBOURS, len(points) - 1)
    if count < FEWEST_SAMPLES:
        return None
    distances = _nearest(points, seeded_choice(len(points), PROBES, 0), count)[1] + 1e-300
    ratios = distances[:, :-1] / distances[:, 1:]
    # Among rows that fill q dimensions, the first ratio is below r with a chance of r to the q.
    # The j-th ratio's logarithm has a median of -0.69 / (j q), which tells q.
    typical = np.median(-np.log(ratios) * np.arange(1, count))
    gap = ratios.argmin(axis=1)
    found = ratios.min(axis=1) < min(MOST_RATIO, BY_CHANCE ** (typical / np.log(2)))
    if found.sum() < max(3, MATTERS * len(found)):
        return None
    inner, outer = distances[found, gap[found]], distances[found, gap[found] + 1]
    reach = min(3 * np.quantile(inner, 0.9), np.median(outer) / 2)
    clusters = _connected(len(points), *_links(points, reach))
    return clusters if clusters.max() >= FEWEST_SAMPLES else None


def _links(points: Array, reach: float) -> Iterator[Array]:
    """Yield pairs of points within `reach` of each other, enough to connect each cluster.

    A crowd of m close points has m² pairs. So a point with many neighbours is linked to all of
    them at once, and those neighbours are not searched again. The points come in the order of
    their hashes, so the result does not depend on the order of the rows.
    """
    from scipy.spatial import KDTree

    tree, size = KDTree(points), len(points)
    in_a_crowd = np.zeros(size, bool)
    for start in range(0, size, BATCH):
        asked = start + np.flatnonzero(~in_a_crowd[start : start + BATCH])
        near = tree.query(points[asked], NEIGHBOURS, distance_upper_bound=reach)[1]
        rows, places = np.nonzero(near < size)  # `size` stands for no neighbour
        yield np.array([asked[rows], near[rows, places]])
        for point in asked[near[:, -1] < size]:
            if not in_a_crowd[point]:
                crowd = np.array(tree.query_ball_point(points[point], reach))
                in_a_crowd[crowd] = True
                yield np.array([np.full_like(crowd, point), crowd])


def _are_the_classes(kinds: Array, labels: Array | None) -> bool:
    """Whether most classes are one sample each. Holding that out would leave none to learn from."""
    if labels is None:
        return kinds.max() == 0
    classes = np.unique(labels, return_inverse=True)[1]
    samples = np.bincount(np.unique([classes, kinds], axis=1)[0])
    return bool(np.mean(samples == 1) > 0.5 or kinds.max() == 0)


def _pairs(kinds: Array) -> Array:
    """Each row with the first of its kind."""
    return np.array([np.arange(len(kinds)), np.unique(kinds, return_index=True)[1][kinds]])


def _connected(size: int, *pairs: Array) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.hstack(pairs)
    return connected_components(coo_array((np.ones(edges.shape[1]), edges), (size, size)))[1]


def _named_by_side(data: Dataset) -> bool:
    """Separate files each name their rows in their own way, and may so share names."""
    if data.split is None:
        return False
    sides = (data.ids[data.split == split] for split in set(data.split))
    return all(len(set(names)) == len(names) for names in sides)


def _digests(data: Dataset) -> Iterator[int]:
    for block in data.rows.stored():
        if not data.rows.sparse:
            yield from map(xxhash.xxh3_64_intdigest, np.ascontiguousarray(block))
            continue
        for start, stop in zip(block.indptr, block.indptr[1:], strict=False):
            cells = block.indices[start:stop].tobytes() + block.data[start:stop].tobytes()
            yield xxhash.xxh3_64_intdigest(cells)
