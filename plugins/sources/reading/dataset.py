"""From a path to a data set: find the format, read it, join side files, assign the roles."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pcalab.api import Array, Dataset, UserError, is_sparse, listing, match_names, natural, warn

from ..formats import arrays, arrow, images, market, tables
from ..formats.cells import NO_LABEL
from ..formats.header import is_scale
from ..formats.table import Table, distinct, transposed
from ..helpers.options import ENCODINGS, Reading
from ..helpers.roles import Roles
from . import labels
from .columns import is_identifier, read_table


def read_dataset(
    options: Reading, content: Any = None, beside: Mapping[str, Array] | None = None
) -> Dataset:
    if content is None and not options.path:
        raise UserError("data=file needs a path: pcalab run FILE.")
    side, beside = [], beside or {}
    side_names = list(beside)
    if options.labels:
        with _reading(_existing(options.labels)) as file:
            side = labels.read_columns(file, options.encoding)
        side_names += ["label", *(column[0] for column in side)]
    if content is None:
        with _reading(_existing(str(options.path))) as path:
            data, roles = _read(path, options, side_names)
    else:
        data, roles = _read_content(content, options, side_names)
    for name, values in beside.items():
        if len(values) != len(data):
            raise UserError(f"The data has {len(data):,} rows, but {name} has {len(values):,}.")
        data = replace(data, annotations={**data.annotations, name: values})
    if options.feature_names:
        with _reading(_existing(options.feature_names)) as file:
            data = replace(data, features=distinct(market.read_lines(file, options.encoding)))
    if side:
        if roles.id and match_names([roles.id], list(data.annotations)) != [None]:
            data = Roles(id=roles.id).assign(data)
        data = labels.join(
            data, side, Path(str(options.labels)).name, options.label, bool(roles.id)
        )
    data = roles.assign(data)
    if data.labels is None or data.image_shape:
        return data
    gaps = [value for value in set(data.labels) if value.casefold() in NO_LABEL]
    return replace(data, labels=np.where(np.isin(data.labels, gaps), "", data.labels))


def _read(path: Path, options: Reading, side_names: Sequence[str]) -> tuple[Dataset, Reading]:
    """The data, and the roles that are still to be applied to it."""
    files = _parts(path) if path.is_dir() else [path]
    first = files[0]
    absolute = [file.absolute() for file in files]  # for workers that start in another folder
    if not path.is_dir() and not path.stat().st_size:
        raise UserError("It is empty.")
    suffix = Path(first.name.lower().removesuffix(".gz")).suffix
    name = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    if suffix in images.SUFFIXES:
        return images.read(files, path if path.is_dir() else path.parent, name), options
    if suffix == ".npy":
        return arrays.read_npy(absolute, name, options), options
    if suffix == ".npz":
        return arrays.read_npz(first, name, options), options
    if suffix == ".mtx":
        return market.read(first, name, options), options
    if arrays.IDX_NAME.search(first.name):
        return arrays.read_idx(first, name, options), options

    return _from_table(tables.read(absolute, options), name, options, side_names)


def _read_content(
    content: Any, options: Reading, side_names: Sequence[str]
) -> tuple[Dataset, Reading]:
    if isinstance(content, pa.Table):
        return _from_table(arrow.in_memory(content), "frame", options, side_names)
    if is_sparse(content):
        return market.sparse_dataset("array", content.T if options.transpose else content), options
    return arrays.dense_dataset("array", content, options.transpose), options


def _from_table(
    table: Table, name: str, options: Reading, side_names: Sequence[str]
) -> tuple[Dataset, Reading]:
    if options.transpose:
        table, options = _transposed(table, options)
    return read_table(table, name, options, side_names), replace(options, columns=(), drop=())


def _transposed(table: Table, options: Reading) -> tuple[Table, Reading]:
    """Here `data.id` may name the column of feature names, and `data.drop` samples too."""
    names = table.names
    (names_at,) = match_names([options.id], names) if options.id else [None]
    if names_at is not None:
        options = replace(options, id=None)
    elif not table.survey.numeric[0] or is_identifier(table, 0) or _is_axis(table):
        names_at = int((table.survey.words.any(axis=0) | table.survey.numeric).argmax())
    dropped = dict(zip(options.drop, match_names(options.drop, names), strict=True))
    options = replace(options, drop=tuple(name for name, at in dropped.items() if at is None))
    return transposed(table, names_at, [at for at in dropped.values() if at is not None]), options


def _is_axis(table: Table) -> bool:
    """Whether a first column of numbers evidently names the rows, as wavelengths do."""
    first, others = table.survey.values[:, 0], table.survey.values[:, 1:4].T
    in_order = is_scale(first) and not any(map(is_scale, others))
    if in_order and np.ptp(np.diff(first)) < 0.2 * np.abs(np.diff(first)).mean():
        return True
    codes = not np.any(first % 1) and len(np.unique(first)) == len(first) > 4
    if (
        in_order
        or codes
        and (np.any(others % 1 > 0) or np.median(first) > 10 * np.nanmedian(others))
    ):
        name = table.names[0]
        warn(
            f"The column {name} was used as a sample. If it names the features, set data.id={name}."
        )
    return False


def _parts(folder: Path) -> list[Path]:
    """The files that make up a folder's data, in natural order."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = [n for n in names if not any(part.startswith((".", "__MACOSX")) for part in n.parts)]
    files = [folder / name for name in sorted(visible, key=lambda name: natural(name.as_posix()))]
    matrices = [file for file in files if file.name.lower().endswith((".mtx", ".mtx.gz"))]
    if len(matrices) > 1:
        raise UserError(f"It holds several matrices; give one of {listing(matrices, 4)}.")
    kinds = (tables.PARQUET, (".npy",), images.SUFFIXES)
    groups = [[file for file in files if file.suffix.lower() in kind] for kind in kinds]
    if not (found := matrices or max(groups, key=len)):
        raise UserError(
            "A folder must hold images, a Matrix Market file, or Parquet or npy parts. For a "
            f"table, give the file itself. It has: {listing(visible, 5) or 'nothing'}."
        )
    return found


def _existing(name: str) -> Path:
    path = Path(name).expanduser()
    if not path.exists():
        near = sorted(x.name for x in path.parent.glob("[!.]*.*")) if path.parent.is_dir() else []
        others = f" That folder has: {listing(near)}." if near else ""
        raise UserError(f"There is no file or folder {name}.{others}")
    return path


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    """Name the file in every error, and make a library's error a plain one."""
    try:
        yield path
    except UserError as error:
        error.args = (f"{path}: {error}",)
        raise
    except UnicodeError:
        raise UserError(
            f"{path} is not text in the expected encoding (UTF-8, unless you set another). If it "
            f"is text, name its encoding with data.encoding. {ENCODINGS}"
        ) from None
    except PermissionError:
        raise UserError(f"{path} cannot be read: permission denied.") from None
    except (
        OSError,
        ValueError,
        EOFError,
        OverflowError,
        zlib.error,
        zipfile.BadZipFile,
        pa.ArrowException,
    ) as error:
        raise UserError(
            f"{path} is truncated, damaged or not in the format that its name says: {error}"
        ) from None
