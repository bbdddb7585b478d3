"""Digests of rows, whatever the sizes of their blocks."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import xxhash

from ..base.identity import digest
from ..base.resources import current
from . import blocks
from .blocks import Block
from .rows import Rows


def digest_of_rows(rows: Rows) -> str:
    """For rows on disk, this pass finds their moments too."""
    if "digest" not in vars(rows):
        streams = [xxhash.xxh3_128() for _ in range(3)]
        passing = feed(rows, *streams)
        if rows.array is None and rows.weights is None and "moments" not in vars(rows):
            rows.find_moments(passing)
        deque(passing, 0)
        form = rows.shape, rows.dtype.str, rows.sparse, rows.grain
        vars(rows)["digest"] = digest([form, *(stream.hexdigest() for stream in streams)])
    return vars(rows)["digest"]


def feed(rows: Rows, values: Any, columns: Any, lengths: Any) -> Iterator[Block]:
    """The blocks, each passed on once it is hashed."""
    with current().bar("Reading the rows", len(rows)) as advance:
        for block in rows.stored():
            if blocks.is_sparse(block):
                columns.update(block.indices.astype(np.int64).data)
                lengths.update(np.diff(block.indptr).astype(np.int64).data)
                values.update(np.ascontiguousarray(block.data).data)
            else:
                values.update(np.ascontiguousarray(block).data)
            advance(block.shape[0])
            yield block
