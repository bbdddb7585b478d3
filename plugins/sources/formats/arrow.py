"""Arrow's typed columns, from a file or a frame. A column of equal lists becomes many columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcalab.api import Array, UserError, numbered

from . import cells
from .grid import Survey, stray_text
from .table import SAMPLE_CELLS, Reader, Table, distinct


class Piece(Protocol):
    """Consecutive rows that can be read alone."""

    @property
    def start(self) -> int: ...

    @property
    def size(self) -> int: ...

    @property
    def where(self) -> str: ...

    def batches(self, fields: Sequence[str], step: int) -> Iterator[Any]: ...


@dataclass(frozen=True)
class _Held:
    content: Any
    size: int
    start: int = 0
    where: str = ""

    def batches(self, fields: Sequence[str], step: int) -> Iterator[Any]:
        content = self.content.select(list(fields))
        for start in range(0, self.size, step):
            yield from content.slice(start, step).combine_chunks().to_batches()


def in_memory(content: Any) -> Table:
    if not content.num_rows or not content.num_columns:
        raise UserError(f"The table has {content.num_rows} rows and {content.num_columns} columns.")
    content = content.rename_columns(distinct(content.column_names))
    sample = max(5, SAMPLE_CELLS // content.num_columns)
    return replace(table_of([_Held(content, content.num_rows)], content.schema, sample), split=None)


def table_of(pieces: Sequence[Piece], schema: Any, sample: int) -> Table:
    """What the columns are is found from the first `sample` rows."""
    first = next(pieces[0].batches(schema.names, sample))
    columns = _Columns.of(first)
    first = first.slice(0, max(5, SAMPLE_CELLS // len(columns.names)))
    text = [column.to_pylist() for column in columns.text(first, range(len(columns.names)))]
    rows = [[cell or "" for cell in row] for row in zip(*text, strict=True)]
    survey = Survey.of(rows, len(columns.names), ".")

    def split() -> list[Reader]:
        return [partial(columns.read, piece) for piece in pieces]

    def whole(numeric: Sequence[int], text: Sequence[int], step: int) -> Iterator[Any]:
        return chain.from_iterable(reader(numeric, text, step) for reader in split())

    count = sum(piece.size for piece in pieces)
    marked = (schema.pandas_metadata or {}).get("index_columns", [])
    index = [i for i, name in enumerate(columns.names) if name in marked]
    return Table(columns.names, survey, count, whole, split, dtype=columns.dtype, index=index)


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
        self, piece: Piece, numeric: Any, text: Any, step: int
    ) -> Iterator[tuple[Array, list[Any]]]:
        fields = dict.fromkeys(self.sources[i][0] for i in (*numeric, *text))
        if not fields:
            yield np.empty((piece.size, 0)), []
            return
        start = piece.start
        for batch in piece.batches(list(fields), step):
            yield self._numbers(batch, numeric, piece.where, start), self.text(batch, text)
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

    def _numbers(self, batch: Any, columns: Sequence[int], where: str, start: int) -> Array:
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
                    raise stray_text(f"Row {start + row + 1}{where}", name, str(column[row]))
        return matrix
