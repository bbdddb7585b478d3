"""The tables of statistics programs: SPSS, Stata, Weka and R."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from pcalab.api import UserError, as_text, require, warn

from ..helpers.options import FileOptions
from . import arrow
from .chunks import open_text
from .extra import library, parsing
from .table import Table

_FIX = "Save it as CSV or Parquet, which stream"


def read_spss(path: Path, options: FileOptions) -> Table:
    """The library turns the values that the file declares missing into gaps."""
    read = library("pyreadstat").read_sav
    with parsing():
        about = read(path, metadataonly=True)[1]
        require(32 * (about.number_rows or 0) * about.number_columns, "Loading it", _FIX)
        frame, about = read(path, encoding=options.encoding)
    return _table(frame, options, about.variable_value_labels)


def read_stata(path: Path, options: FileOptions) -> Table:
    require(16 * path.stat().st_size, "Loading it", _FIX)
    with parsing():
        frame = pd.read_stata(path, convert_categoricals=False)
    try:
        named = pd.read_stata(path).select_dtypes("category")
    except ValueError:
        warn("Some value labels are repeated, so classes are shown by their codes.")
        named = {}
    labels = {name: dict(zip(frame[name], named[name], strict=True)) for name in named}
    return _table(frame, options, labels)


def read_arff(path: Path, options: FileOptions) -> Table:
    arff = library("arff")
    with parsing(), open_text(path, options.encoding or "utf-8-sig") as file:
        content = arff.load(file, return_type=arff.DENSE_GEN)
        names, kinds = zip(*content["attributes"], strict=True)
        rows = []
        for row in content["data"]:
            rows.append(row)
            if len(rows) % 1000 == 1:
                require(64 * len(rows) * len(names), "Loading it", _FIX)
    table = _table(pd.DataFrame(rows, columns=names), options)
    why = "declared as classes; data.columns takes it"
    return replace(
        table, optional={i: why for i, kind in enumerate(kinds) if isinstance(kind, list)}
    )


def read_rds(path: Path, options: FileOptions) -> Table:
    """The library parses the file in Python, and runs no R."""
    require(40 * path.stat().st_size, "Loading it", _FIX)
    read = library("rdata").read_rds
    with parsing():
        found = read(path, default_encoding=options.encoding or "utf-8")
        found = found.to_pandas() if hasattr(found, "to_pandas") else found  # a matrix with names
    if getattr(found, "ndim", 0) != 2:
        raise UserError("It holds no data frame or matrix. Save one with saveRDS or write.csv.")
    frame = pd.DataFrame(found).rename(
        columns=lambda name: f"x{name + 1}" if type(name) is int else str(name)
    )
    if frame.index.dtype.kind in "iu":
        return _table(frame, options)
    return replace(_table(frame.reset_index(names="row.names"), options), index=[0])


def _table(frame: Any, options: FileOptions, labels: Mapping[str, Any] | None = None) -> Table:
    table = arrow.in_memory(pa.Table.from_pandas(frame, preserve_index=False), options)
    spelled = {
        table.names.index(name): dict(
            zip(as_text(list(codes)), as_text(list(codes.values())), strict=True)
        )
        for name, codes in (labels or {}).items()
    }
    return replace(table, value_labels=spelled)
