"""What the user says about values, in any format: which rows to leave out, and what a gap is."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from pcalab.api import (
    Array,
    Block,
    Dataset,
    UserError,
    as_text,
    is_sparse,
    listing,
    match_names,
    unknown,
    warn,
)

from ..formats import cells
from ..formats.marked import parse_alone
from ..helpers.options import Reading


def without_rows(data: Dataset, named: Sequence[str], unwanted: Sequence[str]) -> Dataset:
    """`named` rows must be there, by name or else by number; `unwanted` names need not be."""
    if data.ids is None:
        unwanted = ()
    if not (named or unwanted):
        return data
    every = data.row_names(np.arange(len(data)))
    names = list(dict.fromkeys(every))
    found = match_names([*named, *unwanted], names)
    if None in found[: len(named)]:
        error = unknown("row for data.drop_rows:", named[found.index(None)], names)
        raise UserError(f"{error} data.id chooses the column that names the rows.")
    dropped = dict.fromkeys(names[at] for at in found if at is not None)
    if not dropped:
        return data
    if not named:
        warn(f"Left out, as data.drop_rows did in training: {listing(dropped)}.")
    kept = data.take(np.flatnonzero([name not in dropped for name in every]))
    return replace(kept, notes=[*data.notes, f"rows left out (data.drop_rows): {listing(dropped)}"])


def with_gaps(data: Dataset, gaps: Sequence[str]) -> Dataset:
    """Gaps that are numbers count by value, so that -999 also stands for -999.0."""
    if not gaps or not len(codes := _numbers(gaps)):
        return data
    if data.rows.grain > 1e-9:  # the file holds them rounded
        with np.errstate(over="ignore"):
            codes = np.append(codes, codes.astype(np.float32))
    beside = {
        name: x if x.dtype.hasobject else _blanked(x, codes)
        for name, x in data.supplementary.items()
    }
    data = replace(data, supplementary=beside)
    spared = np.isin(data.features, list(data.levels))  # their numbers only stand for levels
    targets = None if data.targets is None else _blanked(data.targets, codes[codes != 0])
    return replace(
        data, rows=data.rows.map(partial(_blanked, codes=codes, spared=spared)), targets=targets
    )


def with_plain_numbers(data: Dataset, options: Reading) -> Dataset:
    """A target or a supplementary column that came as text, with numbers as Python writes them."""
    names, columns = list(data.annotations), dict(data.annotations)
    numbers = [name for name in options.supplementary if not options.is_categorical(name)]
    for at in match_names([*filter(None, [options.target]), *numbers], names):
        if at is not None:
            text = columns[names[at]]
            # The column is read alone, so only a comma that cannot group thousands is decimal.
            comma = any(re.fullmatch(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))", x) for x in text[:10_000])
            notation = cells.Notation(options.decimal or ("," if comma else "."), options.gaps)
            values, words = parse_alone(pa.array(text, pa.string()), notation)
            columns[names[at]] = np.where(words, text, as_text(values))
    return replace(data, annotations=columns)


def with_classes(data: Dataset, options: Reading) -> Dataset:
    """Labels with one spelling for a whole number, and "" for any gap."""
    if data.groups is not None and not options.legacy:
        data = replace(data, groups=_respelled(data.groups, set()))
    if data.labels is None or data.image_shape and data.label_name == "folder":
        return data
    # One digit is a class: data.gaps=[0] is meant for the measurements.
    gaps = {whole(gap).casefold() for gap in options.gaps if not re.fullmatch(r"\d", whole(gap))}
    return replace(data, labels=_respelled(data.labels, gaps | set(cells.NO_LABEL), options.legacy))


def whole(text: str) -> str:
    """`1` for `1.0`, as a program writes a column of whole numbers that has a gap."""
    match = re.fullmatch(r"(-?\d+)(\.0+|,00?)", text)
    return match[1] if match else text


def _respelled(values: Array, gaps: set[str], as_written: bool | None = False) -> Array:
    new = {value: value if as_written else whole(value) for value in set(values)}
    new = {old: "" if value.casefold() in gaps else value for old, value in new.items()}
    if all(old == value for old, value in new.items()):
        return values
    return np.array([new[value] for value in values], object)


def _numbers(gaps: Sequence[str]) -> Array:
    found = cells.parse(pa.array(gaps, pa.string()), cells.Notation()).values
    return found[~np.isnan(found)]


def _blanked(block: Block, codes: Array, spared: Array | bool = False) -> Block:
    if not is_sparse(block):
        return np.where(np.isin(block, codes) & ~np.asarray(spared), np.nan, block)
    block = block.copy()
    block.data[np.isin(block.data, codes)] = np.nan
    return block
