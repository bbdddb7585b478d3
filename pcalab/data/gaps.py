"""Count a data set's missing values, and say where they are."""

from typing import NamedTuple

import numpy as np

from ..base.errors import UserError, listing, plural
from . import blocks
from .dataset import Dataset


class Gaps(NamedTuple):
    counts: str
    first: str


def count_gaps(data: Dataset) -> Gaps | None:
    """The missing cells, if there are any. Infinite ones are refused."""
    moments, n = data.rows.moments, len(data)
    if not np.isfinite(moments.scatter).all() and (cell := data.rows.find(np.isinf)):
        raise UserError(
            f"{_place(data, cell)} is infinite. Correct the cell, empty it, or leave the column "
            "out with data.drop."
        )
    lacking = n - moments.count
    if not lacking.any():
        return None
    complete = data.rows.reduce(_count_complete)
    worst = [f"{data.features[i]}: {lacking[i]:,}" for i in np.argsort(-lacking) if lacking[i]]
    counts = (
        f"{plural(int(lacking.sum()), 'missing cell')} in {n - complete:,} of {n:,} rows "
        f"({listing(worst, 4)})"
    )
    return Gaps(counts, _place(data, data.rows.find(np.isnan) or (0, 0)))


def complete_rows(block: blocks.Block) -> blocks.Array:
    return np.bincount(blocks.gaps(block)[0], minlength=block.shape[0]) == 0


def _count_complete(block: blocks.Block) -> int:
    return int(complete_rows(block).sum())


def _place(data: Dataset, cell: tuple[int, int]) -> str:
    name = "" if data.ids is None else f" ({data.ids[cell[0]]})"
    return f"Row {cell[0] + 1:,}{name}, column {data.features[cell[1]]!r},"
