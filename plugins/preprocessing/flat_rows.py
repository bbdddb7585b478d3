"""Rows that a step cannot scale."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pcalab.api import Array, Block, Dataset, listing, plural, warn


def warn_of_rows(data: Dataset, test: Callable[[Block], Array], holds: str, step: str) -> None:
    found = np.concatenate(list(data.rows.each(partial(_tested, test))))
    if len(found):
        warn(
            f"{plural(len(found), 'row')} with {holds} cannot be scaled by {step}: "
            f"{listing(data.row_names(found), 5)}. Such a row is left at zero, far from the "
            "others, and can take a component for itself. data.drop_rows leaves it out."
        )


def _tested(test: Callable[[Block], Array], start: int, block: Block) -> Array:
    return start + np.flatnonzero(test(block))
