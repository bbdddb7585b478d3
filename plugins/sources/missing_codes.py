"""Replace the numbers that stand for a missing value, such as -999, with NaN."""

from dataclasses import replace
from functools import partial

import numpy as np

from pcalab.api import Array, Conventions, Dataset


def blank_missing_codes(data: Dataset, conventions: Conventions) -> Dataset:
    """Replace the codes with NaN in the features, the target and the supplementary columns."""
    if not len(conventions.notation.codes) and not conventions.codes:
        return data

    def blanked(name: str, column: Array) -> Array:
        if column.dtype.hasobject:
            return column
        return conventions.blanked(column[:, np.newaxis], [name])[:, 0]

    targets = data.targets
    if targets is not None:  # a target of 0 stays, since data.gaps=[0] is meant for the features
        targets = np.where(targets == 0, 0, blanked(data.target_name, targets))
    blank = partial(conventions.blanked, names=data.features, levels=tuple(data.levels))
    supplementary = {name: blanked(name, x) for name, x in data.supplementary.items()}
    return replace(data, rows=data.rows.map(blank), targets=targets, supplementary=supplementary)
