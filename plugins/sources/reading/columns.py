"""Read a table's columns as its plan says, and note what was left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pcalab.api import (
    Array,
    Conventions,
    Dataset,
    Message,
    Notation,
    Part,
    Rows,
    from_arrow,
    listing,
    require,
    run_tasks,
    should_stream,
    to_arrow,
)

from ..checks import tables as checks
from ..checks.words import refuse_mostly_words
from ..formats import cells
from ..formats.marked import plain_numbers
from ..formats.table import PieceReader, Table
from ..options import FileOptions
from .plan import Plan, all_differ, plan_columns

MOST_ANNOTATIONS = 50
MOST_STREAMED_ANNOTATIONS = 4


def read_table(
    table: Table, name: str, options: FileOptions, elsewhere: Sequence[str] = ()
) -> Dataset:
    """Read the features, and the other columns as annotations for `Roles.assign`."""
    plan = plan_columns(table, options, elsewhere)
    names = table.names
    is_open = bool(plan.features) and not (plan.chosen or options.matrix)
    if is_open and options.guesses and not options.categorical:
        refuse_mostly_words(table, plan.features, plan.words)
    rows, columns = _read(table, plan)
    others = {i: _annotation(table, plan, i, column) for i, column in columns.items()}

    levels = {}
    codes = []
    for i in plan.categorical:
        levels[names[i]], own_codes = _coded(others.pop(i), table.notation)
        codes.append(own_codes)
    if codes:
        rows = Rows.of(np.column_stack([rows.load(), *codes]), rows.grain)

    id_at = None if plan.has_id else _evident_id(table, plan, others)
    ids = None if id_at is None else others.pop(id_at, None)
    if is_open:
        text = {i: columns[i] for i in plan.words if i in columns and i not in table.index}
        checks.check_table(table, plan.features, text)

    is_one_vector = any(set(plan.features) <= set(vector) for vector in table.vectors.values())
    return Dataset(
        name,
        rows,
        features=[names[i] for i in plan.features + plan.categorical],
        ids=ids,
        id_name=names[id_at] if id_at is not None and table.header[id_at] else "id",
        annotations={names[i]: values for i, values in others.items()},
        levels=levels,
        shared_scale=is_one_vector and not levels,
        notes=[*table.notes, *_notes_on_unused(table, plan, id_at)],
        conventions=_conventions(table, plan),
    )


def _notes_on_unused(table: Table, plan: Plan, id_at: int | None) -> Iterator[str]:
    for reason, columns in plan.left_out(table).items():
        if names := [table.names[i] for i in columns if i != id_at]:
            template = "left out ({reason}): {left_out}"
            yield Message(
                "sources.unused_columns", template, reason=reason, left_out=listing(names)
            )


def _conventions(table: Table, plan: Plan) -> Conventions:
    """Numbers that were stored as numbers say nothing about a later file's decimal mark."""
    units = {table.names[i]: table.units[i] for i in plan.features if i in table.units}
    were_text = any(i not in table.typed for i in plan.features)
    options = {"decimal": table.notation.decimal} if were_text else {}
    features = {table.names[i] for i in plan.features}
    return Conventions(
        notation=table.notation,
        units=units,
        options=options,
        decisions=tuple(table.decisions),
        variable_labels={name: x for name, x in table.variable_labels.items() if name in features},
    )


def _annotation(table: Table, plan: Plan, at: int, column: Any) -> Array:
    if at in plan.target:
        return from_arrow(column)
    text = _strings(column, table.value_labels.get(at, {}))
    if at not in plan.amounts:
        return text
    notation = replace(table.notation, decimal=".") if at in table.typed else table.notation
    return plain_numbers(text, notation)


def _evident_id(table: Table, plan: Plan, others: Mapping[int, Array]) -> int | None:
    """The first column that names the rows: an identifier, or text whose values all differ."""
    words = [i for i in plan.words if i in others]
    distinct = [i for i in words if i in table.index or all_differ(others[i])]
    return min(plan.identifiers + distinct, default=None)


