"""Frames and arrays in memory, as a caller or another plugin's format gives them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import scipy

from pcalab.api import Dataset, Failure, TypedTable, UserError, as_text, is_sparse, listing

from ..options import FileOptions
from . import arrays, arrow, arrow_kinds
from .table import stacked, with_columns


def as_table_or_dataset(
    found: Any, name: str, form: str, options: FileOptions
) -> TypedTable | Dataset:
    """What a format's `read` returned, or a list of those for the parts of a folder."""
    import narwhals
    import pandas as pd

    parts = found if isinstance(found, list) else [found]
    if len(parts) == 1 and isinstance(parts[0], TypedTable | Dataset):
        return parts[0]
    if parts and all(isinstance(part, TypedTable) for part in parts):
        return stacked(parts)
    if parts and all(is_sparse(x) or isinstance(x, np.ndarray) and x.ndim for x in parts):
        return arrays.matrix_dataset(name, _stacked_matrices(parts), options.transpose)

    has_names = any(isinstance(x, pd.DataFrame) and not is_count(x.index) for x in parts)
    tables = []
    for part in parts:
        if isinstance(part, pd.DataFrame):
            tables.append(from_pandas(part, with_index=has_names))
        elif narwhals.dependencies.is_into_dataframe(part):
            tables.append(narwhals.from_native(part, eager_only=True).to_arrow())
        else:
            raise Failure(
                f"The format {form} gave a {type(part).__name__}. Its read must return a "
                "TypedTable, a DataFrame, an Arrow table, an array or a sparse matrix."
            )
    table = arrow.of_frame(_stacked_tables(tables), options)
    return with_columns(table, {0: table.columns[0]._replace(role="id")}) if has_names else table


def is_count(index: Any) -> bool:
    """Whether a pandas index only numbers the rows."""
    return index.dtype.kind in "iu" and index.name is None


def from_pandas(frame: Any, with_index: bool = False) -> Any:
    """An Arrow table, with the index as its first column or without it."""
    series = [column for _, column in frame.items()]
    columns = [_arrow_column(column) for column in series]
    names = [str(name) for name in frame.columns]
    kinds = [_declared(column) for column in series]
    if with_index:
        columns.insert(0, pa.array(as_text(frame.index), pa.string()))
        names.insert(0, index_name(frame.index))
        kinds.insert(0, arrow_kinds.MIXED)
    fields = map(arrow_kinds.field, names, [column.type for column in columns], kinds)
    return pa.table(columns, schema=pa.schema(fields))


def _declared(column: Any) -> str:
    """What pandas knows of a column, and Arrow would not."""
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        return arrow_kinds.CATEGORY
    if isinstance(column.dtype, pd.PeriodDtype):
        return arrow_kinds.PERIOD
    is_mixed = column.dtype == object and pd.api.types.infer_dtype(column) != "string"
    return arrow_kinds.MIXED if is_mixed else ""


def index_name(index: Any) -> str:
    return "index" if index.name is None else str(index.name)


def _arrow_column(column: Any) -> Any:
    if column.dtype.kind == "c":
        raise UserError(f"The column {column.name!r} holds complex numbers. Leave it out.")
    with suppress(pa.ArrowException, TypeError, OverflowError):  # such as numbers among words
        typed = pa.array(column, from_pandas=True)
        if "pandas." not in str(typed.type):  # periods and intervals are text in a file too
            return typed
    return pa.array(as_text(column), pa.string())


def _stacked_matrices(parts: Sequence[Any]) -> Any:
    if len(shapes := {part.shape[1:] for part in parts}) > 1:
        raise UserError(f"The rows of its parts differ in shape: {listing(sorted(shapes))}.")
    parts = [np.ma.filled(x.astype(float), np.nan) if np.ma.isMaskedArray(x) else x for x in parts]
    if len(parts) == 1:
        return parts[0]
    if any(map(is_sparse, parts)):
        return scipy.sparse.vstack([scipy.sparse.csr_array(part) for part in parts], "csr")
    return np.concatenate(parts)


def _stacked_tables(tables: Sequence[Any]) -> Any:
    if len(tables) == 1:
        return tables[0]
    for table in tables:
        if different := set(table.column_names) ^ set(tables[0].column_names):
            raise UserError(f"Its parts differ in the columns {listing(sorted(different))}.")
    return pa.concat_tables(tables, promote_options="permissive")
