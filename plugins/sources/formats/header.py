"""Tell a table's header from its titles and from its data."""

from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from pcalab.api import Array, Message, warn

from .grid import Row, Survey

MOST_TITLE_ROWS = 100


def header_rows(wordy: Array, data: Array) -> list[int]:
    """The run of rows with words over the numeric columns that leads into the data."""
    three_in_a_row = np.flatnonzero(data[:-2] & data[1:-1] & data[2:])
    data_start = three_in_a_row[0] if len(three_in_a_row) else len(data) - 1
    found = np.flatnonzero(wordy[: min(data_start, MOST_TITLE_ROWS)])
    breaks = np.flatnonzero(np.diff(found) > 1) + 1
    blocks = [block.tolist() for block in np.split(found, breaks)]
    for block, following in zip(blocks, blocks[1:], strict=False):
        if data[block[-1] + 1 : following[0]].all():  # so the later words are strays in the data
            return block
    return blocks[-1]


def is_header(survey: Survey, top: int, below: list[int], numeric: Array) -> bool:
    """Words over numbers make a header. So can numbers: wavelengths, years, 0 1 2."""
    first = survey.values[top, numeric]
    rest = survey.values[below][:, numeric]
    known = ~np.isnan(first)
    if not known.any() or not len(rest):
        return bool(survey.words[top].any())
    first = first[known]
    rest = rest[:, known]

    words = survey.words[top, numeric].sum()
    if words >= len(first):
        return True
    has_empty_corner = not (survey.words[top, 0] or survey.numbers[top, 0])
    if has_empty_corner and survey.words[below, 0].all():  # it stands over the rows' names
        return True
    if len(numeric) == 2 and len(first) == 2 and _starts_axis(first[0], rest[:, 0]):
        return False
    if _are_even(first) and len(first) > 4 and not any(map(_are_even, rest[:50])):
        return True  # Measurements do not go in exactly equal steps, as years and wavelengths do.
    is_axis = _is_axis(first, rest)
    is_unlike_data = words > 0 or _stands_apart(first, rest)
    if is_axis and is_unlike_data:
        return True
    if is_axis or is_unlike_data:
        text = (
            "The first row was taken for a header, though it holds numbers. If it is data, set "
            "data.header=false; if not, data.header=true silences this."
        )
        warn(Message("sources.numeric_header", text))
        return True
    is_in_order = len(first) > 2 and _is_sorted(first)
    if is_in_order and np.mean([_is_sorted(row) for row in rest[:50]]) < 0.5:
        text = (
            "The first row was read as data, though its numbers are in order as a header's would "
            "be. Say which it is with data.header=true or data.header=false."
        )
        warn(Message("sources.possible_header", text))
    return False


def _is_axis(first: Array, rest: Array) -> bool:
    """Whether the first row's numbers are in an order that the other rows lack."""
    if is_scale(first) and not any(map(is_scale, rest[:3])):
        return True
    # Whole numbers in order, over columns that hold next to none, are times, doses or positions.
    counts_along = len(first) > 1 and _is_sorted(first) and not np.any(first % 1)
    return bool(counts_along and len(rest) > 4 and np.mean(rest % 1 > 0) > 0.8)


def _starts_axis(first: float, rest: Array) -> bool:
    """Whether a number is one step before a column that runs in order, as a spectrum's does."""
    return len(rest) > 3 and _is_sorted(rest) and 0.5 < (rest[0] - first) / (rest[1] - rest[0]) < 2


def _stands_apart(first: Array, rest: Array) -> bool:
    """Whether each number of the first row is far outside its column's range."""
    low = np.fmin.reduce(rest)
    high = np.fmax.reduce(rest)
    distance = np.maximum(low - first, first - high)
    return bool(len(rest) > 4 and np.all(distance > 3 * (high - low)))


def spread(row: Row) -> Row:
    """A row of merged cells, with each name repeated over the empty cells to its right."""
    rest: Iterable[str] = accumulate(row[1:], lambda last, cell: cell or last)
    return [row[0], *rest]


def joined_names(rows: list[Row], main: int, numeric: Array) -> tuple[Row, bool]:
    """One name for each column, and whether it is made of all the header's rows.

    It is, if the main row alone does not tell the columns of numbers apart.
    """
    own = [name for name, number in zip(rows[main][1:], numeric[1:], strict=False) if number]
    named = [name for name in own if name]
    ends_with_index_name = not any(rows[-1][1:])
    is_lowest = main == len(rows) - 1 or (ends_with_index_name and main == len(rows) - 2)
    names_differ = len(set(named)) == len(named)
    if names_differ and (is_lowest or len(named) == len(own)):
        index_names = [row for row in rows[main:] if not any(row[1:])]
        fillers = [rows[main], *reversed(rows[:main]), *index_names]
        return [next(filter(None, column), "") for column in zip(*fillers, strict=True)], False
    last = max(i for i, row in enumerate(rows) if any(row[1:]))
    upper = [spread(row) for row in rows[:last]]
    columns = zip(*upper, *rows[last:], strict=True)
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in columns]
    return [rows[-1][0] or names[0], *names[1:]], True


def is_scale(values: Array) -> bool:
    """Whether numbers run as an axis does: years, even steps, or many in order."""
    if len(values) < 2 or not _is_sorted(values):
        return False
    are_years = np.all((values >= 1800) & (values <= 2100) & (values % 1 == 0))
    return bool(are_years or _are_even(values) or len(values) > 7)


def _are_even(values: Array) -> bool:
    steps = np.diff(values)
    return bool(len(steps) > 1 and steps[0] and np.allclose(steps, steps[0], atol=0))


def _is_sorted(values: Array) -> bool:
    steps = np.diff(values)
    return bool(np.all(steps > 0) or np.all(steps < 0))
