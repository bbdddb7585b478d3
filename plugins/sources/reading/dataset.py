"""From a path or a frame to a data set: read it, join side files, assign the roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from pcalab.api import Array, Dataset, UserError, match_names

from ..formats import arrays, arrow, known, market
from ..formats.marked import with_marked_numbers
from ..formats.stamp import Stamp
from ..formats.table import Table, distinct
from ..helpers.options import Reading
from ..helpers.roles import Roles
from . import labels, values
from .columns import read_table
from .matrices import from_matrix
from .paths import existing, files_of, reading
from .transposing import transposed


def read_dataset(
    options: Reading,
    content: Any = None,
    beside: Mapping[str, Array] | None = None,
    unwanted: Sequence[str] = (),
) -> Dataset:
    if content is None and not options.path:
        raise UserError("data=file needs a path: pcalab run FILE.")
    if options.matrix and options.header is None and options.skip is None:
        options = replace(options, skip=0)  # a triangle's first rows are short, as titles are
    side, beside = None, beside or {}
    if options.labels:
        with reading(existing(options.labels)) as file:
            side = labels.read(file, options)
    others = [*beside, *(side.names() if side else ())]

    def with_roles(found: Table | Dataset, name: str, roles: Reading) -> tuple[Dataset, Reading]:
        """The data, and the options that are still to be applied to it."""
        if isinstance(found, Dataset):
            return found, roles
        if roles.matrix:  # its columns are chosen later, together with its rows
            return read_table(found, name, replace(roles, columns=(), drop=())), roles
        if roles.transpose:
            found, roles = transposed(found, roles, unwanted)
        if not roles.legacy:
            found = with_marked_numbers(found)
            found = side.mark_key(found) if side and not roles.id else found
        return read_table(found, name, roles, others), replace(roles, columns=(), drop=())

    if content is None:
        with reading(existing(str(options.path))) as path:
            form, files = files_of(path, options.format)
            stamps = [Stamp.of(file) for file in files]
            if options.transpose is None and known.is_series(form, files[0], options):
                options = replace(options, transpose=True)
            root = path.absolute() if path.is_dir() else files[0].parent
            name = (
                path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
            )
            try:
                data, roles = with_roles(
                    known.read(form, files, root, name, options), name, options
                )
            finally:
                for stamp in stamps:
                    stamp.check()
    elif isinstance(content, pa.Table):
        data, roles = with_roles(arrow.in_memory(content, options), "frame", options)
    else:
        data, roles = arrays.matrix_dataset("array", content, options.transpose), options

    data = _with_names(data, options, beside)
    if (
        options.categorical
        and not data.levels
        and not data.supplementary
        and not options.supplementary
    ):
        raise UserError(
            "data.categorical finds no column that has no other role. It needs a table, and a "
            "column of number codes must be named."
        )
    if options.matrix:
        return from_matrix(data, options)
    if roles.id and match_names([roles.id], list(data.annotations)) != [None]:
        data = Roles(id=roles.id).assign(data)
    if side:
        data = side.join(data, fixed_id=bool(roles.id))
    data = roles.assign(values.with_plain_numbers(data, roles))
    data = values.without_rows(data, roles.drop_rows, unwanted)
    return values.with_classes(values.with_gaps(data, options.gaps), options)


def _with_names(data: Dataset, options: Reading, beside: Mapping[str, Array]) -> Dataset:
    for name, column in beside.items():
        if len(column) != len(data):
            raise UserError(f"The data has {len(data):,} rows, but {name} has {len(column):,}.")
        data = replace(data, annotations={**data.annotations, name: column})
    if options.feature_names:
        with reading(existing(options.feature_names)) as file:
            return replace(data, features=distinct(market.read_lines(file, options.encoding)))
    return data
