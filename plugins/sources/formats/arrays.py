"""NumPy's npy and npz files, folders of npy parts, and MNIST's idx files. Never a pickle."""

import gzip
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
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
    listing,
    require,
    should_stream,
    unknown,
)

from ..helpers.options import Reading
from .market import sparse_dataset

PART_BYTES = 2**27
IDX_NAME = re.compile(r"idx\d?([-.]ubyte)?(\.gz)?$", re.I)
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_npy(paths: Sequence[Path], name: str, options: Reading) -> Dataset:
    """Each block is mapped on its own, so that the file's pages do not pile up in memory."""
    found = []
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
        Part(partial(_mapped, path, options.transpose, dtype, start, stop), stop - start)
        for path, shape, _ in found
        for start in range(0, shape[0], step)
        for stop in [min(start + step, shape[0])]
    ]
    rows = Rows(parts, width, dtype)
    if not should_stream(8 * count * width):
        rows = Rows.of(np.require(rows.load(), requirements="O"))
    return Dataset(name, rows, image_shape=_image_shape(cell), shared_scale=True)


def read_npz(path: Path, name: str, options: Reading) -> Dataset:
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
        matrix = sparse.load_npz(path)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # a wrong index would crash the process
        return sparse_dataset(name, matrix.T if options.transpose else matrix)

    matrices = [key for key, shape in shapes.items() if len(shape) > 1] or list(shapes)
    if options.sheet is None and len(matrices) != 1:
        raise UserError(
            f"Name one of its arrays with data.sheet: {listing(matrices) or 'it has none'}."
        )
    if (key := options.sheet or matrices[0]) not in shapes:
        raise unknown("data.sheet", key, matrices)
    with np.load(path) as arrays:
        data = dense_dataset(name, arrays[key], options.transpose)
        fitting = [
            other for other, shape in shapes.items() if shape == (len(data),) and other != key
        ]
        beside = {other: arrays[other].astype(str) for other in fitting}
    return replace(data, annotations=beside, notes=[f"array {key}"])


def read_idx(path: Path, name: str, options: Reading) -> Dataset:
    data = dense_dataset(name, idx_array(path), options.transpose)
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


def _mapped(
    path: Path, transpose: bool | None, dtype: np.dtype, start: int, stop: int, step: int
) -> Iterator[Array]:
    for first in range(start, stop, step):
        block = _oriented(np.load(path, mmap_mode="r"), transpose)[first : min(first + step, stop)]
        yield np.asarray(block, dtype).reshape(len(block), -1)


def dense_dataset(name: str, array: Array, transpose: bool | None) -> Dataset:
    if array.dtype.kind not in "fiub":
        raise UserError(f"It holds values of type {array.dtype}, not real numbers.")
    array = _oriented(array, transpose)
    rows = Rows.of(array.reshape(len(array), math.prod(array.shape[1:])))
    return Dataset(name, rows, image_shape=_image_shape(array.shape[1:]), shared_scale=True)


def _image_shape(cell: tuple[int, ...]) -> tuple[int, ...] | None:
    if len(cell) == 3 and cell[2] == 1:
        cell = cell[:2]
    return cell if len(cell) == 2 or (len(cell) == 3 and cell[2] == 3) else None
