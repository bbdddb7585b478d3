"""MATLAB's mat files: one table, or one matrix with the vectors beside it as other columns."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io

from pcalab.api import Dataset, Message, UserError, is_sparse, listing, require, unknown

from ..decisions import with_undo
from ..options import FileOptions
from .arrays import among_arrays
from .declared import CLASSES, DATE, TEXT, Column, table_of
from .extra import library, parsing
from .table import Table

_OBJECTS = "__function_workspace__"  # SciPy's name for where strings and tables are stored
_FIX = "Save the numbers as a matrix or a table."


@dataclass(frozen=True)
class _Unread:
    what: str


def read(path: Path, name: str, options: FileOptions) -> Table | Dataset:
    with parsing():
        found = dict(leaf for key, x in _variables(path).items() for leaf in _leaves(key, x))
    arrays = {key: x for key, x in found.items() if not isinstance(x, _Unread)}
    unread = [f"{key} ({x.what})" for key, x in found.items() if isinstance(x, _Unread)]
    key = _chosen(arrays, unread, options)

    if isinstance(arrays[key], pd.DataFrame):
        table = table_of(list(_columns(arrays[key])), options)
        others = [other for other in arrays if other != key]
        decisions = _decisions(key, others + unread, options)
        return replace(table, decisions=[*table.decisions, *decisions])
    shapes = {other: x.shape for other, x in arrays.items()}
    data = among_arrays(name, shapes, arrays, replace(options, sheet=key))
    others = [other for other in arrays if other != key and other not in data.annotations]
    decisions = [*data.conventions.decisions, *_decisions(key, others + unread, options)]
    return replace(data, conventions=replace(data.conventions, decisions=decisions))


def _variables(path: Path) -> dict[str, Any]:
    """SciPy reads neither version 7.3 nor objects, such as strings and tables."""
    is_hdf5 = io.matlab.matfile_version(path)[0] == 2
    if is_hdf5 or _OBJECTS in io.loadmat(path, variable_names=[_OBJECTS]):
        matio = library("matio")
        listed = list(matio.whosmat(path).values())
        load = matio.load_from_mat
        settings = {"spmatrix": False}
    else:
        listed = [(shape, kind) for _, shape, kind in io.whosmat(path)]
        load = io.loadmat
        settings = {}
    dense = sum(math.prod(map(int, shape)) for shape, kind in listed if kind != "sparse")
    require(16 * dense + 4 * path.stat().st_size, "Loading it", "Save the matrix as npy or CSV")
    return {key: x for key, x in load(path, **settings).items() if not key.startswith("__")}


def _leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """What a variable holds. A struct's field is called `s.X`, and a second cell `c.2`."""
    if isinstance(value, pd.Categorical):
        value = np.asarray(value, object)
    if isinstance(value, pd.DataFrame):
        yield key, value
    elif is_sparse(value):
        yield key, value.toarray().ravel() if 1 in value.shape else value.tocsc()
    elif type(value) is not np.ndarray:
        yield key, _Unread(f"a {getattr(value, 'classname', None) or type(value).__name__}")
    elif not value.size:
        return
    elif value.dtype.names:
        for field in value.dtype.names:
            inner = value[field]
            yield from _leaves(f"{key}.{field}", inner.item() if inner.size == 1 else inner)
    elif value.dtype.kind == "O":
        yield from _cells(key, value)
    else:
        yield key, _plain(value)


def _is_vector(array: Any) -> bool:
    """MATLAB has no vectors, only thin matrices."""
    return array.ndim < 2 or (array.ndim == 2 and 1 in array.shape)


def _cells(key: str, cells: Any) -> Iterator[tuple[str, Any]]:
    if any(math.prod(np.shape(cell)) > 1 or _is_struct(cell) for cell in cells.flat):
        for i, cell in enumerate(cells.ravel("F"), 1):
            yield from _leaves(f"{key}.{i}", cell)
    elif _is_vector(cells):
        yield key, np.array([_text(cell) for cell in cells.flat])
    else:
        yield key, _Unread("a grid of cells, which cell2mat or cell2table converts")


def _is_struct(cell: Any) -> bool:
    return isinstance(cell, np.ndarray) and bool(cell.dtype.names)


def _text(cell: Any) -> str:
    return "".join(str(part) for part in np.ravel(cell) if not pd.isna(part))


def _plain(array: Any) -> Any:
    is_text = array.dtype.kind in "UTMm"
    if is_text and not _is_vector(array):
        return _Unread("a matrix of text or dates")
    if is_text:
        return np.array([_text(cell).strip() for cell in array.ravel()])
    if array.dtype.kind == "b":
        array = array.astype(np.uint8)
    return array.ravel() if _is_vector(array) else array


def _chosen(arrays: Mapping[str, Any], unread: list[str], options: FileOptions) -> str:
    matrices = [key for key, x in arrays.items() if x.ndim > 1]
    also = f" Not read: {listing(unread)}. {_FIX}" if unread else ""
    if options.sheet in arrays:
        return str(options.sheet)
    if options.sheet is not None:  # it may name a struct
        matrices = [key for key in matrices if key.startswith(f"{options.sheet}.")]
        if not matrices:
            error = unknown("data.sheet", options.sheet, list(arrays))
            raise UserError(f"{error}{also}")
    candidates = matrices or list(arrays)
    if not candidates:
        raise UserError(f"It holds no array of numbers.{also}")
    # A model that names no array was fitted to a variable, not to a part of one.
    outer = [key for key in matrices if "." not in key and not hasattr(arrays[key], "columns")]
    if options.training.keeps_blank_rows and len(outer) == 1:
        return outer[0]
    if len(candidates) > 1 or (unread and not matrices):
        choices = [
            f"data.sheet={key} ({' × '.join(map(str, arrays[key].shape))})" for key in candidates
        ]
        raise UserError(f"Name the array to analyse: {listing(choices)}.{also}")
    return candidates[0]


def _decisions(key: str, others: list[str], options: FileOptions) -> list[str]:
    if options.sheet is not None or not others:
        return []
    template = "read {name}, and not {others}"
    action = Message("sources.chosen_array", template, name=key, others=listing(others, 5))
    return [with_undo(action, Message("sources.undo_array", "(data.sheet names another)"))]


def _columns(frame: Any) -> Iterator[Column]:
    """Those of a table or a timetable."""
    if not isinstance(frame.index, pd.RangeIndex):
        yield Column(frame.index.name or "Row", frame.index.astype(str), names_rows=True)
    for name, values in frame.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            yield Column(name, [_text(cell) for cell in values], CLASSES)
        elif values.dtype.kind == "M":
            yield Column(name, values, DATE)
        elif values.dtype.kind in "fiubm":
            yield Column(name, values)
        elif values.dtype.kind != "c" and all(np.size(cell) <= 1 for cell in values):
            yield Column(name, [_text(cell) for cell in values], TEXT)
        else:
            yield Column(name, None)
