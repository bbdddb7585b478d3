"""Digests of rows, whatever the sizes of their blocks."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xxhash

from ..base.identity import digest
from ..base.resources import current
from . import blocks
from .rows import Rows


def digest_of_rows(rows: Rows) -> str:
    streams = [xxhash.xxh3_128() for _ in range(3)]
    _feed(rows, *streams)
    form = rows.shape, rows.dtype.str, rows.sparse, rows.grain
    return digest([form, *(stream.hexdigest() for stream in streams)])


def first_fingerprint(rows: Rows, texts: Iterable[Sequence[str] | None]) -> str:
    """The fingerprint in records that have no digests: of values, features, labels and groups."""
    values, columns, lengths = (hashlib.sha256() for _ in range(3))
    _feed(rows, values, columns, lengths)
    values.update(columns.digest() + lengths.digest())
    for text in texts:
        values.update("\0".join(() if text is None else text).encode(errors="replace") + b"\1")
    return values.hexdigest()[:32]


def _feed(rows: Rows, values: Any, columns: Any, lengths: Any) -> None:
    with current().bar("Fingerprinting", len(rows)) as advance:
        for block in rows.stored():
            if blocks.is_sparse(block):
                columns.update(block.indices.astype(np.int64).data)
                lengths.update(np.diff(block.indptr).astype(np.int64).data)
                values.update(np.ascontiguousarray(block.data).data)
            else:
                values.update(np.ascontiguousarray(block).data)
            advance(block.shape[0])
