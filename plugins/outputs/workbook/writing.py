"""A run's tables as one workbook, readable as it opens."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pcalab.api import Message, join_messages, warn
from pcalab.api.outputs import Record, atomic, printable, share_notes, translate

from .layout import Page, page_of, planned

MOST_COLUMNS, MOST_CELLS = 16_384, 250_000  # a sheet's limit, and a few seconds of writing
WIDEST, WIDEST_HEADING, LONGEST_TITLE = 100, 22, 31  # characters


def write_workbook(path: Path, record: Record, tables: Mapping[str, Any]) -> None:
    from openpyxl import Workbook

    pages, notes = [], share_notes(record)
    for sheet, table in planned(record, tables):
        lengths = [len(table[key]) for key in table]
        rows = max(lengths, default=0)
        if len(lengths) > MOST_COLUMNS or sum(lengths) > MOST_CELLS:
            name = sheet.table
            too_large = "{name} is too large for a sheet ({rows:,} rows); see {name}.csv."
            notes.append(Message("workbook.too_large", too_large, name=name, rows=rows))
            warn(join_messages([path.name, notes[-1]], ": "))
        elif rows:
            pages.append(page_of(sheet, table, record))
    heading, *notes = (
        translate(text, record.language) for text in [Message("workbook.notes", "Notes"), *notes]
    )
    pages.append(Page(heading, [[text] for text in (heading, record.methods, *notes) if text]))
    book = Workbook(write_only=True)
    for page in pages:
        name = re.sub(r"[][:*?/\\']", "_", printable(page.title))[:LONGEST_TITLE]
        _fill(book.create_sheet(name), page)
    with atomic(path) as file:
        book.save(file)


def _fill(sheet: Any, page: Page) -> None:
    from openpyxl.cell.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Border, Font, Side
    from openpyxl.utils import get_column_letter

    def styled(value: Any) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            return None
        if not isinstance(value, str):
            cell = WriteOnlyCell(sheet, value)
            if isinstance(value, float):
                cell.number_format = "0.00E+00" if 0 < abs(value) < 1e-3 else "0.000"
            return cell
        cell = WriteOnlyCell(sheet, printable(value))
        cell.data_type = "s"  # never a formula or an error code
        if _width(value) > WIDEST:
            cell.alignment = Alignment(wrap_text=True)
        return cell

    sheet.freeze_panes = "B2"
    headings = []
    for j, (name, *cells) in enumerate(zip(*page.rows[:200], strict=False), 1):
        widths = [_width(cell) for cell in cells if isinstance(cell, str)]
        width = max(8, min(_width(name), WIDEST_HEADING), *widths)
        sheet.column_dimensions[get_column_letter(j)].width = min(width + 2, WIDEST)
        heading = styled(name)
        heading.font = Font(bold=True)
        heading.border = Border(top=Side("medium"), bottom=Side("thin"))
        heading.alignment = Alignment("left" if widths else "right", wrap_text=True)
        headings.append(heading)
    sheet.append(headings)
    for row in page.rows[1:]:
        sheet.append(list(map(styled, row)))
    if page.note:
        sheet.append([])
        sheet.append([styled(page.note)])


def _width(text: str) -> int:
    """A Chinese character takes the room of two letters."""
    return len(text) + sum(not letter.isascii() for letter in text)
