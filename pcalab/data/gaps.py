"""Count a data set's missing values, and say where they are."""

from typing import NamedTuple

import numpy as np

from ..base.errors import UserError, listing
from ..base.messages import Message
from . import blocks
from .dataset import Dataset


class Gaps(NamedTuple):
    counts: Message  # how many cells are missing, and in which columns
    first: str  # the row and the column of the first missing cell, for an error


def count_gaps(data: Dataset) -> Gaps | None:
    """Describe the missing cells, or return None if there are none. An infinite cell is refused."""
    moments = data.rows.moments
    if not np.isfinite(moments.scatter).all() and (cell := data.rows.find(np.isinf)):
        raise UserError(
            f"{_place(data, cell)} is infinite. Correct the cell, empty it, or leave the column "
            "out with data.drop."
        )
    lacking = len(data) - moments.count
    if not lacking.any():
        return None
    complete = data.rows.reduce(_count_complete)
    worst = [f"{data.features[i]}: {lacking[i]:,}" for i in np.argsort(-lacking) if lacking[i]]
    counts = Message(
        "gaps.counts",
        "{cells:,} missing cell{cells:plural} in {incomplete:,} of {rows:,} rows ({columns})",
        cells=int(lacking.sum()),
        incomplete=len(data) - complete,
        rows=len(data),
        columns=listing(worst, 4),
    )
    return Gaps(counts, _place(data, data.rows.find(np.isnan) or (0, 0)))


def complete_rows(block: blocks.Block) -> blocks.Array:
    return np.bincount(blocks.gaps(block)[0], minlength=block.shape[0]) == 0


def _count_complete(block: blocks.Block) -> int:
    return int(complete_rows(block).sum())


def _place(data: Dataset, cell: tuple[int, int]) -> str:
    name = "" if data.ids is None else f" ({data.ids[cell[0]]})"
    return f"Row {cell[0] + 1:,}{name}, column {data.features[cell[1]]!r},"
