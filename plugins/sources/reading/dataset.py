"""From a path or a frame to a data set: read it, join side files, assign the roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from pcalab.api import Array, Conventions, Dataset, UserError, match_names

from ..formats import arrays, arrow, known, market
from ..formats.builtin import name_of
from ..formats.marked import with_marked_numbers
from ..formats.stamp import Stamp
from ..formats.table import Table, distinct
from ..helpers.options import FileOptions
from ..helpers.roles import Roles
from . import labels, values
from .columns import read_table
from .held import Held
from .matrices import from_matrix
from .paths import existing, naming_in_errors
from .transposing import transposed


def read_dataset(options: FileOptions, held: Held | None = None) -> Dataset:
    held = held or Held()
    content = held.content
    beside = held.beside
    side = None
    if options.labels:
        with naming_in_errors(existing(options.labels)) as file:
            side = labels.read(file, options)
    elsewhere = [*beside, *(side.names() if side else ())]
    if content is None:
        data, left = _from_path(options, side, elsewhere)
    elif isinstance(content, pa.Table):
        data, left = _from_table(
            arrow.in_memory(content, options), "frame", options, side, elsewhere
        )
    else:
        data, left = arrays.matrix_dataset("array", content, options.transpose), options
    data = replace(data, conventions=_conventions(data.conventions, options))
    data = _with_names(data, options, beside)
    if options.categorical and not (data.levels or data.supplementary or options.supplementary):
        raise UserError(
            "data.categorical finds no column that has no other role. It needs a table, and a "
            "column of number codes must be named."
        )
    if options.matrix:
        return from_matrix(data, options)
    if left.id and match_names([left.id], list(data.annotations)) != [None]:
        data = Roles(id=left.id).assign(data)
    if side:
        data = side.join(data, fixed_id=bool(left.id))
    aliases = None
    if not left.id:
        data, aliases = held.with_row_names(data)
    floats = [name for name, column in beside.items() if not column.dtype.hasobject]
    data = values.with_plain_numbers(data, left, unread=set(elsewhere).difference(floats))
    data = left.assign(data, aliases)
    data = values.without_rows(data, left, aliases)
    data = values.with_gaps(data, data.conventions)
    return values.with_classes(data, options)


def _from_path(
    options: FileOptions, side: labels.Side | None, elsewhere: Sequence[str]
) -> tuple[Dataset, FileOptions]:
    if not options.path:
        raise UserError("data=file needs a path: pcalab run FILE.")
    if options.matrix and options.header is None and options.skip is None:
        options = replace(options, skip=0)  # a triangle's first rows are short, as titles are
    with naming_in_errors(existing(str(options.path))) as path:
        form, files = known.files_of(path, options.format)
        stamps = [Stamp.of(file) for file in files]
        try:
            found = known.read(form, path, files, options)
            if isinstance(found, Dataset):
                return values.with_plain_numbers(found, options, unread=found.annotations), options
            return _from_table(found, name_of(path), options, side, elsewhere)
        finally:
            for stamp in stamps:
                stamp.check()


def _from_table(
    table: Table,
    name: str,
    options: FileOptions,
    side: labels.Side | None,
    elsewhere: Sequence[str],
) -> tuple[Dataset, FileOptions]:
    """The data, and the options that are still to be applied to it."""
    if options.matrix:  # its columns are chosen later, together with its rows
        return read_table(table, name, replace(options, columns=(), drop=())), options
    if options.transpose is None:
        options = replace(options, transpose=table.samples_in_columns)
    if options.transpose:
        table, options = transposed(table, options)
    table = with_marked_numbers(table)
    if side and not options.id:
        table = side.mark_key(table)
    return read_table(table, name, options, elsewhere), replace(options, columns=(), drop=())


def _conventions(found: Conventions, options: FileOptions) -> Conventions:
    """What reading found out, with what the user said."""
    decimal = options.decimal or found.notation.decimal
    gaps = tuple(dict.fromkeys([*found.notation.gaps, *options.gaps]))
    return replace(
        found,
        notation=replace(found.notation, decimal=decimal, gaps=gaps),
        durations=options.durations,
        options={**options.plain(), **found.options},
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
