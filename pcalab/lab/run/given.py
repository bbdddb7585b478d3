"""Data and options that a caller hands over in Python, in place of a file and overrides."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...base.errors import UserError, listing
from ...base.names import match_names
from ...config.settings import default_config, flatten, reader_of
from ...data.blocks import Array, is_sparse
from ...data.contracts import Reader
from ...data.dataset import Dataset
from ...data.inputs import as_arrow, as_block, as_pandas, as_text, is_frame
from ...registry.host import Host
from ...registry.options import hints

ROLES = (
    "label",
    "id",
    "groups",
    "target",
    "split",
)  # each a column's name, or a value for each row


@dataclass(frozen=True, eq=False)
class Given:
    """What the `file` source reads in place of a path, and the caller's own names for it."""

    content: Any  # an Arrow table, a block, or None if there is a path
    beside: dict[str, Array]  # more columns, by name
    index: Any = None  # a pandas index, with an entry for each sample
    columns: Sequence[Any] = ()
    more_rows: bool = False  # files add rows that the index does not name

    def read(self, source: Any) -> Dataset:
        if not isinstance(source, Reader):
            raise UserError(f"Give either your own data or data={source.name}, not both.")
        data = source.read(self.content, self.beside)
        if self.index_of(data) is None or source.id:
            return data
        # Findings and tables name rows as the caller does: by a column of names, or the index.
        if _is_count(self.index) and data.ids is not None and data.origin is None:
            return data
        name = "index" if self.index.name is None else str(self.index.name)
        return replace(data, ids=self.index_of(data), id_name=name)

    def index_of(self, data: Dataset) -> Any:
        """The caller's index for the rows that were used."""
        if self.index is None or self.more_rows:
            return None
        return self.index if data.origin is None else self.index[data.origin]


def _is_count(index: Any) -> bool:
    return index.dtype.kind in "iu" and index.name is None


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def receive(
    data: Any, keywords: Mapping[str, Any], host: Host
) -> tuple[Given | None, dict[str, Any]]:
    """What is not config, if anything; and the keywords as dotted keys with plain values."""
    own, options = default_config(host), hints(reader_of(host))
    keys = {}
    for key, value in flatten(keywords).items():
        bare = key in options and key not in own
        keys[f"data.{key}" if bare else key] = value
    given = _given(data, keys)
    return given, {key: _plain(value) for key, value in keys.items()}


def _given(data: Any, keys: dict[str, Any]) -> Given | None:
    """Roles that are arrays become columns, and `keys` then name those."""
    import pandas as pd

    frame = data if isinstance(data, pd.DataFrame) else None
    transposed = keys.get("data.transpose")
    transposed = transposed or keys.get("data.matrix")
    if frame is not None and transposed:  # as in its file, the index names the features
        data, frame = frame if _is_count(frame.index) else frame.reset_index(), None
    content = None if data is None or is_path(data) else _content(data)
    table = content if is_frame(content) and not transposed else None
    index = None
    if content is not None and not transposed:
        index = pd.RangeIndex(content.shape[0]) if frame is None else frame.index
    names = [] if table is None else table.column_names
    beside: dict[str, Array] = {}
    own_ids = None  # in the caller's own type
    for role in ROLES:
        values = keys.get(f"data.{role}")
        if (
            np.isscalar(values)
            and str(values) not in names
            and values in getattr(index, "names", ())
        ):
            values = index.get_level_values(values)  # type: ignore[union-attr]
        if values is not None and not np.isscalar(values):
            values = _aligned(values, frame, role)
            name = _same_column(table, as_text(values))
            if name is None:
                name = str(getattr(values, "name", None) or role)
                while name in [*names, *beside]:
                    name += "_"
                beside[name] = as_text(values)
            keys[f"data.{role}"] = name
            if role == "id":
                own_ids = pd.Index(np.asarray(values), name=name)
        elif role == "id" and values is not None and names:
            (at,) = match_names([str(values)], names)
            if at is not None:
                own_ids = pd.Index(as_pandas(data).iloc[:, at])
    if keys.get("data.id") is not None and index is not None:
        index = own_ids
    if content is None:
        return Given(None, beside) if beside else None
    for split in ("validation", "test"):
        if not is_path(keys.get(f"data.{split}", "")) and keys[f"data.{split}"] is not None:
            raise UserError(
                f"{split} takes a file's path. For rows in memory, give them all as the data, and "
                'mark them with split=["train", …, "test"].'
            )
    more_rows = any(keys.get(f"data.{split}") is not None for split in ("validation", "test"))
    return Given(content, beside, index, () if frame is None else frame.columns, more_rows)


def _content(data: Any) -> Any:
    import pandas as pd
    import pyarrow as pa

    if isinstance(data, pd.DataFrame):
        columns = [_arrow_column(column) for _, column in data.items()]
        return pa.table(columns, names=[str(name) for name in data.columns])
    if is_frame(data):
        return as_arrow(data)
    if (
        not is_sparse(data)
        and not hasattr(data, "__array__")
        and not isinstance(data, list | tuple)
    ):
        raise UserError(
            f"The data is a {type(data).__name__}. Give a DataFrame, an array, a sparse matrix or "
            "a path."
        )
    block = as_block(data)
    if block.ndim < 2:
        raise UserError(f"The data has the shape {block.shape}, and needs rows and columns.")
    return block


def _arrow_column(column: Any) -> Any:
    import pyarrow as pa

    if column.dtype.kind == "c":
        raise UserError(f"The column {column.name!r} holds complex numbers. Leave it out.")
    with suppress(pa.ArrowException, TypeError, OverflowError):  # such as numbers among words
        typed = pa.array(column, from_pandas=True)
        if "pandas." not in str(typed.type):  # periods and intervals are text in a file too
            return typed
    return pa.array(as_text(column), pa.string())


def _same_column(table: Any, values: Array) -> str | None:
    """The column that holds these very values. Left as a feature, it would give them away."""
    for name, column in zip(table.column_names, table.columns, strict=True) if table else ():
        if np.array_equal(as_text(column[:20]), values[:20]) and np.array_equal(
            as_text(column), values
        ):
            return name
    return None


def _aligned(values: Any, frame: Any, role: str) -> Any:
    """A pandas Series goes by its index, as it does in pandas."""
    import pandas as pd

    if is_frame(values) or np.ndim(values) != 1:
        raise UserError(f"{role} must be a column's name, or one value for each row.")
    if frame is None or not isinstance(values, pd.Series) or values.index.equals(frame.index):
        return values
    if not values.index.is_unique or not frame.index.isin(values.index).all():
        raise UserError(
            f"The index of {role} ({listing(values.index, 3)}) does not match the frame's "
            f"({listing(frame.index, 3)}). To join them by position, give {role}.to_numpy()."
        )
    return values.loc[frame.index]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value
