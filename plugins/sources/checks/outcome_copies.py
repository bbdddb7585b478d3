"""A feature that is the target or the label over again would predict it perfectly."""

import math
from collections.abc import Callable

import numpy as np

from pcalab.api import Array, Dataset, Message, dense, listing

from ..decisions import without_features
from .preview import MOST_CELLS, DataPreview

ROUNDING = 1e-6  # of a copy in float32, with room to spare
BY_CHANCE = 0.01  # that some column of a table matches the label
# Marks the columns that copy an outcome. It gets the table's width, or 0 for a first look.
Test = Callable[[Array, Array, int], Array]


def leave_out_outcome_copies(preview: DataPreview) -> Dataset:
    data = preview.data
    if data.targets is not None:
        copies = _copies(data, data.targets, ~np.isnan(data.targets), _is_the_number)
        target = Message("sources.the_target", "the target, {name}", name=data.target_name)
        data = _without(data, copies, target)
    if data.labels is not None:
        copies = _copies(data, data.labels, data.labels != "", _is_the_class)
        label = Message("sources.the_label", "the label, {name}", name=data.label_name)
        data = _without(data, copies, label)
    return data


def _copies(data: Dataset, outcome: Array, known: Array, test: Test) -> list[str]:
    """Columns that pass on some rows, and then on all."""
    rows, every = data.rows, np.flatnonzero(known)
    size = max(30, min(500, MOST_CELLS // rows.width))
    if len(every) < 4:
        return []
    some = every[:: max(1, len(every) // size)]
    if rows.array is None and len(set(outcome[(first := every[every < size])])) > 1:
        block = rows.head(size)  # which spares a pass over the file
        some = first[first < block.shape[0]]
        block = block[some]
    else:
        block = rows.take(some).load()
    suspects = np.flatnonzero(test(dense(block), outcome[some], 0))
    if len(suspects):
        whole = rows.by_row(lambda block: dense(block[:, suspects]))
        suspects = suspects[test(whole[every], outcome[every], rows.width)]
    return [data.features[i] for i in suspects.tolist()]


def _is_the_number(cells: Array, target: Array, width: int) -> Array:
    """Mark the columns that copy the target, allowing for other units and missing values."""
    seen = np.isfinite(cells)
    count = np.maximum(seen.sum(axis=0), 1)
    x, y = np.where(seen, cells, 0), seen * target[:, np.newaxis]
    rounding = ROUNDING * np.abs(x).max(axis=0)
    x, y = (seen * (values - values.sum(axis=0) / count) for values in (x, y))
    slope = (x * y).sum(axis=0) / np.square(y).sum(axis=0)
    rest = np.abs(x - slope * y).max(axis=0)
    spread = np.abs(x).max(axis=0)
    is_line = rest <= np.maximum(np.minimum(rounding, 0.01 * spread), ROUNDING * spread)
    return is_line & (spread > 0) & (count >= 4) & _is_telling(target, width)


def _is_the_class(cells: Array, labels: Array, width: int) -> Array:
    """One value for each class, and another for each other class."""
    _, first, classes = np.unique(labels, return_index=True, return_inverse=True)
    values = np.array([np.fmax.reduce(cells[classes == i]) for i in range(len(first))])
    is_even = ((cells == values[classes]) | np.isnan(cells)).all(axis=0)
    differ = (np.diff(np.sort(values, axis=0), axis=0) > 0).all(axis=0)
    repeats = len(first) <= len(labels) / 2 or not width
    return is_even & differ & (len(first) > 1) & repeats & _is_telling(classes, width)


def _is_telling(outcome: Array, width: int) -> bool:
    """With few rows and many columns, one may match by luck."""
    counts = np.unique(outcome, return_counts=True)[1]
    orders = math.lgamma(len(outcome) + 1) - sum(map(math.lgamma, counts[counts > 1] + 1))
    return not width or orders > np.log(2 * width / BY_CHANCE)


def _without(data: Dataset, names: list[str], outcome: str) -> Dataset:
    if not names or len(names) == data.rows.width:
        return data
    template = "Left out {names}, which repeats {outcome}. data.guess=false keeps it."
    decision = Message("sources.outcome_copy", template, names=listing(names), outcome=outcome)
    return without_features(data, names, decision)
