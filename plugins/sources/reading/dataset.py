"""From a path or a frame to a data set: read it, join side files, assign the roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from pcalab.api import Array, Conventions, Dataset, UserError, match_names

from ..checks.genes import is_gene_column
from ..checks.identifiers import mark_identifier
from ..checks.orientation import why_samples_are_columns
from ..checks.values import check_values
from ..decisions import with_decisions
from ..formats import arrays, arrow, known, market
from ..formats.builtin import name_of
from ..formats.marked import with_marked_numbers
from ..formats.stamp import Stamp
from ..formats.table import Table, distinct
from ..missing_codes import blank_missing_codes
from ..options import FileOptions
from ..roles import Roles
from . import labels, values
from .columns import read_table
from .in_memory import InMemoryData
from .matrices import from_matrix
from .matrix_tables import holds_matrix, matrix_in
from .paths import existing, naming_in_errors
from .plan import is_identifier
from .transposing import transposed


def read_dataset(options: FileOptions, held: InMemoryData | None = None) -> Dataset:
    held = held or InMemoryData()
    content = held.content
    beside = held.beside
    label_file = None
    if options.labels:
        with naming_in_errors(existing(options.labels)) as file:
            label_file = labels.read(file, options)
    elsewhere = [*beside, *(label_file.names() if label_file else ())]
    if content is None:
        data, left = _from_path(options, label_file, elsewhere)
    elif isinstance(content, pa.Table):
        data, left = _from_frame(held, options, label_file, elsewhere)
        if left.transpose:
            held = InMemoryData()  # its index names no samples
    else:
        data, left = arrays.matrix_dataset("array", content, options.transpose), options
    data = replace(data, conventions=_conventions(data.conventions, options))
    data = _with_names(data, options, beside)
    if options.categorical and not (data.levels or data.supplementary or options.supplementary):
        raise UserError(
            "data.categorical finds no column that has no other role. It needs a table, and a "
            "column of number codes must be named."
        )
    if data.rowless:
        return data
    if options.matrix:
        return from_matrix(data, options)
    if left.id and match_names([left.id], list(data.annotations)) != [None]:
        data = Roles(id=left.id).assign(data)
    if label_file:
        data = label_file.join(data, fixed_id=bool(left.id))
    aliases = None
    if not left.id:
        data, aliases = held.with_row_names(data)
    floats = [name for name, column in beside.items() if not column.dtype.hasobject]
    data = values.with_plain_numbers(data, left, unread=set(elsewhere).difference(floats))
    data = left.assign(data, aliases)
    data = values.without_rows(data, left, aliases)
    data = values.without_columns(data, options)
    data = blank_missing_codes(data, data.conventions)
    return check_values(values.with_classes(data, options), options)


def _from_frame(
    held: InMemoryData,
    options: FileOptions,
    label_file: labels.LabelFile | None,
    elsewhere: Sequence[str],
) -> tuple[Dataset, FileOptions]:
    table = arrow.of_frame(held.content, options)
    if not held.beside and _may_transpose(table, options):
        content = held.with_index_as_column()
        whole = table if content is held.content else arrow.of_frame(content, options)
        if decision := _why_transpose(whole, options, label_file):
            table = replace(whole, decisions=[*whole.decisions, decision])
            options = replace(options, transpose=True)
    return _from_table(table, "frame", options, label_file, elsewhere)


def _may_transpose(table: Table, options: FileOptions) -> bool:
    is_settled = options.transpose is not None or options.matrix or table.samples_in_columns
    return options.guesses and not is_settled


def _why_transpose(table: Table, options: FileOptions, label_file: labels.LabelFile | None) -> str:
    return why_samples_are_columns(table, options, label_file.cells() if label_file else ())


def _from_path(
    options: FileOptions, label_file: labels.LabelFile | None, elsewhere: Sequence[str]
) -> tuple[Dataset, FileOptions]:
    if not options.path:
        raise UserError("data=file needs a path: pcalab run FILE.")
    with naming_in_errors(existing(str(options.path))) as path:
        form, files = known.files_of(path, options.format)
        stamps = [Stamp.of(file) for file in files]
        try:
            content = known.read(form, path, files, options)
            if isinstance(content, Dataset):
                return values.with_plain_numbers(
                    content, options, unread=content.annotations
                ), options
            if _may_transpose(content, options) and (
                decision := _why_transpose(content, options, label_file)
            ):
                options = replace(options, transpose=True)
                turned = known.read(form, path, files, options)  # a header's rows now mean classes
                assert isinstance(turned, Table)
                content = replace(turned, decisions=[*turned.decisions, decision])
            return _from_table(content, name_of(path), options, label_file, elsewhere)
        finally:
            for stamp in stamps:
                stamp.check()


def _from_table(
    table: Table,
    name: str,
    options: FileOptions,
    label_file: labels.LabelFile | None,
    elsewhere: Sequence[str],
) -> tuple[Dataset, FileOptions]:
    """Return the data, and the options that are still to be applied to it."""
    if holds_matrix(table, options):
        return matrix_in(table, name, options.with_names(table.names)), options
    if options.transpose is None:
        options = replace(options, transpose=table.samples_in_columns)
    settled: dict[str, Any] = {}  # options that later files are read with
    if options.transpose:
        settled["transpose"] = True
        if any(map(is_gene_column, table.names[:3])):
            settled["genes"] = True
        table, options = transposed(table, options)
    table = with_marked_numbers(table)
    text = {table.names[i] for i in [*np.flatnonzero(~table.survey.numeric), *table.index]}
    options = options.with_names(table.names, text)
    if label_file and not options.id:
        table = label_file.mark_key(table)
    if options.guesses and not table.index and not is_identifier(table, 0):
        table = mark_identifier(table, options)
        if table.index:
            settled["id"] = table.names[0]
    data = with_decisions(read_table(table, name, options, elsewhere), **settled)
    return data, replace(options, columns=(), drop=())


def _conventions(found: Conventions, options: FileOptions) -> Conventions:
    """What reading found out, with what the user said."""
    decimal = options.decimal or found.notation.decimal
    gaps = tuple(dict.fromkeys([*found.notation.gaps, *options.gaps]))
    return replace(
        found,
        notation=replace(found.notation, decimal=decimal, gaps=gaps),
        codes={**options.training.codes, **found.codes},
        durations=options.durations,
        options={**options.as_json(), **found.options},
    )


def _with_names(data: Dataset, options: FileOptions, beside: Mapping[str, Array]) -> Dataset:
    for name, column in beside.items():
        if len(column) != len(data):
            raise UserError(f"The data has {len(data):,} rows, but {name} has {len(column):,}.")
        data = replace(data, annotations={**data.annotations, name: column})
    if options.feature_names:
        with naming_in_errors(existing(options.feature_names)) as file:
            return renamed(data, distinct(market.read_lines(file, options.encoding)))
    return data


def renamed(data: Dataset, features: Sequence[str]) -> Dataset:
    """The data with other names for its features."""
    named = replace(data, features=features)
    new = dict(zip(data.features, named.features, strict=True))
    units = {new[name]: x for name, x in (data.conventions.units or {}).items() if name in new}
    levels = {new[name]: known for name, known in data.levels.items()}
    return replace(named, levels=levels, conventions=replace(data.conventions, units=units))
