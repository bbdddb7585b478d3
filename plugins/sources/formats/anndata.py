"""AnnData's h5ad: cells in rows, with the columns of `obs` beside them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from pcalab.api import (
    Array,
    Block,
    Dataset,
    Message,
    Part,
    Rows,
    UserError,
    as_text,
    require,
    should_stream,
    unknown,
)

from ..decisions import with_decisions
from ..options import FileOptions
from .arrays import PART_BYTES, matrix_dataset
from .extra import library, parsing
from .stamp import Stamp
from .table import distinct


def read(path: Path, name: str, options: FileOptions) -> Dataset:
    """`data.sheet` names another matrix than X: a layer, `raw`, or an embedding in `obsm`."""
    h5py = library("h5py")
    with parsing(), h5py.File(path) as file:
        if "_index" not in getattr(file.get("obs"), "attrs", ()):
            raise UserError("It is not an h5ad file of AnnData 0.7 or later. Save it anew.")
        places = {
            key: f"{group}/{key}" for group in ("obsm", "layers") for key in file.get(group, ())
        }
        places |= {key: place for key, place in (("X", "X"), ("raw", "raw/X")) if place in file}
        if (key := options.sheet or "X") not in places:
            raise unknown("data.sheet", key, places)
        data, obs = _dataset(name, Stamp.of(path), file[places[key]], options), file["obs"]
        var = file["raw/var" if key == "raw" else "var"]
        cells = _column(obs[obs.attrs["_index"]])
        genes = [] if places[key].startswith("obsm") else list(_column(var[var.attrs["_index"]]))
        others = {column: _column(obs[column]) for column in obs.attrs["column-order"]}
    if options.transpose:
        return replace(data, ids=genes or None, features=distinct(list(cells)))
    notes = [Message("sources.matrix_name", "matrix {name}", name=places[key])]
    data = with_decisions(data, genes=bool(genes))
    return replace(
        data, ids=cells, id_name="cell", features=distinct(genes), annotations=others, notes=notes
    )


def _dataset(name: str, stamp: Stamp, node: Any, options: FileOptions) -> Dataset:
    """A sparse matrix can stay on disk, if it is stored row by row."""
    if hasattr(node, "shape"):
        require(3 * node.nbytes, "Loading its matrix")
        return matrix_dataset(name, node[()], options.transpose)
    shape, entries = tuple(map(int, node.attrs["shape"])), len(node["data"])
    require(100 * sum(shape), f"A matrix of shape {shape}")
    by_column = node.attrs["encoding-type"] == "csc_matrix"
    if by_column != bool(options.transpose):
        fix = f"Save it as X.{'tocsr' if by_column else 'tocsc'}(), which streams"
        require(40 * entries, "Loading its matrix", fix)
    elif entries and should_stream(12 * entries):
        rows = _streamed(stamp, node, *(shape[::-1] if by_column else shape))
        return Dataset(name, rows, shared_scale=True)
    kind = sparse.csc_array if by_column else sparse.csr_array
    matrix = kind(tuple(node[part][()] for part in ("data", "indices", "indptr")), shape)
    return matrix_dataset(name, matrix, options.transpose)


def _streamed(stamp: Stamp, node: Any, count: int, width: int) -> Rows:
    edges, stored = node["indptr"][()].astype(np.int64), node["data"].dtype
    if stored.kind not in "fiub":
        raise UserError(f"It holds values of type {stored}, not real numbers.")
    is_whole = len(edges) == count + 1 and edges[-1] <= len(node["data"]) == len(node["indices"])
    if not is_whole or edges[0] or np.any(np.diff(edges) < 0):
        raise ValueError("the index of its rows does not suit its values")
    each = edges[-1] / count
    step = max(1, min(int(PART_BYTES / (8 * each + 8)), max(count // 8, 256)))
    parts = [
        Part(partial(_part, stamp, node.name, width, each, start, stop), stop - start)
        for start in range(0, count, step)
        for stop in [min(start + step, count)]
    ]
    like = Rows.of(sparse.csr_array((1, 1), dtype=stored.newbyteorder("=")))
    return Rows(parts, width, like.dtype, sparse=True, grain=like.grain, row_entries=each)


def _part(
    stamp: Stamp, place: str, width: int, each: float, start: int, stop: int, step: int
) -> Iterator[Block]:
    def blocks() -> Iterator[Block]:
        try:
            with parsing(), library("h5py").File(stamp.path) as file:
                values, columns = file[place]["data"], file[place]["indices"]
                edges = file[place]["indptr"][start : stop + 1].astype(np.int64)
                while len(edges) > 1:
                    # Fewer rows where they are much fuller than most, or memory would run out.
                    room = np.searchsorted(edges, edges[0] + int(2 * step * each), "right") - 1
                    size = max(1, min(step, int(room)))
                    cells = slice(edges[0], edges[size])
                    yield _block(values[cells], columns[cells], edges[: size + 1] - edges[0], width)
                    edges = edges[size:]
        except ValueError as error:
            raise UserError(f"{stamp.path} is damaged: {error}. Save it anew.") from None

    return stamp.watch(blocks())


def _block(values: Array, columns: Array, edges: Array, width: int) -> Block:
    short = edges.astype(np.int32) if edges[-1] < 2**31 else edges  # or both would be 64 bits
    block = sparse.csr_array((values, columns, short), (len(edges) - 1, width))
    block.check_format(full_check=True)  # a wrong index would crash the process
    return Rows.of(block).array


def _column(node: Any) -> Array:
    if not hasattr(node, "shape"):
        if "codes" in node:
            return _categories(node["categories"], node["codes"])
        return np.where(node["mask"][()], "", _column(node["values"]))
    if "categories" in node.attrs:  # as AnnData 0.7 keeps them
        return _categories(node.file[node.attrs["categories"]], node)
    require(100 * len(node), "Loading its columns")
    return as_text(node.asstr()[()] if node.dtype.kind in "OS" else node[()])


def _categories(names: Any, codes: Any) -> Array:
    return np.append(_column(names), "")[codes[()]]  # the code -1 is a gap
