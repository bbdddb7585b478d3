"""Which features place each row. A score is a sum with a term for each: cell times weight."""

from typing import Any

import numpy as np

from ..data.blocks import Array, dense
from ..data.rows import Rows
from ..fitting.model import Model

MOST_TERMS = 5
CHEAP, MOST_WORK = 5 * 10**7, 2 * 10**8  # products: a tenth of a second, and a few seconds


def drivers_of(rows: Rows, model: Model, most_cells: int, all_weights: bool) -> dict[str, Any]:
    """The fields of `Points` that say it, in about so many cells. `all_weights` are kept too."""
    n, d = len(rows), len(model.mean)
    if n * d <= most_cells and all_weights:
        cells = np.concatenate([_centred(block, model) for block in rows.dense_blocks()])
        return {"cells": cells}
    if n * d > MOST_WORK:
        return {}
    count = max(3, min(most_cells // (2 * MOST_TERMS * n), CHEAP // (n * d)))
    axes, size = model.components[:count], model.total_variance**0.5
    parts = rows.each(
        lambda start, block: _largest(_centred(dense(block), model), axes, size),
        rows.step(dense=True),
    )
    features, cells, terms = (np.concatenate(part) for part in zip(*parts, strict=True))
    used, places = np.unique(features, return_inverse=True)
    return {
        "terms": terms,
        "drivers": np.copysign(places.reshape(features.shape) + 1, cells),
        "driver_names": [model.prepared_features[i][:80] for i in used],
    }


def _centred(block: Any, model: Model) -> Array:
    return dense(model.prepare(block)) - model.mean


def _largest(cells: Array, components: Array, scale: float) -> tuple[Array, Array, Array]:
    """The features of the largest terms, their cells and the terms: MOST_TERMS for each score."""
    sizes, every = np.abs(cells / scale).astype(np.float32), np.arange(len(cells))
    found = []
    for weights in np.abs(components).astype(np.float32):
        terms = sizes * weights
        for _ in range(MOST_TERMS):  # several times faster than a partial sort
            found.append(terms.argmax(axis=1))
            terms[every, found[-1]] = -1
    features = np.transpose(found)
    own = np.take_along_axis(cells, features, axis=1)
    return features, own, own * components[np.arange(len(found)) // MOST_TERMS, features]
