"""A Parquet file, or a folder of Parquet parts. A column of equal lists becomes many columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pcalab.api import Array, UserError, listing, numbered

from . import cells
from .grid import Survey, stray_text
from .table import SAMPLE_CELLS, Reader, Table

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
    first = next(groups[0].batches(schema.names, 200))
    columns = _Columns.of(first)
    first = first.slice(0, max(5, SAMPLE_CELLS // len(columns.names)))
    text = columns.text(first, range(len(columns.names)))
    rows = [
        [cell or "" for cell in row] for row in zip(*(c.to_pylist() for c in text), strict=True)
    ]
    survey = Survey.of(rows, len(columns.names), ".")

    def split() -> list[Reader]:
        return [partial(columns.read, run) for run in groups]

    def whole(numeric: Sequence[int], text: Sequence[int], step: int) -> Iterator[Any]:
        return chain.from_iterable(reader(numeric, text, step) for reader in split())

    count = sum(run.size for run in groups)
    marked = (schema.pandas_metadata or {}).get("index_columns", [])
    index = [i for i, name in enumerate(columns.names) if name in marked]
    return Table(columns.names, survey, count, whole, split, dtype=columns.dtype, index=index)


@dataclass(frozen=True)
class _Groups:
    """Consecutive row groups of one file."""

    path: Path
    numbers: range
    start: int
    size: int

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


def _is_number(kind: Any) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


@dataclass(frozen=True)
class _Columns:
    """Our columns, each a field of the file or one position in a field's lists."""

    names: list[str]
    sources: list[tuple[str, int | None]]
    lengths: dict[str, int]
    dtype: Any

    @classmethod
    def of(cls, batch: Any) -> "_Columns":
        names: list[str] = []
        sources: list[tuple[str, int | None]] = []
        lengths, floats = {}, set()
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            kind = column.type
            if "list" in str(kind).partition("<")[0] and _is_number(kind := kind.value_type):
                lengths[name] = pc.max(pc.list_value_length(column)).as_py() or 0
                names += numbered(f"{name}_", lengths[name])
                sources += [(name, i) for i in range(lengths[name])]
            elif not pa.types.is_nested(column.type) and "binary" not in str(kind):
                names.append(name)
                sources.append((name, None))
            if _is_number(kind):
                floats.add(str(kind))
        if not names:
            raise UserError("It has no column of numbers.")
        # Whole numbers beside float32 columns are mostly ids, but may need all their digits.
        return cls(names, sources, lengths, np.float32 if floats == {"float"} else np.float64)

    def read(
        self, groups: _Groups, numeric: Any, text: Any, step: int
    ) -> Iterator[tuple[Array, list[Any]]]:
        fields = dict.fromkeys(self.sources[i][0] for i in (*numeric, *text))
        if not fields:
            yield np.empty((groups.size, 0)), []
            return
        start = groups.start
        for batch in groups.batches(list(fields), step):
            yield self._numbers(batch, numeric, groups.path, start), self.text(batch, text)
            start += batch.num_rows

    def text(self, batch: Any, columns: Sequence[int]) -> list[Any]:
        lists = self._lists(batch)
        found = (self.sources[i] for i in columns)
        return [
            (batch[name] if at is None else pa.array(lists[name][:, at])).cast(pa.large_string())
            for name, at in found
        ]

    def _lists(self, batch: Any) -> dict[str, Array]:
        lists = {}
        for name in self.lengths.keys() & set(batch.schema.names):
            length = self.lengths[name]
            if set(pc.unique(pc.list_value_length(batch[name])).to_pylist()) != {length}:
                raise UserError(f"The lists in the column {name!r} are not all of length {length}.")
            values = batch[name].flatten().to_numpy(zero_copy_only=False)
            lists[name] = values.reshape(batch.num_rows, length)
        return lists

    def _numbers(self, batch: Any, columns: Sequence[int], path: Path, start: int) -> Array:
        lists = self._lists(batch)
        matrix = np.empty((batch.num_rows, len(columns)), self.dtype, order="F")
        for j, (name, at) in enumerate(self.sources[i] for i in columns):
            if at is not None:
                matrix[:, j] = lists[name][:, at]
            elif _is_number((column := batch[name]).type):
                matrix[:, j] = column.to_numpy(zero_copy_only=False)
            else:
                matrix[:, j], words = cells.parse(column.cast(pa.large_string()), ".")
                if words.any():
                    row = int(words.argmax())
                    raise stray_text(
                        f"Row {start + row + 1} of {path.name}", name, str(column[row])
                    )
        return matrix
