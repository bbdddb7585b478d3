"""What the user says about values, in any format: which rows to leave out, and what a gap is."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from pcalab.api import Array, Dataset, Message, Notation, listing, match_names, warn

from ..formats.marked import plain_numbers
from ..options import FileOptions
from ..roles import Roles, find_rows, locate_rows


def without_rows(data: Dataset, options: FileOptions, aliases: Array | None) -> Dataset:
    """Drop the rows in `data.drop_rows`, which must exist, and any that training left out."""
    dropped = np.zeros(len(data), bool)
    if options.drop_rows:
        dropped |= locate_rows("data.drop_rows", options.drop_rows, data, aliases)
    ids = _row_names(data, options)
    if options.training.dropped_rows and ids is not None:
        dropped |= find_rows(options.training.dropped_rows, ids)[0]
    if not dropped.any():
        return data
    rows = np.flatnonzero(dropped)
    names = listing(dict.fromkeys(data.row_names(rows) if ids is None else ids[rows]))
    if not options.drop_rows:
        template = "Left out, as data.drop_rows did in training: {names}."
        warn(Message("sources.dropped_as_in_training", template, names=names))
    template = "rows left out (data.drop_rows): {left_out}"
    note = Message("sources.dropped_rows", template, left_out=names)
    return replace(data.take(np.flatnonzero(~dropped)), notes=[*data.notes, note])


def _row_names(data: Dataset, options: FileOptions) -> Array | None:
    """In a later file, the column that named the training rows has not yet got its role."""
    name = options.training.roles.get("id")
    if data.ids is not None or name is None:
        return data.ids
    (at,) = match_names([name], list(data.annotations))
    return None if at is None else list(data.annotations.values())[at]


def without_columns(data: Dataset, options: FileOptions) -> Dataset:
    """A later array loses the columns that the training array lost, if it has them all."""
    unwanted = options.training.dropped_columns
    if options.columns or not unwanted or not set(unwanted) < set(data.features):
        return data
    return Roles(drop=unwanted).assign(data)


def with_plain_numbers(data: Dataset, options: FileOptions, unread: Collection[str]) -> Dataset:
    """A target or a supplementary column that is still `unread` text, with plain numbers."""
    columns = dict(data.annotations)
    names = list(columns)
    wanted = [name for name in options.supplementary if not options.is_categorical(name)]
    if options.target:
        wanted.append(options.target)
    notation = Notation(options.decimal or ".", options.gaps)
    for at in match_names(wanted, names):
        if at is not None and names[at] in unread:
            columns[names[at]] = plain_numbers(columns[names[at]], notation)
    return replace(data, annotations=columns)


def with_classes(data: Dataset, options: FileOptions) -> Dataset:
    """Labels with one spelling for a whole number, and "" for any gap."""
    if data.groups is not None:
        data = replace(data, groups=_respelled(data.groups, Notation.whole))
    are_folders = data.image_shape and data.label_name == "folder"
    if data.labels is None or are_folders:
        return data
    # One digit is a class: data.gaps=[0] is meant for the measurements.
    gaps = tuple(gap for gap in options.gaps if not re.fullmatch(r"\d", Notation.whole(gap)))
    return replace(data, labels=_respelled(data.labels, Notation(gaps=gaps).level))


def _respelled(values: Array, spell: Callable[[str], str]) -> Array:
    spelled = {value: spell(value) for value in set(values)}
    if all(old == new for old, new in spelled.items()):
        return values
    return np.array([spelled[value] for value in values], object)
