"""Find a table's layout from the first rows of a file: its titles, its header and its width."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcalab.api import Array, Message, Notation, UserError, numbered, warn

from ..options import FileOptions
from .grid import Row, Survey, count_filled, extent
from .header import header_rows, is_header, joined_names, spread
from .layout import NO_HEADER, Layout


@dataclass(frozen=True)
class _Page:
    """The first rows of a file, and what they hold."""

    rows: Sequence[Row]
    notation: Notation

    @cached_property
    def survey(self) -> Survey:
        return Survey.of(self.rows, max(map(extent, self.rows)), self.notation)

    @cached_property
    def filled(self) -> Array:
        """Each row's count of filled cells."""
        return np.array([count_filled(row) for row in self.rows], int)

    @cached_property
    def has_number(self) -> Array:
        return np.asarray(self.survey.numbers.any(axis=1))

    @cached_property
    def typical(self) -> float:
        """How many cells a row of the table fills."""
        among = self.has_number if self.has_number.any() else self.filled > 0
        return float(np.median(self.filled[among]))

    @cached_property
    def full(self) -> Array:
        """Which rows are filled enough to belong to the table."""
        full = 2 * self.filled > self.typical
        if self.typical == 2:  # pandas and R leave the first name empty: here, half the header
            full |= [extent(row) == 2 for row in self.rows]
        return full

    @cached_property
    def body(self) -> Array:
        """The full rows after the first, which may be a header."""
        return np.flatnonzero(self.full)[1:]

    @cached_property
    def numeric(self) -> Array:
        """Which columns hold more numbers than words."""
        return self.survey.numbers[self.body].sum(axis=0) > self.survey.words[self.body].sum(axis=0)

    @cached_property
    def numbers(self) -> Array:
        """Each row's count of numbers in those columns."""
        return self.survey.numbers[:, self.numeric].sum(axis=1)

    @cached_property
    def words(self) -> Array:
        """Each row's count of words in those columns."""
        return self.survey.words[:, self.numeric].sum(axis=1)


@dataclass(frozen=True)
class _Outline:
    """The rows that may be a header, and the shape of the data under them."""

    heads: list[int]
    main: int  # the one among them that names most columns
    below: list[int]  # the rows of data
    length: int  # the cells of a usual row of data
    width: int  # the same, without empty columns at the right edge
    lacks_corner: bool  # R writes no header cell over its row names


def find_layout(rows: Sequence[Row], notation: Notation, options: FileOptions) -> Layout:
    """With `data.skip`, the table starts at the first filled row."""
    page = _Page(rows, notation)
    if not page.filled.any():
        raise UserError("There is no table in it: it is empty, or data.skip skips everything.")
    outline = _outline(page, options)
    has_header = options.header
    if has_header is None:
        has_header = outline.lacks_corner or is_header(
            page.survey, outline.main, outline.below, page.numeric
        )
    if has_header:
        layout = _with_header(page, outline, transposed=bool(options.transpose))
    else:
        layout = _without_header(page, outline)
    rows_are_samples = not options.transpose
    keeps_blank_rows = options.training.keeps_blank_rows and rows_are_samples
    return replace(layout, keeps_blank_rows=keeps_blank_rows)


def _outline(page: _Page, options: FileOptions) -> _Outline:
    rows = page.rows
    starts_at_once = options.skip is not None
    heads = [int((page.filled > 0 if starts_at_once else page.full).argmax())]
    if not starts_at_once and options.header is not False:
        wordy = page.full & (page.words > page.numbers)
        data = page.full & (page.numbers > page.words)
        heads = header_rows(wordy, data) or heads
    main = max(heads, key=lambda i: len({cell.strip() for cell in rows[i]} - {""}))

    below = [i for i in page.body if i > heads[-1]]
    if page.has_number.any():
        below = [i for i in below if page.has_number[i]]
    length = int(np.median([len(rows[i]) for i in below or [main]]))
    width = max([extent(rows[i]) for i in below if len(rows[i]) <= length], default=0)
    lacks_corner = len(rows[main]) < length and extent(rows[main]) == width - 1
    return _Outline(
        heads=heads, main=main, below=below, length=length, width=width, lacks_corner=lacks_corner
    )


def _without_header(page: _Page, outline: _Outline) -> Layout:
    start = outline.main
    # The first rows of data may have too many gaps to count as full.
    while start and page.has_number[start - 1] and len(page.rows[start - 1]) == outline.length:
        start -= 1
    if start and page.filled[start - 1]:
        _warn_of_title(page.rows[start - 1])
    return Layout(
        names=numbered("x", max(outline.width, extent(page.rows[start]))),
        named=False,
        start=start,
        notation=page.notation,
        numeric=page.numeric,
        notes=[*_notes_on_titles(page, start), NO_HEADER],
    )


