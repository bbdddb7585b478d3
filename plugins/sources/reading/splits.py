"""Validation and test rows that stand in files of their own."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy

from pcalab.api import (
    Array,
    Dataset,
    Message,
    Rows,
    UserError,
    dense,
    listing,
    match_names,
    numbered,
    warn,
)

from ..formats.layout import NO_HEADER
from ..options import FileOptions, TrainingChoices
from ..roles import MissingColumns, UnknownColumn
from .dataset import read_dataset

_SPLIT_ROWS = {
    "validation": Message("sources.validation_rows", "validation rows"),
    "test": Message("sources.test_rows", "test rows"),
}


def with_split_files(data: Dataset, options: FileOptions) -> Dataset:
    for split in _SPLIT_ROWS:
        path, labels = getattr(options, split), getattr(options, f"{split}_labels")
        if labels and not path:
            raise UserError(f"data.{split}_labels needs the rows too: set data.{split}=FILE.")
        if path:
            if data.has(split):
                raise UserError(f"data.split has {split} rows already. Leave out data.{split}.")
            more = _read_like(data, replace(options, path=path, labels=labels, split=None))
            _warn_of_lacking_roles(data, more, split)
            data = _joined(data, more, split)
    return data


def _read_like(data: Dataset, options: FileOptions) -> Dataset:
    """Read the features of `data` from another file, with the roles whose columns it has."""
    note_ids = {note.id for note in data.notes if isinstance(note, Message)}
    headed = not data.shared_scale and NO_HEADER.id not in note_ids
    positional = not headed and list(data.features) == numbered("x", data.rows.width)
    unwanted = options.drop_rows + (options.drop if options.transpose else ())
    settled = data.conventions.options
    training = TrainingChoices(
        decimal=settled.get("decimal"),
        dropped_rows=(*unwanted, *settled.get("summary_rows", ())),
        dropped_columns=tuple(settled.get("left_out", ())),
        codes=data.conventions.codes,
    )
    options = replace(options, transpose=settled.get("transpose"), id=settled.get("id"))
    options = options.for_later_file(training)
    options = replace(options, drop_rows=(), supplementary=(), supplementary_rows=())
    if not positional:
        options = replace(
            options, columns=tuple(data.features), drop=(), categorical=tuple(data.levels)
        )
    more = _read_with_roles_present(options)
    if options.target and more.targets is None and options.labels and data.labels is None:
        # Its one column has another name than the training file's.
        more = _read_with_roles_present(replace(options, target=more.label_name))
    if more.rows.width != data.rows.width or positional and more.features != data.features:
        raise UserError(
            f"{options.path} has {more.rows.width:,} features from {more.features[0]} on, and the "
            f"training data has {data.rows.width:,} from {data.features[0]} on. They must match."
        )
    return more


def _read_with_roles_present(options: FileOptions) -> Dataset:
    try:
        return read_dataset(options)
    except MissingColumns as error:
        names = listing(map(repr, error.lacking))
        raise UserError(f"{options.path} lacks features of the training data: {names}.") from None
    except UnknownColumn as error:
        if (role := error.key.removeprefix("data.")) not in options.role_columns():
            raise
        without: dict[str, Any] = {role: None}
        return _read_with_roles_present(replace(options, **without))


def _warn_of_lacking_roles(data: Dataset, more: Dataset, split: str) -> None:
    rows = _SPLIT_ROWS[split]
    for role, name in (("labels", data.label_name), ("targets", data.target_name)):
        if getattr(data, role) is not None and getattr(more, role) is None:
            template = (
                "The {rows} have no {name}, so it cannot be scored on them. If it stands in "
                "another file, set data.{split}_labels=FILE."
            )
            warn(Message("sources.split_lacks_role", template, rows=rows, name=name, split=split))
    if data.groups is not None and more.groups is None:
        template = "The {rows} have no data.groups, so a group on both sides would go unseen."
        warn(Message("sources.split_lacks_groups", template, rows=rows))


def _spelled_like(known: Array | None, labels: Array | None) -> Array | None:
    """One format writes True, and another true."""
    if known is None or labels is None:
        return labels
    ours, theirs = sorted(set(known)), sorted(set(labels))
    found = zip(theirs, match_names(theirs, ours), strict=True)
    spelled = {name: name if at is None else ours[at] for name, at in found}
    return np.array([spelled[name] for name in labels], object)


def _joined(data: Dataset, more: Dataset, split: str) -> Dataset:
    def both(first: Array | None, second: Array | None, gap: Any = "") -> Array | None:
        if first is None:
            return None
        return np.append(first, np.full(len(more), gap, first.dtype) if second is None else second)

    levels, rows = {}, more.rows
    if data.levels:  # each file numbered its own
        values = np.array(rows.load())
        for name, known in data.levels.items():
            levels[name], at = (
                list(dict.fromkeys([*known, *more.levels[name]])),
                data.features.index(name),
            )
            values[:, at] = np.array([levels[name].index(x) for x in more.levels[name]])[
                values[:, at].astype(int)
            ]
        rows = Rows.of(values)
    beside = {
        key: both(x, None, "" if x.dtype.hasobject else np.nan)
        for key, x in data.supplementary.items()
    }
    annotations = dict.fromkeys(more.annotations, np.full(len(data), "", object))
    annotations |= data.annotations
    ids = None
    if data.ids is not None:
        numbers = np.array(numbered(f"{split} ", len(more)), object)
        ids = both(data.ids, numbers if more.ids is None else more.ids)
    splits = np.full(len(data), "train", object) if data.split is None else data.split
    return replace(
        data,
        rows=_stacked(data.rows, rows),
        levels=levels,
        supplementary=beside,  # type: ignore[arg-type]
        ids=ids,
        labels=both(data.labels, _spelled_like(data.labels, more.labels)),
        groups=both(data.groups, more.groups),
        targets=both(data.targets, more.targets, np.nan),
        weights=both(data.weights, more.weights, 1),
        split=both(splits, None, split),
        annotations={key: both(x, more.annotations.get(key)) for key, x in annotations.items()},
        origin=None,
    )


def _stacked(first: Rows, second: Rows) -> Rows:
    if first.sparse:
        return Rows.of(
            scipy.sparse.vstack([first.load(), scipy.sparse.csr_array(second.load())], "csr"),
            first.grain,
        )
    if second.sparse:
        second = second.map(dense)
    if first.array is not None and second.array is not None:
        return Rows.of(np.concatenate([first.array, second.array]), first.grain)
    if first.dtype != second.dtype:
        first, second = (rows.map(partial(np.asarray, dtype=float)) for rows in (first, second))
    return replace(first, parts=[*first.parts, *second.parts], array=None, weights=None)
