"""Held-out rows that are not new: they have a copy, their name or their group in training."""

from collections.abc import Iterator, Sequence

import numpy as np
import xxhash

from ..base.errors import listing
from ..data.blocks import Array
from ..data.dataset import Dataset
from .folds import Fold

MATTERS = 0.05  # of the held-out rows. Rounded measurements repeat now and then by chance.


def describe_leak(data: Dataset, folds: Sequence[Fold], least_share: float = 0) -> str | None:
    for what, keys in _keys(data):
        _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
        if counts.max() == 1:
            continue
        seen, tested = np.zeros((2, len(data)), bool)
        for fold in folds:
            trained = np.bincount(kinds[fold.train], minlength=len(counts)) > 0
            seen |= fold.test & trained[kinds]
            tested |= fold.test
        if keys.dtype.hasobject:
            seen &= keys != ""
        if seen.sum() > least_share * tested.sum():
            names = listing(dict.fromkeys(data.row_names(np.flatnonzero(seen))), 3)
            fix = "Name a column that is the same for all copies of a sample in data.groups"
            if data.split is not None and len(folds) == 1:
                fix = "Keep the copies of a sample, and each of data.groups, on one side"
            return (
                f"These scores are too good: {seen.sum():,} of {tested.sum():,} held-out rows "
                f"({names}) have {what} among the training rows. {fix}."
            )
    return None


def _keys(data: Dataset) -> Iterator[tuple[str, Array]]:
    if data.groups is not None:
        yield "their group", data.groups
    if data.ids is not None and not _named_by_side(data):
        yield f"replicates with their {data.id_name}", data.ids
    if data.rows.width == len(data.levels):
        return  # different people give the same answers
    yield "identical copies", np.fromiter(_digests(data), np.uint64, len(data))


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
