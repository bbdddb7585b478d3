"""Which format a file has, and which reader takes it."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from pcalab.api import Dataset, UserError, unknown

from ..helpers.options import FileOptions
from . import arrays, geo, images, market, text
from .table import Table

SUFFIXES = {
    "text": (".csv", ".tsv", ".txt"),  # and any that is not listed
    "excel": (".xlsx", ".xlsm", ".xls"),
    "parquet": (".parquet", ".pq"),
    "spss": (".sav", ".zsav"),
    "stata": (".dta",),
    "arff": (".arff",),
    "rds": (".rds",),
    "npy": (".npy",),
    "npz": (".npz",),
    "matlab": (".mat",),
    "h5ad": (".h5ad",),
    "mtx": (".mtx",),
    "idx": (),
    "image": tuple(sorted(images.SUFFIXES)),
}
_REFUSED = (
    ".pkl",
    ".pickle",
    ".joblib",
    ".json",
    ".jsonl",
    ".zip",
    ".h5",
    ".pdf",
    ".rdata",
    ".rda",
)
_BY_SUFFIX = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}


def by_name(path: Path) -> str | None:
    """The format that a file's name shows, if it shows one."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return _BY_SUFFIX.get(suffix) or ("idx" if arrays.IDX_NAME.search(path.name) else None)


def format_of(path: Path, asked: str | None = None) -> str:
    if asked is not None:
        name = _BY_SUFFIX.get(f".{asked.lower().lstrip('.')}", asked.lower())
        if name not in SUFFIXES:
            raise unknown("data.format", asked, SUFFIXES)
        return name
    if (suffix := path.suffix.lower()) in _REFUSED:
        raise UserError(f"{suffix} files are not read. Save the data as CSV, xlsx, Parquet or npy.")
    return by_name(path) or "text"


def read(
    form: str, files: Sequence[Path], root: Path, name: str, options: FileOptions
) -> Table | Dataset:
    """A table, whose columns are yet to get their roles; or a matrix, as a data set."""
    first = files[0]
    match form:
        case "text":
            return (geo if geo.is_series(first, options) else text).read(first, options)
        case "excel":
            return _module("workbook").read(first, options)
        case "parquet":
            return _module("parquet").read(files, options)
        case "spss" | "stata" | "arff" | "rds":
            return getattr(_module("statistical"), f"read_{form}")(first, options)
        case "npy":
            return arrays.read_npy(files, name, options)
        case "npz":
            return arrays.read_npz(first, name, options)
        case "idx":
            return arrays.read_idx(first, name, options)
        case "matlab":
            return _module("matlab").read(first, name, options)
        case "h5ad":
            return _module("anndata").read(first, name, options)
        case "mtx":
            return market.read(first, name, options)
    return images.read(files, root, name, on_white=options.transparent == "white")


def _module(name: str) -> Any:
    """A reader whose library is slow to import."""
    return import_module(f"{__package__}.{name}")
