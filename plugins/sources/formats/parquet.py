"""A Parquet file, or a folder of Parquet parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from pcalab.api import UserError, listing

from . import arrow
from .table import Table

PART_BYTES = 2**26


def read(paths: Sequence[Path]) -> Table:
    groups: list[_Groups] = []
    schema = None
    for path in paths:
        with pq.ParquetFile(path) as file:
            if not file.metadata.num_rows:
                continue
            schema = schema or file.schema_arrow
            if different := set(schema.names) ^ set(file.schema_arrow.names):
                raise UserError(
                    f"The part {path.name} differs in the columns {listing(different)}."
                )
            groups += _runs_of_groups(path, file.metadata)
    if schema is None:
        raise UserError("It has no rows.")
    return arrow.table_of(groups, schema, 200)


@dataclass(frozen=True)
class _Groups:
    """Consecutive row groups of one file."""

    path: Path
    numbers: range
    start: int
    size: int

    @property
    def where(self) -> str:
        return f" of {self.path.name}"

    def batches(self, fields: Sequence[str], step: int) -> Iterator[Any]:
        with pq.ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
            yield from file.iter_batches(step, list(self.numbers), list(fields), use_threads=False)


def _runs_of_groups(path: Path, metadata: Any) -> Iterator[_Groups]:
    """Row groups, joined until each run is worth a task."""
    first = start = rows = size = 0
    for i in range(metadata.num_row_groups):
        group = metadata.row_group(i)
        rows, size = rows + group.num_rows, size + group.total_byte_size
        if rows and (size > PART_BYTES or i == metadata.num_row_groups - 1):
            yield _Groups(path, range(first, i + 1), start, rows)
            first, start, rows, size = i + 1, start + rows, 0, 0
