"""Find the table among rows of cells: its header, its width, and the notes around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import Array, UserError, numbered, plural, warn

from .cells import MISSING
from .grid import Row, Survey

MOST_TITLE_ROWS = 100
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "合计", "总计"}


@dataclass(frozen=True)
class Layout:
    names: list[str]  # "" where the header has no name
    named: bool  # whether there is a header at all
    start: int  # the first data row
    decimal: str
    numeric: Array
    notes: list[str]

    def data_rows(
        self, rows: Sequence[Row], lines: Sequence[int], last: bool, quiet: bool = False
    ) -> tuple[list[Row], list[int]]:
        """The rows that hold data, with their line numbers. `last`: the file ends with them."""
        kept = [(row, line) for row, line in zip(rows, lines, strict=True) if not self._skip(row)]
        while last and kept and self._is_footnote(kept[-1][0]):
            row, line = kept.pop()
            if not quiet and (any(map(str.strip, row[1:])) or _first(row).casefold() in _TOTALS):
                warn(f"Row {line} ({_first(row)[:40]!r}) was left out as a footnote or a total.")
        width = len(self.names)
        for row, line in kept:
            if len(row) < width or any(map(str.strip, row[width:])):
                raise UserError(
                    f"Row {line} ({_first(row)[:40]!r}) has {plural(len(row), 'cell')}, but the "
                    f"table has {width:,} columns. If the file was not cut short, mend or delete "
                    "that row, or check data.separator."
                )
        return [row for row, _ in kept], [line for _, line in kept]

    def _skip(self, row: Row) -> bool:
        first = _first(row)
        return not first or first[0] == "#" and self._is_footnote(row)

    def _is_footnote(self, row: Row) -> bool:
        first = _first(row)
        if not self.numeric.any():
            return False
        if first.casefold().rstrip(":") in _TOTALS:
            return True
        if first.casefold() in MISSING:
            return False
        survey = Survey.of([row], len(self.names), self.decimal)
        if len(row) < len(self.names) and (":" in first or first[0] == "#"):
            return not survey.numbers[0, 0]
        cells = zip(row, self.numeric, strict=False)
        gaps = any(cell.strip().casefold() in MISSING[1:] for cell, number in cells if number)
        sparse = 2 * _filled(row) <= max(len(self.names), 2) or len(row) < len(self.names)
        return sparse and not gaps and not survey.numbers.any()


def find_layout(rows: Sequence[Row], decimal: str, header: bool | None, exact: bool) -> Layout:
    """From the first rows of a file. With `exact`, the table starts at the first filled row."""
    filled = np.array([_filled(row) for row in rows], int)
    if not filled.any():
        raise UserError("There is no table in it: it is empty, or data.skip skips everything.")
    survey = Survey.of(rows, max(map(_extent, rows)), decimal)
    has_number: Any = survey.numbers.any(axis=1)
    typical = np.median(filled[has_number] if has_number.any() else filled[filled > 0])
    full = 2 * filled > typical
    body = np.flatnonzero(full)[1:]
    numeric = survey.numbers[body].sum(axis=0) > survey.words[body].sum(axis=0)
    words, numbers = (part[:, numeric].sum(axis=1) for part in (survey.words, survey.numbers))

    top = int((filled > 0).argmax() if exact else full.argmax())
    heads = [top]
    if not exact and header is not False:
        heads = _header_rows(full & (words > numbers), full & (numbers > 0), filled > 0) or heads
        top = max(heads, key=lambda i: len({cell.strip() for cell in rows[i]} - {""}))
    below = [i for i in body if i > heads[-1] and (has_number[i] or not has_number.any())]
    length = int(np.median([len(rows[i]) for i in below] or [len(rows[top])]))
    width = max([_extent(rows[i]) for i in below if len(rows[i]) <= length], default=0)
    short = len(rows[top]) == length - 1 and _extent(rows[top]) == width - 1  # R's row names
    if header is None:
        header = short or _is_header(survey, top, below, numeric)

    notes = [f"{plural(top, 'line')} above the table skipped"] * bool(filled[:top].any())
    if not header:
        while top and has_number[top - 1] and len(rows[top - 1]) == length:  # mostly gaps
            top -= 1
        width = max(width, _extent(rows[top]))
        notes.append("no header row: the columns are called x1, x2, … (data.header=true if wrong)")
        return Layout(numbered("x", width), False, top, decimal, numeric, notes)
    for i in heads[heads.index(top) + 1 :]:
        warn(
            f"The row under the header ({', '.join(rows[i][:4])}…) has no numbers; it was skipped."
        )
    names = [""] * short + [cell.strip() for cell in rows[top]]
    if names[0] == "#" and len(names) > length:  # numpy.savetxt writes its header as a comment
        del names[0]
    names[0] = names[0].removeprefix("# ")
    width = max(width, _extent(names))
    return Layout((names + [""] * width)[:width], True, heads[-1] + 1, decimal, numeric, notes)


def _header_rows(wordy: Array, data: Array, filled: Array) -> list[int]:
    """The last unbroken run of rows with words over the numeric columns, before the data."""
    runs = np.flatnonzero(data[:-2] & data[1:-1] & data[2:] & ~wordy[:-2] & ~wordy[1:-1])
    limit = min(runs[0] if len(runs) else len(data) - 1, MOST_TITLE_ROWS)
    found = np.flatnonzero(wordy[:limit]).tolist()
    while len(found) > 1 and found[-1] - found[0] >= len(found):
        # With data between them, the later row is a stray; else the earlier one is a title.
        between = slice(found[0] + 1, found[1])
        del found[-1 if filled[between].all() and data[between].any() and not len(runs) else 0]
    return found


def _is_header(survey: Survey, top: int, below: list[int], numeric: Array) -> bool:
    """Words over numbers make a header. So can numbers: wavelengths, years, 0 1 2."""
    first, rest = survey.values[top, numeric], survey.values[below][:, numeric]
    known = ~np.isnan(first)
    if not known.any() or not len(rest):
        return bool(survey.words[top].any())
    first, rest = first[known], rest[:, known]
    ordered = _is_scale(first) and not any(map(_is_scale, rest[:3]))
    worded = survey.words[top, numeric].sum()
    blank_corner = (
        not (survey.words[top, 0] or survey.numbers[top, 0]) and survey.words[below, 0].all()
    )
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    apart = len(rest) > 4 and np.all(np.maximum(low - first, first - high) > 3 * (high - low))
    if worded >= len(first) or blank_corner or (ordered and (worded or apart)):
        return True
    if ordered or worded or apart:
        warn(
            "The first row was taken for a header, though it holds numbers. If it is data, set "
            "data.header=false; if not, data.header=true silences this."
        )
    return bool(ordered or worded or apart)


def _is_scale(values: Array) -> bool:
    steps = np.diff(values)
    if not len(steps) or not (np.all(steps > 0) or np.all(steps < 0)):
        return False
    years = np.all((values >= 1800) & (values <= 2100) & (values == np.round(values)))
    return bool(years or len(steps) > 6 or len(steps) > 1 and np.allclose(steps, steps[0]))


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _first(row: Row) -> str:
    return next(filter(None, map(str.strip, row)), "")


def _extent(row: Row) -> int:
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)
