"""Blank the numbers that mean a missing value."""

from dataclasses import replace
from functools import partial

import numpy as np

from pcalab.api import Array, Conventions, Dataset


def with_gaps(data: Dataset, conventions: Conventions) -> Dataset:
    """The data with NaN for the numbers that mean a missing value."""
    if not len(conventions.notation.codes) and not conventions.codes:
        return data

    def blanked(name: str, column: Array) -> Array:
        if column.dtype.hasobject:
            return column
        return conventions.blanked(column[:, np.newaxis], [name])[:, 0]

    targets = data.targets
    if targets is not None:  # data.gaps=[0] is meant for the measurements
        targets = np.where(targets == 0, 0, blanked(data.target_name, targets))
    blank = partial(conventions.blanked, names=data.features, levels=tuple(data.levels))
    supplementary = {name: blanked(name, x) for name, x in data.supplementary.items()}
    return replace(data, rows=data.rows.map(blank), targets=targets, supplementary=supplementary)
