"""Find the table among rows of cells: its width, its data rows, and the notes around it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import Array, UserError, numbered, plural, warn

from ..helpers.options import Reading
from .cells import Notation
from .grid import Row, Survey
from .header import header_rows, is_header, joined_names, spread

_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "合计", "总计"}
_STATISTICS = _TOTALS | set("median sd std stdev se sem variance min max n count".split())

NO_HEADER = "no header row"


@dataclass(frozen=True)
class Layout:
    names: list[str]  # "" where the header has no name
    named: bool  # whether there is a header at all
    start: int  # the first data row
    notation: Notation
    numeric: Array
    notes: list[str]
    more_header: Sequence[Row] = ()

    def data_rows(
        self, rows: Sequence[Row], lines: Sequence[int], last: bool, quiet: bool = False
    ) -> tuple[list[Row], list[int]]:
        """The rows that hold data, with their line numbers. `last`: the file ends with them."""
        kept = [(row, line) for row, line in zip(rows, lines, strict=True) if not self._skip(row)]
        end = self._end_of_data([row for row, _ in kept]) if last else len(kept)
        for row, line in kept[end:] if not quiet else ():
            # Prose on its own is plainly a note. Anything else might have been a sample.
            if _filled(row) > 1 or (
                len(row) > 1 and not any(mark in _first(row) for mark in " :：")
            ):
                warn(
                    f"Row {line} ({_first(row)[:40]!r}) was left out as a footnote or a total. If "
                    "it is a sample, rename it or move it up."
                )
        del kept[end:]
        if kept and not quiet:
            inside = (
                line
                for row, line in zip(rows, lines, strict=True)
                if len(row) > 1 and not _first(row)
            )
            if (line := next(inside, kept[-1][1])) < kept[-1][1]:
                warn(f"Rows with only empty cells were skipped, such as row {line}.")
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

    def _end_of_data(self, rows: Sequence[Row]) -> int:
        """Where the footnotes start, and before them any rows of totals."""
        end = len(rows)
        while end and self._is_footnote(rows[end - 1]):
            end -= 1
        names = [_first(row).casefold().rstrip(":") for row in rows[:end]]
        once, start = {name for name, count in Counter(names).items() if count == 1}, end
        while start and names[start - 1] in _STATISTICS & once:  # a repeated word is a class
            start -= 1
        return start if start and _TOTALS & set(names[start:]) else end

    def _is_footnote(self, row: Row) -> bool:
        first = _first(row)
        if not self.numeric.any() or first.casefold() in self.notation.missing:
            return False
        survey = Survey.of([row], len(self.names), self.notation)
        if len(row) < len(self.names) and (":" in first or first[0] == "#"):
            return not survey.numbers[0, 0]
        cells = zip(row, self.numeric, strict=False)
        gaps = any(
            cell.strip().casefold() in self.notation.missing[1:] for cell, number in cells if number
        )
        sparse = 2 * _filled(row) <= max(len(self.names), 2) or len(row) < len(self.names)
        return sparse and not gaps and not survey.numbers.any()


def find_layout(rows: Sequence[Row], notation: Notation, options: Reading) -> Layout:
    """From the first rows of a file. With `data.skip`, the table starts at the first filled row."""
    header, exact = options.header, options.skip is not None
    filled = np.array([_filled(row) for row in rows], int)
    if not filled.any():
        raise UserError("There is no table in it: it is empty, or data.skip skips everything.")
    survey = Survey.of(rows, max(map(_extent, rows)), notation)
    has_number: Any = survey.numbers.any(axis=1)
    typical = np.median(filled[has_number] if has_number.any() else filled[filled > 0])
    full = 2 * filled > typical
    if typical == 2:  # pandas and R leave the first name empty, which here is half of the header
        full |= [_extent(row) == 2 for row in rows]
    body = np.flatnonzero(full)[1:]
    numeric = survey.numbers[body].sum(axis=0) > survey.words[body].sum(axis=0)
    words, numbers = (part[:, numeric].sum(axis=1) for part in (survey.words, survey.numbers))

    top = int((filled > 0).argmax() if exact else full.argmax())
    heads = [top]
    if not exact and header is not False:
        heads = header_rows(full & (words > numbers), full & (numbers > words)) or heads
        top = max(heads, key=lambda i: len({cell.strip() for cell in rows[i]} - {""}))
    below = [i for i in body if i > heads[-1] and (has_number[i] or not has_number.any())]
    length = int(np.median([len(rows[i]) for i in below] or [len(rows[top])]))
    width = max([_extent(rows[i]) for i in below if len(rows[i]) <= length], default=0)
    short = len(rows[top]) == length - 1 and _extent(rows[top]) == width - 1  # R's row names
    if header is None:
        header = short or is_header(survey, top, below, numeric)
    if not header:
        while top and has_number[top - 1] and len(rows[top - 1]) == length:  # mostly gaps
            top -= 1
    if header and not short and not options.legacy:
        heads = _whole_header(rows, survey, heads, top, numeric)
    first = min(heads) if header and not options.legacy else top
    if (
        first
        and filled[first - 1]
        and (not header or filled[first - 1] >= typical and numbers[first - 1])
    ):
        warn(
            f"The line {', '.join(rows[first - 1])[:60]!r} was skipped as a title. If it belongs "
            "to the table, check data.skip, data.header, data.separator and data.decimal."
        )
    notes = [f"{plural(first, 'line')} above the table skipped"] if filled[:first].any() else []
    if not header:
        notes.append(f"{NO_HEADER}: the columns are called x1, x2, … (data.header=true if wrong)")
        names = numbered("x", max(width, _extent(rows[top])))
        return Layout(names, False, top, notation, numeric, notes)

    names = _names(rows[top], short, length)
    width = max(width, _extent(names))
    lines = {i: _padded(names if i == top else rows[i], width) for i in heads}
    names, others = lines[top], [i for i in heads if i != top]
    if others and not options.legacy and not short:
        if options.transpose:  # there they are the samples' classes
            more = [spread(lines[i]) if i < top else lines[i] for i in others]
            return Layout(names, True, heads[-1] + 1, notation, numeric, notes, more)
        names, is_joined = joined_names(list(lines.values()), heads.index(top), numeric)
        notes.append(f"a header of {len(heads)} rows")
        others = [] if is_joined else others
    for i in others:
        if i > top and filled[i] > 1:
            start = ", ".join(rows[i][:4])
            warn(f"The row under the header ({start}…) has no numbers; it was skipped.")
    return Layout(names, True, heads[-1] + 1, notation, numeric, notes)


def _whole_header(
    rows: Sequence[Row], survey: Survey, heads: list[int], top: int, numeric: Array
) -> list[int]:
    """With the rows that merged cells leave too empty, or too numeric, to pass for a header."""
    written = survey.words | survey.numbers
    above, below = heads[0] - 1, heads[-1] + 1
    if above >= 0 and written[above, 1:][numeric[1:]].any():
        # A title stands in the first cell, or is one key and one number.
        spans = _extent(rows[above]) > 2 or not survey.numbers[above].any()
        lacks_names = not written[top].all() or len(set(rows[top])) < len(rows[top])
        if spans and lacks_names and _filled(rows[above]) > 1:
            heads = [above, *heads]
    if (
        below + 2 < len(rows)
        and not written[below, 0]
        and survey.words[below + 1 : below + 3, 0].all()
    ):
        groups = [cell.strip() for cell, number in zip(rows[top], numeric, strict=False) if number]
        if len(set(groups)) < len(groups) - 1 and written[below, 1:].any():  # as over years
            heads, below = [*heads, below], below + 1
    if (
        len(heads) > 1
        and below < len(rows)
        and _extent(rows[below]) == 1
        and survey.words[below, 0]
    ):
        heads = [*heads, below]  # pandas gives the index's name a row of its own
    return heads


def _names(row: Row, short: bool, length: int) -> list[str]:
    names = [cell.strip() for cell in row]
    if short:
        names.insert(0, "")
    if names[0] == "#" and len(names) > length:  # numpy.savetxt writes its header as a comment
        del names[0]
    names[0] = names[0].removeprefix("# ")
    return names


def _padded(row: Row, width: int) -> Row:
    return ([cell.strip() for cell in row] + [""] * width)[:width]


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _first(row: Row) -> str:
    return next(filter(None, map(str.strip, row)), "")


def _extent(row: Row) -> int:
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)