def _coded(values: Array, notation: Notation) -> tuple[list[str], Array]:
    """The levels, with "" for any gap, and each row's number among them."""
    encoded = to_arrow(values).dictionary_encode()
    spelled = [notation.level(text) for text in encoded.dictionary.to_pylist()]
    names, codes = np.unique(spelled, return_inverse=True)
    return names.tolist(), codes[from_arrow(encoded.indices)]


def _read(table: Table, plan: Plan) -> tuple[Rows, dict[int, Any]]:
    """One pass gives the features, and the other columns as Arrow arrays by their positions."""
    size = 8 * table.rows * len(plan.features)
    streams = table.split is not None and not plan.categorical and should_stream(size)
    beside = plan.identifiers + plan.words + plan.optional + plan.spare
    most = MOST_STREAMED_ANNOTATIONS if streams else MOST_ANNOTATIONS
    named = [i for i in plan.named if i not in plan.target]
    text = named + plan.categorical + beside[:most]
    step = max(1, 2**20 // len(table.header))
    rows, pieces = (_stream if streams else _load)(table, plan, text, step)
    columns = [pa.chunked_array(column) for column in zip(*pieces, strict=True)]
    return rows, dict(zip(text + plan.target, columns, strict=True))


def _stream(table: Table, plan: Plan, text: list[int], step: int) -> tuple[Rows, list[Any]]:
    """The features stay in the file. This pass finds the size of each part."""
    assert table.split
    (readers,) = run_tasks([table.split])
    found = run_tasks([partial(_beside, reader, plan.target, text, step) for reader in readers])
    parts = [
        Part(partial(_numbers, reader, plan.features, table.dtype), size)
        for reader, (size, _) in zip(readers, found, strict=True)
    ]
    pieces = [piece for _, own in found for piece in own]
    return Rows(parts, len(plan.features), np.dtype(table.dtype)), pieces


def _beside(
    reader: PieceReader, targets: list[int], text: list[int], step: int
) -> tuple[int, list[Any]]:
    """A part's count of rows, and its columns that are no features."""
    size, pieces = 0, []
    for target, piece in reader(targets, text, step):
        size += len(target)
        pieces.append([*piece, *map(to_arrow, target.T)])
    return size, pieces


def _load(table: Table, plan: Plan, text: list[int], step: int) -> tuple[Rows, list[Any]]:
    width = len(plan.features)
    require(16 * table.rows * width, "Loading it", "Save it as CSV, Parquet or npy")
    # The count of rows may be an estimate. Rows to spare cost nothing until they are touched.
    matrix = np.empty((int(1.1 * table.rows), width), table.dtype)
    size = 0
    pieces = []
    pa.default_memory_pool().release_unused()
    for block, piece in table.whole(plan.features + plan.target, text, step):
        end = size + len(block)
        if end > len(matrix):
            room = int(1.2 * end)
            require(8 * room * width, "Loading it")
            matrix.resize((room, width), refcheck=False)
        matrix[size:end] = block[:, :width]
        size = end
        target = block.T[width:].copy()
        pieces.append([*piece, *map(to_arrow, target)])
    matrix.resize((size, width), refcheck=False)
    return Rows.of(matrix), pieces


def _numbers(reader: PieceReader, features: list[int], dtype: Any, step: int) -> Iterator[Array]:
    return (block.astype(dtype, copy=False) for block, _ in reader(features, [], step))


def _strings(column: Any, spelled: Mapping[str, str]) -> Array:
    """Trimmed text, with equal cells sharing one string."""
    encoded = cells.trimmed(column).combine_chunks().dictionary_encode()
    distinct = from_arrow(encoded.dictionary)
    if spelled:
        distinct = np.array([spelled.get(code, code) for code in distinct], object)
    return distinct[from_arrow(encoded.indices)]
