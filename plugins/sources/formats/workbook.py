"""Read a sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from datetime import time, timedelta
from itertools import product
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from pcalab.api import Message, TypedTable, UserError, match_names, require, unknown

from ..options import FileOptions
from . import sheets
from .cells import find_decimal
from .declared import DAY
from .extra import parsing
from .grid import Row, first_filled
from .header import find_layout
from .table import grid_table
from .text import bare_cells, refuse_markup

_ODS_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")  # calamine gives a long one as text


def read(path: Path, options: FileOptions) -> TypedTable:
    _refuse_if_huge(path)
    with path.open("rb") as file:  # by its content, whatever the suffix says
        refuse_markup(file.peek()[:1000].decode(errors="ignore").replace("\0", ""))
        with parsing():
            opened = _open_sheets(CalamineWorkbook.from_filelike(file), options.sheet)
    contents = {name: one.to_python(skip_empty_area=False) for name, one in opened.items()}
    sheet, decisions = sheets.choose(contents, options)
    notes = [Message("sources.sheet_name", "sheet {name}", name=sheet)]
    skipped = options.skip or 0
    content = contents[sheet][skipped:]
    unit = 1 if options.durations == "seconds" else DAY  # a workbook stores durations in days
    if _convert_durations(content, unit) and unit == 1:
        notes.append(Message("sources.sheet_durations", "durations are in seconds"))
    typed = [cell for row in content[:2000] for cell in row if isinstance(cell, str)]
    usual = options.training.decimal
    decimal = options.decimal or find_decimal(pa.array(typed, pa.string()), usual=usual)
    rows = [[_text(cell, decimal) for cell in row] for row in content]
    while rows and not any(map(str.strip, rows[-1])):
        del rows[-1]
    if options.matrix:
        table = bare_cells(rows, options.notation(decimal))
        return replace(table, notes=notes, decisions=decisions)
    layout = find_layout(rows[:2000], options.notation(decimal), options)
    layout = replace(layout, notes=[*notes, *layout.notes])
    lines = range(skipped + layout.start + 1, skipped + len(rows) + 1)
    with suppress(CalamineError):  # calamine does not report the merged cells of an ods file
        _fill_down(rows, opened[sheet].merged_cell_ranges or [], skipped, layout.start)
    table = grid_table(*layout.data_rows(rows[layout.start :], lines, last=True), layout)
    return replace(table, decisions=[*decisions, *table.decisions])


def _open_sheets(book: Any, wanted: str | None) -> dict[str, Any]:
    """The named sheet, or else the visible ones."""
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        if (at := match_names([wanted], book.sheet_names)[0]) is None:
            raise unknown("data.sheet", wanted, book.sheet_names)
        names = [book.sheet_names[at]]
    if not names:
        raise UserError("It has no visible sheet. Name one with data.sheet.")
    return {name: book.get_sheet_by_name(name) for name in names}


def _fill_down(rows: list[Row], merged: list[Any], skipped: int, start: int) -> None:
    """A value that is merged down rows of data belongs to each. Only the first holds it."""
    for (top, column), (bottom, _) in merged:
        first = top - skipped
        if start <= first < len(rows) and column < len(rows[first]):
            for row in rows[first + 1 : bottom - skipped + 1]:
                if first_filled(row):  # a tall cell alone makes no sample
                    row[column] = rows[first][column]


def _convert_durations(rows: sheets.Cells, unit: int) -> bool:
    """Replace durations, and the times in their columns, by numbers. Return whether any exist."""
    columns = {i for row in rows for i, cell in enumerate(row) if _seconds(cell) is not None}
    for row, i in product(rows, columns):
        cell = row[i].strftime("PT%HH%MM%S.%fS") if isinstance(row[i], time) else row[i]
        if (seconds := _seconds(cell)) is not None:
            row[i] = seconds / unit
    return bool(columns)


def _seconds(cell: Any) -> float | None:
    if isinstance(cell, str) and (found := _ODS_DURATION.fullmatch(cell)):
        return (3600 * int(found[2]) + 60 * int(found[3]) + float(found[4])) * int(f"{found[1]}1")
    return cell.total_seconds() if isinstance(cell, timedelta) else None


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)


def _refuse_if_huge(path: Path) -> None:
    """A small zip file can hold a huge sheet, or one far cell that spans a huge range."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        size = 4 * sum(member.file_size for member in archive.infolist())
        for name in archive.namelist():
            with archive.open(name) as member:
                span = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', member.read(4096))
            if span:
                columns = sum((letter - 64) * 26**i for i, letter in enumerate(span[1][::-1]))
                size = max(size, 50 * columns * int(span[2]))
    require(size, "Unpacking this workbook", "Save the table as CSV")
