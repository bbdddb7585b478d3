"""Excel workbooks, xlsx and xls."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from pcalab.api import Notation, UserError, listing, match_names, require, unknown, warn

from ..helpers.options import FileOptions
from .cells import find_decimal
from .finding import find_layout
from .table import Table, grid_table
from .text import refuse_markup


def read(path: Path, options: FileOptions) -> Table:
    _refuse_if_huge(path)
    try:
        with path.open("rb") as file:  # by its content, whatever the suffix says
            sheet, content = _choose_sheet(CalamineWorkbook.from_filelike(file), options.sheet)
    except CalamineError as error:
        with path.open("rb") as file:
            refuse_markup(file.read(1000).decode(errors="ignore").replace("\0", ""))
        raise ValueError(error) from None
    skipped = options.skip or 0
    typed = [cell for row in content[skipped:][:2000] for cell in row if isinstance(cell, str)]
    decimal = options.decimal or find_decimal(
        pa.array(typed, pa.string()), usual=options.precedent.decimal
    )
    rows = [[_text(cell, decimal) for cell in row] for row in content[skipped:]]
    while rows and not any(map(str.strip, rows[-1])):
        del rows[-1]
    layout = find_layout(rows[:2000], Notation(decimal, options.gaps), options)
    layout = replace(layout, notes=[f"sheet {sheet}", *layout.notes])
    lines = range(skipped + layout.start + 1, skipped + len(rows) + 1)
    return grid_table(*layout.data_rows(rows[layout.start :], lines, last=True), layout)


def _choose_sheet(book: Any, wanted: str | None) -> tuple[str, list[list[Any]]]:
    """The named sheet, or else the first visible one that is not just a cover page."""
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        (at,) = match_names([wanted], book.sheet_names)
        if at is None:
            raise unknown("data.sheet", wanted, book.sheet_names)
        names = [book.sheet_names[at]]
    sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    if not sheets:
        raise UserError("It has no visible sheet. Name one with data.sheet.")
    digits = {
        name: sum(bool(re.match(r"-?\d", str(cell))) for row in rows[:2000] for cell in row)
        for name, rows in sheets.items()
    }
    chosen = next(name for name in names if 4 * digits[name] >= max(digits.values()))
    sizes = {name: f"{name} ({len(x):,} × {len(x[0]):,})" for name, x in sheets.items() if x}
    if others := [sizes[name] for name in names if name != chosen and digits[name] >= 6]:
        warn(f"Read the sheet {sizes[chosen]}. For another, set data.sheet: {listing(others)}.")
    return chosen, sheets[chosen]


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
