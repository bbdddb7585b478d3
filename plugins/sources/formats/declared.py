"""A table from columns whose kinds the file declares. A category, a date or text is no feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pcalab.api import Array, Message, as_text, listing

from ..options import FileOptions
from . import arrow
from .table import Table

STREAM = "Save it as CSV or Parquet, which stream"
DAY = 86_400  # seconds

# Why a column is no feature, even if its cells look like numbers
CLASSES = Message("sources.reason_classes", "declared as classes; data.columns takes it")
TEXT = Message("sources.reason_declared_text", "declared as text; data.columns takes it")
DATE = Message("sources.reason_date", "a date")
CLOCK = Message("sources.reason_clock", "a time of day; data.columns takes it in seconds")


@dataclass(frozen=True)
class Column:
    name: str
    values: Any  # None if they are of a kind that no table holds
    declared: str = ""  # one of the reasons above
    labels: Mapping[Any, Any] = field(default_factory=dict)  # of its codes
    names_rows: bool = False


def table_of(columns: Sequence[Column], options: FileOptions) -> Table:
    unread = [column.name for column in columns if column.values is None]
    columns = [column for column in columns if column.values is not None]
    arrays = [_as_arrow(column.values) for column in columns]
    table = arrow.in_memory(pa.table(arrays, [column.name for column in columns]), options)

    index = [i for i, column in enumerate(columns) if column.names_rows]
    numeric = table.survey.numeric
    digits = [i for i, column in enumerate(columns) if column.declared == TEXT and numeric[i]]
    if not index:  # text such as 001, 002 names the rows as any other text does
        index = [i for i in digits if len(arrays[i].unique()) == table.rows][:1]
    optional = {i: column.declared for i, column in enumerate(columns) if column.declared}
    labels = {
        i: dict(
            zip(as_text(list(column.labels)), as_text(list(column.labels.values())), strict=True)
        )
        for i, column in enumerate(columns)
        if column.labels
    }
    notes = list(table.notes)
    if unread:
        template = "left out (lists, or neither real numbers nor text): {left_out}"
        notes.append(Message("sources.unreadable_columns", template, left_out=listing(unread)))
    return replace(
        table,
        index=index,
        optional={i: why for i, why in (dict(table.optional) | optional).items() if i not in index},
        value_labels=labels,
        notes=notes,
    )


def _as_arrow(values: Any) -> Any:
    array = pa.array(values, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def dates(name: str, seconds: Array, since: str) -> Column:
    """As ISO text, with the time of day if any has column."""
    known = np.isfinite(seconds)
    whole = np.where(known, seconds, 0).round().astype("timedelta64[s]")
    has_time = (whole.astype(np.int64) % DAY).any()
    text = np.datetime_as_string(np.datetime64(since) + whole, "s" if has_time else "D")
    cells = [cell.replace("T", " ") if ok else None for cell, ok in zip(text, known, strict=True)]
    return Column(name, cells, DATE)


def duration(name: str, seconds: Array) -> Column:
    return Column(name, pd.to_timedelta(seconds, "s"))


def clock_or_duration(name: str, seconds: Array) -> Column:
    """Hours and minutes are a duration if no clock could show them."""
    if ((seconds < 0) | (seconds > DAY)).any():
        return duration(name, seconds)
    return Column(name, seconds, CLOCK)
