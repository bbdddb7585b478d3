"""MATLAB's mat files: one matrix, with the vectors beside it as other columns."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io

from pcalab.api import Array, Dataset, is_sparse, require

from ..helpers.options import FileOptions
from .arrays import among_arrays
from .extra import library, parsing

_NUMBERS = ("double", "single", "logical", "sparse", "int", "uint")


def read(path: Path, name: str, options: FileOptions) -> Dataset:
    with parsing():
        is_hdf5 = io.matlab.matfile_version(path)[0] == 2
        arrays = _version_7_3(path) if is_hdf5 else _older(path)
    return among_arrays(name, {key: x.shape for key, x in arrays.items()}, arrays, options)


def _older(path: Path) -> dict[str, Any]:
    listed = [one for one in io.whosmat(path) if one[2].startswith((*_NUMBERS, "char", "cell"))]
    dense = sum(math.prod(shape) for _, shape, kind in listed if kind != "sparse")
    require(16 * dense + 4 * path.stat().st_size, "Loading it", "Save the matrix as npy or CSV")
    stored = io.loadmat(path, variable_names=[key for key, _, _ in listed])
    arrays = {key: _plain(stored[key]) for key, _, _ in listed}
    return {key: x for key, x in arrays.items() if x is not None}


def _version_7_3(path: Path) -> dict[str, Any]:
    """Only its dense arrays of numbers, which HDF5 holds with their axes reversed."""
    with library("h5py").File(path) as file:
        kinds = {key: x.attrs.get("MATLAB_class", b"").decode() for key, x in file.items()}
        keys = [
            key for key in file if hasattr(file[key], "shape") and kinds[key].startswith(_NUMBERS)
        ]
        require(2 * sum(file[key].nbytes for key in keys), "Loading it")
        return {key: _plain(file[key][()].T) for key in keys}


def _plain(array: Any) -> Array | None:
    """MATLAB has no vectors, only thin matrices; and its text comes in cells."""
    if is_sparse(array):
        return array
    if array.ndim == 2 and 1 in array.shape:
        array = array.ravel()
    if array.dtype.hasobject:
        if array.ndim > 1 or any(np.size(cell) > 1 for cell in array):
            return None
        return np.array(["".join(map(str, np.ravel(cell))) for cell in array])
    return np.char.strip(array) if array.dtype.kind == "U" else array