def _with_header(page: _Page, outline: _Outline, transposed: bool) -> Layout:
    main = outline.main
    heads = outline.heads if outline.lacks_corner else _whole_header(page, outline)
    above = heads[0] - 1
    if above >= 0 and page.filled[above] >= page.typical and page.numbers[above]:
        _warn_of_title(page.rows[above])

    names = _names(page.rows[main], outline)
    width = max(outline.width, extent(names))
    lines = {i: _padded(names if i == main else page.rows[i], width) for i in heads}
    layout = Layout(
        names=lines[main],
        named=True,
        start=heads[-1] + 1,
        notation=page.notation,
        numeric=page.numeric,
        notes=_notes_on_titles(page, heads[0]),
    )
    others = [i for i in heads if i != main]
    if others and not outline.lacks_corner:
        if transposed:  # there they are the samples' classes
            more = [spread(lines[i]) if i < main else lines[i] for i in others]
            return replace(layout, more_header=more)
        names, uses_all = joined_names(list(lines.values()), heads.index(main), page.numeric)
        note = Message("sources.header_rows", "a header of {count} rows", count=len(heads))
        layout = replace(layout, names=names, notes=[*layout.notes, note])
        if uses_all:
            return layout
    for i in others:
        if i > main and page.filled[i] > 1:
            template = "The row under the header ({cells}…) has no numbers; it was skipped."
            warn(Message("sources.row_under_header", template, cells=", ".join(page.rows[i][:4])))
    return layout


def _whole_header(page: _Page, outline: _Outline) -> list[int]:
    """With the rows that merged cells leave too empty, or too numeric, to pass for a header."""
    heads = list(outline.heads)
    if _is_upper_header(page, heads[0] - 1, outline.main):
        heads.insert(0, heads[0] - 1)
    if _is_lower_header(page, heads[-1] + 1, outline.main):
        heads.append(heads[-1] + 1)
    if len(heads) > 1 and _is_index_name(page, heads[-1] + 1):
        heads.append(heads[-1] + 1)
    return heads


def _is_upper_header(page: _Page, at: int, main: int) -> bool:
    """A row of merged cells, over a header that does not tell the columns apart."""
    if at < 0 or page.filled[at] < 2:
        return False
    written = page.survey.words | page.survey.numbers
    stands_over_numbers = written[at, 1:][page.numeric[1:]].any()
    is_key_and_number = extent(page.rows[at]) <= 2 and page.has_number[at]
    repeats_names = len(set(page.rows[main])) < len(page.rows[main])
    lacks_names = repeats_names or not written[main].all()
    return bool(stands_over_numbers and lacks_names and not is_key_and_number)


def _is_lower_header(page: _Page, at: int, main: int) -> bool:
    """A row with no name, such as years, under a header that repeats its names."""
    if at + 2 >= len(page.rows):
        return False
    written = (page.survey.words | page.survey.numbers)[at]
    is_nameless = not written[0] and written[1:].any()
    next_have_names = page.survey.words[at + 1 : at + 3, 0].all()
    pairs = zip(page.rows[main], page.numeric, strict=False)
    groups = [cell.strip() for cell, is_numeric in pairs if is_numeric]
    repeats_names = len(set(groups)) < len(groups) - 1
    return bool(is_nameless and next_have_names and repeats_names)


def _is_index_name(page: _Page, at: int) -> bool:
    """Under a header of several rows, pandas gives the index's name a row of its own."""
    return at < len(page.rows) and extent(page.rows[at]) == 1 and bool(page.survey.words[at, 0])


def _names(row: Row, outline: _Outline) -> list[str]:
    names = [cell.strip() for cell in row]
    if outline.lacks_corner:
        names.insert(0, "")
    if names[0] == "#" and len(names) > outline.length:  # numpy.savetxt's header is a comment
        del names[0]
    names[0] = names[0].removeprefix("# ")
    return names


def _padded(row: Row, width: int) -> Row:
    return ([cell.strip() for cell in row] + [""] * width)[:width]


def _notes_on_titles(page: _Page, start: int) -> list[str]:
    if not page.filled[:start].any():
        return []
    template = "{count:,} line{count:plural} above the table skipped"
    return [Message("sources.title_lines", template, count=start)]


def _warn_of_title(row: Row) -> None:
    template = (
        "The line {line!r} was skipped as a title. If it belongs to the table, check data.skip, "
        "data.header, data.separator and data.decimal."
    )
    warn(Message("sources.title_skipped", template, line=", ".join(row)[:60]))
