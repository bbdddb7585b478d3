"""The tables of SPSS and Stata. Both store a date as a number, which its display format marks."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from pcalab.api import Array, Decision, Message, TypedTable, UserError, listing, require

from ..options import ENCODINGS, FileOptions
from .arrow_kinds import UNDO_DROP
from .declared import (
    CLASSES,
    DATE,
    DAY,
    STREAM,
    TEXT,
    Variable,
    clock_or_duration,
    dates,
    duration,
    table_of,
)
from .extra import parsing

_SPSS_DATES = "DATE ADATE EDATE JDATE SDATE QYR MOYR WKYR DATETIME YMDHMS".split()
# How many there are in a year, and how Stata writes one
_STATA_PERIODS = {"w": (52, "{}w{}"), "m": (12, "{}m{}"), "q": (4, "{}q{}"), "h": (2, "{}h{}")}
FEWEST_ITEMS = 3  # of a rating scale


def read_spss(path: Path, options: FileOptions) -> TypedTable:
    columns, about = _read(pyreadstat.read_sav, path, options)
    columns = [_spss_time(one, about.original_variable_types[one.name] or "") for one in columns]
    nominal = [
        one for one in columns if about.variable_measure[one.name] == "nominal" and _has_codes(one)
    ]
    items = _items(nominal)
    classes = {one.name for one in nominal}.difference(items)
    columns = [replace(one, declared=CLASSES) if one.name in classes else one for one in columns]
    table = _labelled(table_of(columns, options), about)
    if not items or options.columns:
        return table
    action = Message(
        "sources.nominal_items",
        "{names} are marked nominal, but look like the items of one scale, so they count "
        "as numbers",
        names=listing(items, 5),
    )
    evidence = "Three or more share their value labels, their range or a name such as q1."
    return replace(
        table, decisions=[*table.decisions, Decision(action, evidence, remedy=UNDO_DROP)]
    )


def read_stata(path: Path, options: FileOptions) -> TypedTable:
    columns, about = _read(pyreadstat.read_dta, path, options)
    shown = about.original_variable_types
    columns = [_stata_time(one, shown[one.name] or "") for one in columns]
    return _labelled(table_of(columns, options), about)


def _labelled(table: TypedTable, about: Any) -> TypedTable:
    labels = about.column_names_to_labels
    return replace(
        table, columns=[x._replace(description=labels.get(x.name) or "") for x in table.columns]
    )


def _read(read: Callable[..., Any], path: Path, options: FileOptions) -> tuple[list[Variable], Any]:
    """The library turns the values that the file declares missing into gaps."""
    encoding = options.encoding and iconv_name(options.encoding)
    with parsing():
        try:
            about = read(path, metadataonly=True, encoding=encoding)[1]
            require(32 * (about.number_rows or 0) * about.number_columns, "Loading it", STREAM)
            frame, about = read(path, encoding=encoding, disable_datetime_conversion=True)
        except pyreadstat.ReadstatError as error:
            if re.search("encoding|character set", str(error)):
                raise UserError(f"{error}. Set data.encoding. {ENCODINGS}") from None
            raise
    columns = []
    for name, values in frame.items():
        labels = about.variable_value_labels.get(name, {})
        stored = about.readstat_variable_types[name]
        if stored == "string":
            columns.append(Variable(name, values, TEXT, labels))
        else:
            numbers = values.to_numpy(np.float32 if stored == "float" else float, na_value=np.nan)
            columns.append(Variable(name, numbers, labels=labels))
    return columns, about


def iconv_name(encoding: str) -> str:
    """The library knows ISO-8859-1 and EUC-KR, but not Python's latin-1 and euc_kr."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    return name.replace("iso8859", "iso-8859").replace("euc_", "euc-").upper()


def _spss_time(column: Variable, shown: str) -> Variable:
    kind = shown.rstrip("0123456789.")
    if kind in _SPSS_DATES:
        return dates(column.name, column.values, since="1582-10-14")
    if kind in ("WKDAY", "MONTH"):
        return replace(column, declared=DATE)
    if kind in ("DTIME", "MTIME"):
        return duration(column.name, column.values)
    if kind == "TIME":
        return clock_or_duration(column.name, column.values)
    return column


def _has_codes(column: Variable) -> bool:
    """Whether it holds whole numbers that recur or have labels, as an id's do not."""
    if column.declared or not isinstance(column.values, np.ndarray):
        return False
    known = column.values[~np.isnan(column.values)]
    recur = len(np.unique(known)) < len(known)
    return bool(len(known) and (recur or column.labels) and (known == known.round()).all())


def _items(nominal: Sequence[Variable]) -> list[str]:
    """SPSS marks a column of few values as nominal by itself, and so most rating scales.

    Items share their value labels. Without labels, they share their range or a name, as q1 and q2.
    """

    def traits(column: Variable) -> list[Any]:
        if column.labels:
            return [frozenset(column.labels.items())]
        span = (np.nanmin(column.values), np.nanmax(column.values))
        return [span, re.sub(r"\d+", "#", column.name)]

    counts = Counter(trait for column in nominal for trait in traits(column))
    return [one.name for one in nominal if any(counts[x] >= FEWEST_ITEMS for x in traits(one))]


def _stata_time(column: Variable, shown: str) -> Variable:
    found = re.fullmatch(r"%-?(?:t([cCdwmqhyb])|d)(.*)", shown)
    if not found or column.declared:
        return column
    unit = found[1] or "d"
    counts = column.values.astype(float)
    if unit in "cC" and re.fullmatch(r"[HhMmSs:.]+", found[2]):
        return clock_or_duration(column.name, counts / 1000)
    if unit in "cCd":
        seconds = counts * DAY if unit == "d" else counts / 1000
        return dates(column.name, seconds, since="1960-01-01")
    if unit in _STATA_PERIODS:
        return Variable(column.name, _periods(counts, *_STATA_PERIODS[unit]), DATE)
    return replace(column, declared=DATE)


def _periods(counts: Array, in_a_year: int, form: str) -> list[str | None]:
    def spelled(count: int) -> str:
        years, period = divmod(count, in_a_year)
        return form.format(1960 + years, period + 1)

    return [None if np.isnan(count) else spelled(int(count)) for count in counts]
