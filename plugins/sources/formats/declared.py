"""A table from columns whose kinds the file declares. A category, a date or text is no feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pcalab.api import Array, Column, Message, TypedTable, as_text, listing

from ..options import FileOptions
from . import arrow, arrow_kinds
from .table import distinct, with_columns

STREAM = "Save it as CSV or Parquet, which stream"
DAY = 86_400  # seconds

# Why a column is no feature, even if its cells look like numbers
CLASSES = Message("sources.reason_classes", "declared as classes; data.columns takes it")
TEXT = Message("sources.reason_declared_text", "declared as text; data.columns takes it")
DATE = Message("sources.reason_date", "a date")
CLOCK = Message("sources.reason_clock", "a time of day; data.columns takes it in seconds")


@dataclass(frozen=True)
class Variable:
    """A column as a statistics package stores it."""

    name: str
    values: Any  # None if they are of a kind that no table holds
    declared: str = ""  # one of the reasons above
    labels: Mapping[Any, Any] = field(default_factory=dict)  # of its codes
    names_rows: bool = False


def table_of(columns: Sequence[Variable], options: FileOptions) -> TypedTable:
    unread = [column.name for column in columns if column.values is None]
    columns = [column for column in columns if column.values is not None]
    arrays = [_as_arrow(column.values) for column in columns]
    names = distinct([column.name for column in columns])
    fields = [
        arrow_kinds.field(name, x.type, arrow_kinds.MIXED)
        for name, x in zip(names, arrays, strict=True)
    ]
    table = arrow.of_frame(pa.table(arrays, schema=pa.schema(fields)), options)

    by_name = dict(zip(names, columns, strict=True))
    changed = {}
    for i, typed in enumerate(table.columns):
        if column := by_name.get(typed.name):
            changed[i] = _as_declared(typed, column)
    notes = list(table.notes)
    if unread:
        template = "left out (lists, or neither real numbers nor text): {left_out}"
        notes.append(Message("sources.unreadable_columns", template, left_out=listing(unread)))
    return replace(with_columns(table, changed), notes=notes)


def _as_declared(typed: Column, column: Variable) -> Column:
    codes = as_text(list(column.labels))
    typed = typed._replace(
        value_labels=dict(zip(codes, as_text(list(column.labels.values())), strict=True))
    )
    if column.names_rows:
        return typed._replace(role="id")
    if not column.declared:
        return typed
    if column.declared in (DATE, CLOCK):
        return typed._replace(kind="date", role="unused", reason=column.declared)
    if typed.kind == "text":
        return typed._replace(role="unused", reason=arrow_kinds.WORDS)
    return typed._replace(kind="category", role="unused", reason=column.declared)


def _as_arrow(values: Any) -> Any:
    array = pa.array(values, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def dates(name: str, seconds: Array, since: str) -> Variable:
    """As ISO text, with the time of day if any has column."""
    known = np.isfinite(seconds)
    whole = np.where(known, seconds, 0).round().astype("timedelta64[s]")
    has_time = (whole.astype(np.int64) % DAY).any()
    text = np.datetime_as_string(np.datetime64(since) + whole, "s" if has_time else "D")
    cells = [cell.replace("T", " ") if ok else None for cell, ok in zip(text, known, strict=True)]
    return Variable(name, cells, DATE)


def duration(name: str, seconds: Array) -> Variable:
    return Variable(name, pd.to_timedelta(seconds, "s"))


def clock_or_duration(name: str, seconds: Array) -> Variable:
    """Hours and minutes are a duration if no clock could show them."""
    if ((seconds < 0) | (seconds > DAY)).any():
        return duration(name, seconds)
    return Variable(name, seconds, CLOCK)
