"""Validation and test rows that stand in files of their own."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from pcalab.api import Array, Dataset, Rows, UserError, dense, numbered, warn

from ..helpers.options import Reading
from ..helpers.roles import UnknownColumn
from .dataset import read_dataset


def with_split_files(data: Dataset, options: Reading) -> Dataset:
    for split in ("validation", "test"):
        path, labels = getattr(options, split), getattr(options, f"{split}_labels")
        if labels and not path:
            raise UserError(f"data.{split}_labels needs the rows too: set data.{split}=FILE.")
        if path:
            if data.has(split):
                raise UserError(f"data.split has {split} rows already. Leave out data.{split}.")
            more = _read_like(data, replace(options, path=path, labels=labels, split=None))
            _warn_of_no_outcome(data, more, split)
            data = _joined(data, more, split)
    return data


def _read_like(data: Dataset, options: Reading) -> Dataset:
    """The file with the features of `data`, in their order, and the roles that it has."""
    positional = list(data.features) == numbered("x", data.rows.width)
    unwanted = options.drop_rows + (options.drop if options.transpose else ())
    options = replace(options, drop_rows=())
    if not positional:
        options = replace(options, columns=tuple(data.features), drop=())
    while True:
        try:
            more = read_dataset(options, unwanted=unwanted)
        except UnknownColumn as error:
            if (role := error.key.removeprefix("data.")) not in options.named():
                raise
            without: dict[str, Any] = {role: None}
            options = replace(options, **without)
        else:
            break
    if more.rows.width != data.rows.width or positional and more.features != data.features:
        raise UserError(
            f"{options.path} has {more.rows.width:,} features from {more.features[0]} on, and the "
            f"training data has {data.rows.width:,} from {data.features[0]} on. They must match."
        )
    return more


def _warn_of_no_outcome(data: Dataset, more: Dataset, split: str) -> None:
    for role, name in (("labels", data.label_name), ("targets", data.target_name)):
        if getattr(data, role) is not None and getattr(more, role) is None:
            warn(
                f"The {split} rows have no {name}, so it cannot be scored on them. If it stands "
                f"in another file, set data.{split}_labels=FILE."
            )


def _joined(data: Dataset, more: Dataset, split: str) -> Dataset:
    def both(first: Array | None, second: Array | None, gap: Any = "") -> Array | None:
        if first is None:
            return None
        return np.append(first, np.full(len(more), gap, first.dtype) if second is None else second)

    ids = None
    if data.ids is not None:
        numbers = np.array(numbered(f"{split} ", len(more)), object)
        ids = both(data.ids, numbers if more.ids is None else more.ids)
    splits = np.full(len(data), "train", object) if data.split is None else data.split
    return replace(
        data,
        rows=_stacked(data.rows, more.rows),
        ids=ids,
        labels=both(data.labels, more.labels),
        groups=both(data.groups, more.groups),
        targets=both(data.targets, more.targets, np.nan),
        split=both(splits, None, split),
        annotations={
            key: both(x, more.annotations.get(key)) for key, x in data.annotations.items()
        },
        origin=None,
    )


def _stacked(first: Rows, second: Rows) -> Rows:
    if first.sparse:
        return Rows.of(
            sparse.vstack([first.load(), sparse.csr_array(second.load())], "csr"), first.grain
        )
    if second.sparse:
        second = second.map(dense)
    if first.array is not None and second.array is not None:
        return Rows.of(np.concatenate([first.array, second.array]), first.grain)
    if first.dtype != second.dtype:
        first, second = (rows.map(partial(np.asarray, dtype=float)) for rows in (first, second))
    return replace(first, parts=[*first.parts, *second.parts], array=None)
