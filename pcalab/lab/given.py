"""Data and options that a caller hands over in Python, in place of a file and overrides."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.errors import UserError, listing
from ..config.settings import default_config, flatten
from ..data.blocks import Array, is_sparse
from ..data.dataset import Dataset
from ..data.inputs import as_arrow, as_block, as_text, is_frame
from ..registry.host import Host
from ..registry.options import hints
from .applying import READER

ROLES = ("label", "id", "groups")  # each a column's name, or a value for each row


@dataclass(frozen=True, eq=False)
class Given:
    """What the `file` source reads in place of a path, and the caller's own names for it."""

    content: Any  # an Arrow table, a block, or None if there is a path
    beside: dict[str, Array]  # more columns, by name
    index: Any = None  # a pandas index, with an entry for each row
    columns: Sequence[Any] = ()

    def read(self, source: Any) -> Dataset:
        if source.name != READER:
            raise UserError(f"Give either your own data or data={source.name}, not both.")
        data = source.read(self.content, self.beside)
        if self.index is None or source.id:
            return data
        # Findings and tables name rows as the caller does: by a column of names, or the index.
        numbered = self.index.dtype.kind in "iu" and self.index.name is None
        if numbered and data.ids is not None:
            return data
        name = "id" if self.index.name is None else str(self.index.name)
        return replace(data, ids=self._of_rows(data), id_name=name)

    def index_of(self, data: Dataset, has_id: bool) -> Any:
        """The caller's index for the rows that were used; None if the data's ids name them."""
        return None if self.index is None or has_id else self._of_rows(data)

    def _of_rows(self, data: Dataset) -> Any:
        return self.index if data.origin is None else self.index[data.origin]


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def receive(
    data: Any, keywords: Mapping[str, Any], host: Host
) -> tuple[Given | None, dict[str, Any]]:
    """What is not config, if anything; and the keywords as dotted keys with plain values."""
    import pandas as pd

    own, options = default_config(host), hints(host.entries[READER].cls)
    keys = {}
    for key, value in flatten(keywords).items():
        bare = key in options and key not in own and key not in host.entries
        keys[f"data.{key}" if bare else key] = value
    frame = data if isinstance(data, pd.DataFrame) else None
    content = None if data is None or is_path(data) else _content(data)
    taken = list(getattr(content, "column_names", ()))
    beside = {}
    for role in ROLES:
        values = keys.get(f"data.{role}")
        if values is None or np.isscalar(values):
            continue
        values, name = _aligned(values, frame, role), str(getattr(values, "name", None) or role)
        if name not in taken or not np.array_equal(as_text(data[_column(data, name)]), values):
            while name in taken:
                name += "_"
            beside[name] = values
            taken.append(name)
        keys[f"data.{role}"] = name
    keys = {key: _plain(value) for key, value in keys.items()}
    if content is None:
        return (Given(None, beside) if beside else None), keys
    if frame is None:
        return Given(content, beside, pd.RangeIndex(content.shape[0])), keys
    return Given(content, beside, frame.index, frame.columns), keys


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
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # such as numbers among words
        return pa.array(as_text(column), pa.string())


def _column(frame: Any, name: str) -> Any:
    names = getattr(frame, "column_names", None) or frame.columns
    return next(column for column in names if str(column) == name)


def _aligned(values: Any, frame: Any, role: str) -> Array:
    """As text. A pandas Series goes by its index, as it does in pandas."""
    import pandas as pd

    if is_frame(values) or np.ndim(values) != 1:
        raise UserError(f"{role} must be a column's name, or one value for each row.")
    if frame is None or not isinstance(values, pd.Series) or values.index.equals(frame.index):
        return as_text(values)
    if not values.index.is_unique or not frame.index.isin(values.index).all():
        raise UserError(
            f"The index of {role} ({listing(values.index, 3)}) does not match the frame's "
            f"({listing(frame.index, 3)}). To join them by position, give {role}.to_numpy()."
        )
    return as_text(values.loc[frame.index])


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value
