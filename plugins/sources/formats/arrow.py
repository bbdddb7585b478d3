"""Arrow's typed columns, from a file or a frame. A column of equal lists becomes many columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcalab.api import (
    Array,
    Column,
    Message,
    Notation,
    PieceReader,
    TypedTable,
    UserError,
    from_arrow,
    listing,
    numbered,
    run_tasks,
)

from ..options import FileOptions
from . import arrow_kinds, cells
from .grid import StrayText
from .table import SAMPLE_CELLS, distinct, read_in_turn, retyped

_SPARK_VECTOR = ["type", "size", "indices", "values"]  # type 0 is sparse
MOSTLY = 0.9  # of lists with one length, above which the others look like faults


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
class _PieceInMemory:
    content: Any
    size: int
    start: int = 0
    where: str = ""

    def batches(self, fields: Sequence[str], step: int) -> Iterator[Any]:
        content = self.content.select(list(fields))
        for start in range(0, self.size, step):
            yield from content.slice(start, step).combine_chunks().to_batches()


def of_frame(content: Any, options: FileOptions) -> TypedTable:
    """Return a table of an Arrow table in memory."""
    if index := arrow_kinds.range_index(content.schema, content.num_rows):
        content = content.append_column(index[0], pa.array(index[1]))
    if not content.num_rows or not content.num_columns:
        raise UserError(f"The table has {content.num_rows} rows and {content.num_columns} columns.")
    names = distinct(content.column_names)
    fields = [one.with_name(name) for one, name in zip(content.schema, names, strict=True)]
    schema = pa.schema(fields, content.schema.metadata)
    piece = _PieceInMemory(content.rename_columns(names), content.num_rows)
    sample = max(5, SAMPLE_CELLS // content.num_columns)
    return replace(table_of([piece], [schema], sample, options), split=None)


def table_of(
    pieces: Sequence[Piece], schemas: Sequence[Any], sample: int, options: FileOptions
) -> TypedTable:
    """What the columns are is found from the first `sample` rows, and their type from all."""
    fields = schemas[0].names
    read_first = partial(_first_rows, pieces[0], fields, sample, options)
    first = read_first() if isinstance(pieces[0], _PieceInMemory) else run_tasks([read_first])[0]
    columns = _Columns.of(first, schemas, options)
    size = sum(piece.size for piece in pieces)

    readers: list[PieceReader] = [partial(columns.read, piece) for piece in pieces]
    sources = {name for name, _ in columns.sources}
    unread = [name for name in fields if name not in sources]
    if wanted := [name for name in unread if name in options.columns]:
        raise UserError(
            f"data.columns names {listing(wanted)}, which holds lists of differing lengths, or "
            "nested or binary values. A feature needs one number for each row."
        )
    durations = [one.name for one in schemas[0] if pa.types.is_duration(one.type)]
    in_seconds = durations if options.durations == "seconds" else []
    typed = list(columns.typed(first, first.num_rows == size, in_seconds))
    table = TypedTable(
        [*typed, *(Column(name, "empty", is_named=False) for name in unread)],
        size,
        partial(read_in_turn, readers),
        lambda: readers,
        notation=columns.notation,
        dtype=columns.dtype,
        notes=list(_notes(unread, in_seconds)),
    )
    return arrow_kinds.with_declared(table, schemas[0], first, options)


def _notes(unread: Sequence[str], in_seconds: Sequence[str]) -> Iterator[str]:
    if unread:
        template = "left out (nested, binary, or lists of differing lengths): {left_out}"
        yield Message("sources.nested_columns", template, left_out=listing(unread))
    if in_seconds:
        names = listing(in_seconds)
        yield Message("sources.durations", "durations, in seconds: {names}", names=names)


def _first_rows(piece: Piece, fields: Sequence[str], count: int, options: FileOptions) -> Any:
    return _simplified(next(piece.batches(fields, count)), options)


def _simplified(batch: Any, options: FileOptions) -> Any:
    """With only numbers, text and lists where Arrow has richer types."""
    columns = []
    for field, column in zip(batch.schema, batch.columns, strict=True):
        column = _simple(column, options)
        frequency = arrow_kinds.period_frequency(field)
        if frequency and field.name not in options.columns:  # as a feature, it counts periods
            column = arrow_kinds.period_names(column, frequency)
        columns.append(column)
    return pa.record_batch(columns, batch.schema.names)


def _simple(column: Any, options: FileOptions) -> Any:
    kind = column.type
    if pa.types.is_duration(kind) and options.durations == "stored":
        return column.cast(pa.int64())
    if pa.types.is_duration(kind):
        return pa.array(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if pa.types.is_float16(kind):
        return column.cast(pa.float32())
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "arrow.uuid":
            return pa.array(
                [key and str(UUID(bytes=key)) for key in column.storage.to_pylist()], pa.string()
            )
        return column.storage
    if pa.types.is_struct(kind) and [one.name for one in kind] == _SPARK_VECTOR:
        return column if pc.min(column.field("type")).as_py() == 0 else column.field("values")
    return column


def _is_number(kind: Any) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _is_list(kind: Any) -> bool:
    return "list" in str(kind).partition("<")[0]


def _usual_length(lists: Any) -> int:
    """The length that most lists have, or 0 if they are ragged."""
    counts = np.bincount(pc.list_value_length(lists).drop_null().to_numpy(), minlength=1)
    return int(counts.argmax()) if counts.max() >= MOSTLY * counts.sum() else 0


def _dtype(schemas: Sequence[Any]) -> Any:
    """float32 only if every number in every part is: whole numbers may need all their digits."""
    kinds = {getattr(kind, "storage_type", kind) for schema in schemas for kind in schema.types}
    kinds = {kind.value_type if _is_list(kind) else kind for kind in kinds}
    wide = [
        _is_number(kind) or pa.types.is_duration(kind) or pa.types.is_struct(kind)
        for kind in kinds - {pa.float32()}
    ]
    return np.float32 if pa.float32() in kinds and not any(wide) else np.float64


def _decimal(text: Sequence[Any], options: FileOptions) -> str:
    """The decimal mark of the columns of text."""
    usual = options.training.decimal
    if options.decimal or not usual or not text:
        return options.decimal or usual or "."
    every = pa.concat_arrays([column.cast(pa.large_string()) for column in text])
    return cells.find_decimal(every, usual=usual)


@dataclass(frozen=True)
class _Columns:
    """Our columns, each a field of the file or one position in a field's lists."""

    names: list[str]
    sources: list[tuple[str, int | None]]
    lengths: dict[str, int]
    dtype: Any
    options: FileOptions
    notation: Notation  # of the columns that are not stored as numbers

    @classmethod
    def of(cls, batch: Any, schemas: Sequence[Any], options: FileOptions) -> "_Columns":
        names: list[str] = []
        sources: list[tuple[str, int | None]] = []
        lengths = {}
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            kind = column.type
            if _is_list(kind) and _is_number(kind.value_type):
                lengths[name] = _usual_length(column)
                names += numbered(f"{name}_", lengths[name])
                sources += [(name, i) for i in range(lengths[name])]
            elif not pa.types.is_nested(kind) and "binary" not in str(kind):
                names.append(name)
                sources.append((name, None))
        if not names:
            raise UserError(
                f"It has no column of numbers: {listing(batch.schema.names)} holds lists of "
                "differing lengths, or nested or binary values."
            )
        text = [
            batch[name] for name, at in sources if at is None and not _is_number(batch[name].type)
        ]
        notation = options.notation(_decimal(text, options))
        return cls(names, sources, lengths, _dtype(schemas), options, notation)

    def typed(self, batch: Any, is_complete: bool, in_seconds: Sequence[str]) -> Iterator[Column]:
        """Yield the columns with the kinds that their types and their first rows show."""
        for name, (field, at) in zip(self.names, self.sources, strict=True):
            if at is not None:
                yield Column(name, is_typed=True, may_be_whole=False, vector=field)
                continue
            cells = batch[field]
            if pa.types.is_temporal(cells.type):
                yield Column(name, "date")
            elif not _is_number(cells.type):
                yield retyped(
                    Column(name), cells.cast(pa.large_string()), self.notation, is_complete
                )
            else:
                values = from_arrow(cells.cast(pa.float64(), safe=False))
                known = values[~np.isnan(values)]
                yield Column(
                    name,
                    "empty" if is_complete and not len(known) else "number",
                    unit="s" if name in in_seconds else "",
                    is_typed=True,
                    may_be_whole=bool((known == known.round()).all()),
                )

    def read(
        self, piece: Piece, numeric: Any, text: Any, step: int
    ) -> Iterator[tuple[Array, list[Any]]]:
        if any(i >= len(self.sources) for i in (*numeric, *text)):
            raise UserError(
                "A column of nested values, or of lists of differing lengths, has no use."
            )
        fields = dict.fromkeys(self.sources[i][0] for i in (*numeric, *text))
        if not fields:
            yield np.empty((piece.size, 0)), []
            return
        start = piece.start
        for batch in piece.batches(list(fields), step):
            batch = _simplified(batch, self.options)
            yield self._numbers(batch, numeric, piece.where, start), self._text(batch, text)
            start += batch.num_rows

    def _text(self, batch: Any, columns: Sequence[int]) -> list[Any]:
        found = [self.sources[i] for i in columns]
        lists = self._lists(batch, found)
        return [
            (batch[name] if at is None else pa.array(lists[name][:, at])).cast(pa.large_string())
            for name, at in found
        ]

    def _lists(self, batch: Any, sources: Sequence[tuple[str, int | None]]) -> dict[str, Array]:
        """Each column of lists as a matrix. A row with no list is a row of gaps."""
        lists = {}
        for name in {name for name, at in sources if at is not None}:
            column, length = batch[name], self.lengths[name]
            if not _is_list(column.type) or set(
                pc.unique(pc.list_value_length(column)).to_pylist()
            ) - {length, None}:
                raise UserError(
                    f"The lists in the column {name!r} are not all of length {length}. Mend those "
                    f'rows, or leave the column out with "data.drop=[{name}]".'
                )
            values = column.flatten().to_numpy(zero_copy_only=False).reshape(-1, length)
            lists[name] = values.astype(self.dtype, copy=False)
            if column.null_count:
                lists[name] = np.full((len(column), length), np.nan, self.dtype)
                lists[name][from_arrow(column.is_valid())] = values
        return lists

    def _numbers(self, batch: Any, columns: Sequence[int], where: str, start: int) -> Array:
        found = [self.sources[i] for i in columns]
        lists = self._lists(batch, found)
        matrix = np.empty((batch.num_rows, len(columns)), self.dtype, order="F")
        for j, (name, at) in enumerate(found):
            if at is not None:
                matrix[:, j] = lists[name][:, at]
            elif _is_number((column := batch[name]).type):
                matrix[:, j] = column.to_numpy(zero_copy_only=False)
            else:
                matrix[:, j], words = self.notation.parse(column.cast(pa.large_string()))
                if words.any():
                    row = int(words.argmax())
                    place = f"Row {start + row + 1}{where}, column {name!r}"
                    raise StrayText(f"{place}: {str(column[row])!r} is not a number.")
        return matrix
