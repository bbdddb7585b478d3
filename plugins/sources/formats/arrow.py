"""Arrow's typed columns, from a file or a frame. A column of equal lists becomes many columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Protocol
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcalab.api import Array, Message, Notation, UserError, listing, numbered, run_tasks

from ..options import FileOptions
from . import arrow_kinds, cells
from .grid import Survey, stray_text
from .table import SAMPLE_CELLS, PieceReader, Table, distinct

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


def of_frame(content: Any, options: FileOptions) -> Table:
    """`in_memory`, for a table whose schema is all that says what its columns are."""
    if index := arrow_kinds.range_index(content.schema, content.num_rows):
        content = content.append_column(index[0], pa.array(index[1]))
    names = distinct(content.column_names)
    fields = [one.with_name(name) for one, name in zip(content.schema, names, strict=True)]
    schema = pa.schema(fields, content.schema.metadata)
    table = in_memory(content, options)
    table = replace(table, index=_index(table.names, schema))
    return arrow_kinds.with_declared(table, schema, options)


def _index(names: Sequence[str], schema: Any) -> list[int]:
    described = (schema.pandas_metadata or {}).get("index_columns", [])
    marked = [one.get("name") if isinstance(one, dict) else one for one in described]
    return [i for i, name in enumerate(names) if name in marked]


def in_memory(content: Any, options: FileOptions) -> Table:
    if not content.num_rows or not content.num_columns:
        raise UserError(f"The table has {content.num_rows} rows and {content.num_columns} columns.")
    content = content.rename_columns(distinct(content.column_names))
    sample = max(5, SAMPLE_CELLS // content.num_columns)
    table = table_of([_PieceInMemory(content, content.num_rows)], [content.schema], sample, options)
    return replace(table, split=None)


def table_of(
    pieces: Sequence[Piece], schemas: Sequence[Any], sample: int, options: FileOptions
) -> Table:
    """What the columns are is found from the first `sample` rows, and their type from all."""
    fields = schemas[0].names
    read_first = partial(_first_rows, pieces[0], fields, sample, options)
    first = read_first() if isinstance(pieces[0], _PieceInMemory) else run_tasks([read_first])[0]
    columns = _Columns.of(first, schemas, options)
    first = first.slice(0, max(5, SAMPLE_CELLS // len(columns.names)))
    survey = Survey.of(columns.cells(first), len(columns.names), columns.notation)

    def split() -> list[PieceReader]:
        return [partial(columns.read, piece) for piece in pieces]

    def whole(numeric: Sequence[int], text: Sequence[int], step: int) -> Iterator[Any]:
        return chain.from_iterable(reader(numeric, text, step) for reader in split())

    vectors: dict[str, list[int]] = {}
    for i, (name, at) in enumerate(columns.sources):
        if at is not None:
            vectors.setdefault(name, []).append(i)
    read = {name for name, _ in columns.sources}
    unread = [name for name in fields if name not in read]
    if wanted := [name for name in unread if name in options.columns]:
        raise UserError(
            f"data.columns names {listing(wanted)}, which holds lists of differing lengths, or "
            "nested or binary values. A feature needs one number for each row."
        )
    vectors |= {name: [] for name in unread}  # so that data.drop may name them
    durations = [one.name for one in schemas[0] if pa.types.is_duration(one.type)]
    in_seconds = durations if options.durations == "seconds" else []
    return Table(
        columns.names,
        survey,
        sum(piece.size for piece in pieces),
        whole,
        split,
        notation=columns.notation,
        dtype=columns.dtype,
        index=_index(columns.names, schemas[0]),
        notes=list(_notes(unread, in_seconds)),
        vectors=vectors,
        units={i: "s" for i, name in enumerate(columns.names) if name in in_seconds},
        typed=columns.typed,
    )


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
    typed: frozenset[int]  # those that are stored as numbers
    notation: Notation  # of the others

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
        kinds = dict(zip(batch.schema.names, batch.schema.types, strict=True))
        typed = frozenset(
            i for i, (name, at) in enumerate(sources) if at is not None or _is_number(kinds[name])
        )
        text = [batch[name] for i, (name, _) in enumerate(sources) if i not in typed]
        notation = Notation(_decimal(text, options), options.gaps)
        return cls(names, sources, lengths, _dtype(schemas), options, typed, notation)

    def read(
        self, piece: Piece, numeric: Any, text: Any, step: int
    ) -> Iterator[tuple[Array, list[Any]]]:
        fields = dict.fromkeys(self.sources[i][0] for i in (*numeric, *text))
        if not fields:
            yield np.empty((piece.size, 0)), []
            return
        start = piece.start
        for batch in piece.batches(list(fields), step):
            batch = _simplified(batch, self.options)
            yield self._numbers(batch, numeric, piece.where, start), self._text(batch, text)
            start += batch.num_rows

    def cells(self, batch: Any) -> list[list[str]]:
        """The rows as text in our notation."""
        for name, length in self.lengths.items():  # an odd list is an error only if it is used
            fits = pc.equal(pc.list_value_length(batch[name]), length)
            if length and pc.all(fits).as_py() is False:
                even = pc.if_else(fits, batch[name], pa.scalar(None, batch[name].type))
                batch = batch.set_column(batch.schema.get_field_index(name), name, even)
        columns = self._text(batch, range(len(self.names)))
        if self.notation.decimal != ".":
            for i in self.typed:
                columns[i] = pc.replace_substring(columns[i], ".", self.notation.decimal)
        text = [column.to_pylist() for column in columns]
        return [[cell or "" for cell in row] for row in zip(*text, strict=True)]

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
                lists[name][cells.as_mask(column.is_valid())] = values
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
                    raise stray_text(f"Row {start + row + 1}{where}", name, str(column[row]))
        return matrix
