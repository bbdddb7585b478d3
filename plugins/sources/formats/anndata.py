"""AnnData's h5ad: cells in rows, with the columns of `obs` beside them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from pcalab.api import Array, Dataset, UserError, as_text, require, unknown

from ..helpers.options import FileOptions
from ..helpers.verdicts import decided
from .arrays import matrix_dataset
from .extra import library, parsing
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
        matrix, obs = _matrix(file[places[key]]), file["obs"]
        var = file["raw/var" if key == "raw" else "var"]
        cells = _column(obs[obs.attrs["_index"]])
        genes = [] if places[key].startswith("obsm") else list(_column(var[var.attrs["_index"]]))
        others = {column: _column(obs[column]) for column in obs.attrs["column-order"]}
    data = matrix_dataset(name, matrix, options.transpose)
    if options.transpose:
        return replace(data, ids=genes or None, features=distinct(list(cells)))
    notes = [f"matrix {places[key]}"]
    data = decided(data, genes=bool(genes))
    return replace(
        data, ids=cells, id_name="cell", features=distinct(genes), annotations=others, notes=notes
    )


def _matrix(node: Any) -> Any:
    if hasattr(node, "shape"):
        require(3 * node.nbytes, "Loading its matrix")
        return node[()]
    shape = tuple(map(int, node.attrs["shape"]))
    require(40 * len(node["data"]) + 100 * sum(shape), "Loading its matrix")
    kind = sparse.csc_array if node.attrs["encoding-type"] == "csc_matrix" else sparse.csr_array
    return kind(tuple(node[part][()] for part in ("data", "indices", "indptr")), shape)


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
