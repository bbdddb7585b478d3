"""Pick the reader for a tabular file."""

from collections.abc import Sequence
from pathlib import Path

from pcalab.api import UserError

from ..helpers.options import Reading
from .table import Table

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
REFUSED = (
    ".pkl",
    ".pickle",
    ".joblib",
    ".json",
    ".jsonl",
    ".zip",
    ".h5",
    ".h5ad",
    ".mat",
    ".rds",
    ".pdf",
)


def read(paths: Sequence[Path], options: Reading) -> Table:
    suffix = paths[0].suffix.lower()
    if suffix in REFUSED:
        raise UserError(f"{suffix} files are not read. Save the data as CSV, xlsx, Parquet or npy.")
    if suffix in PARQUET:
        from . import parquet

        return parquet.read(paths)
    if suffix in WORKBOOKS:
        from . import workbook

        return workbook.read(paths[0], options)
    from . import text

    return text.read(paths[0], options)
