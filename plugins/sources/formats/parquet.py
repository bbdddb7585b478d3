"""A Parquet file, or a folder of parts. A folder called `key=value` gives its rows that column."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from pcalab.api import TypedTable, UserError, budget, listing, thread_count

from ..options import FileOptions
from . import arrow, arrow_kinds
from .stamp import Stamp

PART_BYTES = 2**26


def read(paths: Sequence[Path], root: Path, options: FileOptions) -> TypedTable:
    groups: list[_Groups] = []
    schemas: list[Any] = []
    for path in paths:
        stamp = Stamp.of(path)
        with _opened(path) as file:
            if not file.metadata.num_rows:
                continue
            schema = file.schema_arrow
            keys = {key: x for key, x in _keys(path.relative_to(root)) if key not in schema.names}
            for key in keys:
                schema = schema.append(arrow_kinds.field(key, pa.string(), arrow_kinds.CATEGORY))
            index = arrow_kinds.range_index(schema, file.metadata.num_rows)
            if index and not keys:  # each partition has a copy of the whole frame's description
                schema = schema.append(pa.field(index[0], pa.int64()))
            schemas.append(schema)
            if different := set(schemas[0].names) ^ set(schema.names):
                raise UserError(
                    f"The part {path.name} differs in the columns {listing(different)}."
                )
            groups += [
                replace(run, index=None if keys else index)
                for run in _runs_of_groups(stamp, keys, file.metadata)
            ]
    if not groups:
        raise UserError("It has no rows.")
    return arrow.table_of(groups, schemas, 200, options)


@contextmanager
def _opened(path: Path, wanted: int = 0) -> Iterator[Any]:
    """From a store, the wanted bytes come in a few large requests if they fit, not page by page."""
    local = isinstance(path, Path)
    ahead = not local and 4 * thread_count() * wanted < budget()
    with (
        pa.OSFile(str(path)) if local else path.open("rb", 0) as source,
        pq.ParquetFile(source, buffer_size=2**16, pre_buffer=ahead) as file,
    ):
        yield file


def _keys(path: Path) -> Iterator[tuple[str, str | None]]:
    for key, equals, value in (folder.partition("=") for folder in path.parts[:-1]):
        if equals:
            yield unquote(key), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)


@dataclass(frozen=True)
class _Groups:
    """Consecutive row groups of one file."""

    stamp: Stamp
    keys: Mapping[str, str | None]
    numbers: range
    start: int
    size: int
    bytes: int
    index: tuple[str, range] | None = None  # of the whole file

    @property
    def where(self) -> str:
        return f" of {self.stamp.path.name}"

    def batches(self, fields: Sequence[str], step: int) -> Iterator[Any]:
        return self.stamp.watch(self._batches(fields, step))

    def _batches(self, fields: Sequence[str], step: int) -> Iterator[Any]:
        added = [*self.keys, *(self.index or ())[:1]]
        stored = [name for name in fields if name not in added]
        start = self.start
        with _opened(self.stamp.path, self.bytes) as file:
            stored = stored or file.schema_arrow.names[:1]  # which tells the count of rows
            for batch in file.iter_batches(step, list(self.numbers), stored, use_threads=False):
                for key, value in self.keys.items():
                    column = pa.repeat(pa.scalar(value, pa.string()), batch.num_rows)
                    batch = batch.append_column(key, column)
                if self.index and self.index[0] in fields:
                    name, values = self.index
                    part = values[start : start + batch.num_rows]
                    batch = batch.append_column(name, pa.array(part, pa.int64()))
                start += batch.num_rows
                yield batch


def _runs_of_groups(
    stamp: Stamp, keys: Mapping[str, str | None], metadata: Any
) -> Iterator[_Groups]:
    """Row groups, joined until each run is worth a task."""
    first = start = rows = size = 0
    for i in range(metadata.num_row_groups):
        group = metadata.row_group(i)
        rows, size = rows + group.num_rows, size + group.total_byte_size
        if rows and (size > PART_BYTES or i == metadata.num_row_groups - 1):
            yield _Groups(stamp, keys, range(first, i + 1), start, rows, size)
            first, start, rows, size = i + 1, start + rows, 0, 0
