"""NumPy's npy and npz files, folders of npy parts, and MNIST's idx files. Never a pickle."""

import gzip
import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from pcalab.api import (
    Array,
    Dataset,
    Part,
    Rows,
    UserError,
    is_sparse,
    listing,
    require,
    should_stream,
    unknown,
)

from ..helpers.options import FileOptions
from .stamp import Stamp

PART_BYTES = 2**27
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_npy(paths: Sequence[Path], name: str, options: FileOptions) -> Dataset:
    """Each block is read on its own, so that the file's pages do not pile up in memory."""
    found, stamps = [], {path: Stamp.of(path) for path in paths}
    for path in paths:
        with path.open("rb") as file:
            shape, dtype = checked_header(file, path.stat().st_size, path.name)
        if 0 not in shape:
            found.append(
                (path, _oriented(np.broadcast_to(0, shape), options.transpose).shape, dtype)
            )
    if not found:
        raise UserError("It has no rows.")
    cell = found[0][1][1:]
    if odd := [path.name for path, shape, _ in found if shape[1:] != cell]:
        raise UserError(f"The rows of {odd[0]} do not have the shape {cell} of {found[0][0].name}.")
    dtype, width = (
        np.result_type(*(dtype for *_, dtype in found)).newbyteorder("="),
        math.prod(cell),
    )
    count = sum(shape[0] for _, shape, _ in found)
    step = max(1, min(PART_BYTES // (dtype.itemsize * width), max(count // 8, 256)))
    parts = [
        Part(partial(_part, stamps[path], options.transpose, dtype, start, stop), stop - start)
        for path, shape, _ in found
        for start in range(0, shape[0], step)
        for stop in [min(start + step, shape[0])]
    ]
    rows = Rows(parts, width, dtype)
    if not should_stream(8 * count * width):
        rows = Rows.of(rows.load())
    return Dataset(name, rows, image_shape=_image_shape(cell), shared_scale=True)


def read_npz(path: Path, name: str, options: FileOptions) -> Dataset:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        require(
            2 * sum(m.file_size for m in members), "Unpacking it", "Save it as npy, which streams"
        )
        shapes = {}
        for member in members:
            with archive.open(member) as file:
                key = member.filename.removesuffix(".npy")
                shapes[key] = checked_header(file, member.file_size, key, "fiubUS")[0]
    if {"format", "shape", "data"} <= shapes.keys():
        with np.load(path) as arrays:
            require(100 * sum(map(int, arrays["shape"])), f"A matrix of shape {arrays['shape']}")
        return matrix_dataset(name, sparse.load_npz(path), options.transpose)
    with np.load(path) as arrays:
        return among_arrays(name, shapes, arrays, options)


def among_arrays(
    name: str,
    shapes: Mapping[str, tuple[int, ...]],
    arrays: Mapping[str, Any],
    options: FileOptions,
) -> Dataset:
    """The one matrix of a file, or the one in `data.sheet`. Vectors that fit become columns."""
    matrices = [key for key, shape in shapes.items() if len(shape) > 1] or list(shapes)
    if options.sheet is None and len(matrices) != 1:
        raise UserError(
            f"Name one of its arrays with data.sheet: {listing(matrices) or 'it has none'}."
        )
    if (key := options.sheet or matrices[0]) not in shapes:
        raise unknown("data.sheet", key, matrices)
    data = matrix_dataset(name, arrays[key], options.transpose)
    vectors = {
        other: shape[0] for other, shape in shapes.items() if len(shape) == 1 and other != key
    }
    beside = {other: arrays[other].astype(str) for other in vectors if vectors[other] == len(data)}
    if options.label in vectors and vectors[options.label] == data.rows.width != len(data):
        raise UserError(
            f"{options.label} has a value for each column of {key}. Check data.transpose."
        )
    return replace(data, annotations=beside, notes=[f"array {key}"])


def read_idx(path: Path, name: str, options: FileOptions) -> Dataset:
    data = matrix_dataset(name, idx_array(path), options.transpose)
    beside = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
    if options.labels is None and "labels" in beside.name and beside != path and beside.exists():
        return replace(data, labels=idx_array(beside), notes=[f"labels from {beside.name}"])
    return data


def idx_array(path: Path) -> Array:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        magic = file.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _IDX_TYPES or not magic[3]:
            raise ValueError("it does not start as an idx file does")
        shape = np.frombuffer(file.read(4 * magic[3]), ">u4", magic[3]).tolist()
        dtype = np.dtype(_IDX_TYPES[magic[2]])
        size = math.prod(shape) * dtype.itemsize
        require(2 * size, f"Its declared shape {tuple(shape)}")
        content = file.read(size + 1)
    if len(content) != size:
        raise ValueError(f"its header declares the shape {tuple(shape)}, but its size differs")
    return np.frombuffer(content, dtype).astype(dtype.newbyteorder("="), copy=False).reshape(shape)


def checked_header(
    file: IO[bytes], size: int, name: str, kinds: str = "fiub"
) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and dtype of an npy stream, if it holds what it declares."""
    npy = np.lib.format
    read = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    if dtype.hasobject:
        raise UserError(
            f"{name} holds Python objects, which only a pickle can load, and a pickle can run "
            "code. Save it as numbers: numpy.save(path, array.astype(float))."
        )
    if dtype.kind not in kinds:
        raise UserError(f"{name} holds values of type {dtype}, not real numbers.")
    if (needed := math.prod(shape) * dtype.itemsize) > size - file.tell():
        raise UserError(
            f"{name} is truncated or damaged: its header declares the shape {shape}, which needs "
            f"{needed / 1e9:,.3g} GB, but it has {size:,} bytes."
        )
    return shape, dtype


def _oriented(array: Array, transpose: bool | None) -> Array:
    if array.ndim < 2:
        array = array.reshape(-1, 1)
    return np.moveaxis(array, -1, 0) if transpose else array


def _part(
    stamp: Stamp, transpose: bool | None, dtype: np.dtype, start: int, stop: int, step: int
) -> Iterator[Array]:
    def blocks() -> Iterator[Array]:
        for first in range(start, stop, step):
            whole = np.load(stamp.path, mmap_mode="r")
            block = _oriented(whole, transpose)[first : min(first + step, stop)]
            if transpose or not whole.flags.c_contiguous:
                block = np.array(block, order="C")
            else:  # touching a mapped page of a file that was cut short would kill the process
                offset = whole.offset + first * block[0].nbytes
                block = np.fromfile(stamp.path, whole.dtype, block.size, offset=offset).reshape(
                    block.shape
                )
            yield np.asarray(block, dtype).reshape(len(block), -1)

    return stamp.watch(blocks())


def matrix_dataset(name: str, matrix: Any, transpose: bool | None = None) -> Dataset:
    """From an array or a sparse matrix, whose features share a scale."""
    if matrix.dtype.kind not in "fiub":
        raise UserError(f"It holds values of type {matrix.dtype}, not real numbers.")
    if is_sparse(matrix):
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # a wrong index would crash the process
        return Dataset(name, Rows.of(matrix.T if transpose else matrix), shared_scale=True)
    array = _oriented(matrix, transpose)
    rows = Rows.of(array.reshape(len(array), math.prod(array.shape[1:])))
    return Dataset(name, rows, image_shape=_image_shape(array.shape[1:]), shared_scale=True)


def _image_shape(cell: tuple[int, ...]) -> tuple[int, ...] | None:
    if len(cell) == 3 and cell[2] == 1:
        cell = cell[:2]
    return cell if len(cell) == 2 or (len(cell) == 3 and cell[2] == 3) else None
