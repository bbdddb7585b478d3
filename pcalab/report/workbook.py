"""A run's tables as one workbook, readable as it opens."""

import math
import re
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any

from ..base.errors import warn
from ..base.files import atomic
from ..base.names import numbered
from ..base.text import printable
from ..results.record import Record
from ..results.shares import share_notes

MOST_COLUMNS, MOST_CELLS = 16_384, 250_000  # a sheet's limit, and a few seconds of writing
WIDEST = 100  # characters


def write_workbook(path: Path, record: Record, tables: Mapping[str, Any]) -> None:
    from openpyxl import Workbook

    ratios = record.explained_variance_ratio
    first = {
        "component": numbered(record.prefix, len(ratios)),
        "eigenvalue": record.explained_variance,
    }
    sheets = {"eigenvalues": {**first, "share": ratios, "cumulative": list(accumulate(ratios))}}
    notes = [record.methods] if record.methods else []
    notes += share_notes(record)
    for name, table in tables.items():
        columns = {str(key): table[key] for key in table}
        rows = max(map(len, columns.values()), default=0)
        if len(columns) > MOST_COLUMNS or rows * len(columns) > MOST_CELLS:
            notes.append(f"{name} is too large for a sheet ({rows:,} rows); see {name}.csv.")
            warn(f"{path.name}: {notes[-1]}")
        elif rows and name != "variance":
            sheets[re.sub(r"[][:*?/\\']", "_", printable(name))[:31]] = columns
    sheets["notes"] = {"note": notes}
    book = Workbook(write_only=True)
    for name, columns in sheets.items():
        _fill(book.create_sheet(name), columns)
    with atomic(path) as file:
        book.save(file)


def _fill(sheet: Any, columns: Mapping[str, Any]) -> None:
    from openpyxl.cell.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    def styled(value: Any, heading: bool = False) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            return None
        if not isinstance(value, str):
            cell = WriteOnlyCell(sheet, value)
            if isinstance(value, float) and abs(value) >= 1e-3:
                cell.number_format = "0.000"
            return cell
        cell = WriteOnlyCell(sheet, printable(value))
        cell.data_type = "s"  # never a formula or an error code
        if heading:
            cell.font = Font(bold=True)
        if len(value) > WIDEST:
            cell.alignment = Alignment(wrap_text=True)
        return cell

    sheet.freeze_panes = "B2"
    lists = {name: x.tolist() if hasattr(x, "tolist") else list(x) for name, x in columns.items()}
    for j, (name, cells) in enumerate(lists.items(), 1):
        texts = [name, *(cell for cell in cells[:200] if isinstance(cell, str))]
        width = max(len(text) + sum(not c.isascii() for c in text) for text in texts)
        sheet.column_dimensions[get_column_letter(j)].width = min(max(width + 2, 10), WIDEST)
    sheet.append([styled(name, heading=True) for name in lists])
    for row in zip(*lists.values(), strict=True):
        sheet.append(list(map(styled, row)))
