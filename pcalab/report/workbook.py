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
from ..results.record import Record

MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 1_048_575, 16_384, 10**6


def write_workbook(path: Path, record: Record, tables: Mapping[str, Any]) -> None:
    import xlsxwriter

    ratios = record.explained_variance_ratio
    first = {"component": numbered("PC", len(ratios)), "eigenvalue": record.explained_variance}
    sheets = {"eigenvalues": {**first, "share": ratios, "cumulative": list(accumulate(ratios))}}
    notes = [record.methods] if record.methods else []
    for name, table in tables.items():
        columns = {str(key): table[key] for key in table}
        rows = max(map(len, columns.values()), default=0)
        if rows > MOST_ROWS or len(columns) > MOST_COLUMNS or rows * len(columns) > MOST_CELLS:
            notes.append(f"{name} is too large for a sheet ({rows:,} rows); see {name}.csv.")
            warn(f"{path.name}: {notes[-1]}")
        elif rows and name != "variance":
            sheets[re.sub(r"[][:*?/\\']", "_", name)[:31]] = columns
    sheets["notes"] = {"note": notes}
    with atomic(path) as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        styles = {
            "bold": {"bold": True},
            "fixed": {"num_format": "0.000"},
            "wrap": {"text_wrap": True},
        }
        formats = {name: book.add_format(style) for name, style in styles.items()}
        for name, columns in sheets.items():
            _fill(book.add_worksheet(name), columns, formats)


def _fill(sheet: Any, columns: Mapping[str, Any], formats: Mapping[str, Any]) -> None:
    sheet.freeze_panes(1, 1)
    for j, (name, values) in enumerate(columns.items()):
        cells = values.tolist() if hasattr(values, "tolist") else list(values)
        texts = [name, *(cell for cell in cells[:200] if isinstance(cell, str))]
        width = max(len(text) + sum(not c.isascii() for c in text) for text in texts)
        sheet.set_column(
            j, j, min(max(width + 2, 10), 100), formats["wrap"] if width > 100 else None
        )
        sheet.write_string(0, j, name, formats["bold"])
        for i, cell in enumerate(cells, 1):
            if isinstance(cell, str):
                sheet.write_string(i, j, cell)  # never as a formula or a link
            elif isinstance(cell, bool):
                sheet.write_boolean(i, j, cell)
            elif cell is not None and math.isfinite(cell):
                plain = isinstance(cell, int) or 0 < abs(cell) < 1e-3
                sheet.write_number(i, j, cell, None if plain else formats["fixed"])
