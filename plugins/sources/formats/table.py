"""A table of named columns, as each tabular format presents it before it is read in full."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from pcalab.api import Array, Notation, UserError

from .grid import Converter, Row, Survey
from .layout import Layout

# reader(numeric, text, step) yields a matrix of the numeric columns and a list of Arrow arrays
# for the text ones, about `step` rows at a time.
Piece = tuple[Array, list[Any]]
PieceReader = Callable[[Sequence[int], Sequence[int], int], Iterator[Piece]]
SAMPLE_CELLS = 200_000


@dataclass(frozen=True)
class Table:
    header: Sequence[str]  # as written: a name may be empty or repeated
    survey: Survey  # of the first rows
    rows: int  # exact or estimated
    whole: PieceReader
    split: Callable[[], list[PieceReader]] | None = None  # parts that can be read alone
    named: bool = True
    notation: Notation = Notation()
    dtype: Any = np.float64
    index: Sequence[int] = ()  # columns that the file itself marks as naming the rows
    notes: Sequence[str] = ()
    # Columns of numbers that are features only if the user names them, each with the reason
    optional: Mapping[int, str] = field(default_factory=dict)
    vectors: Mapping[str, Sequence[int]] = field(default_factory=dict)  # each is one quantity
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)  # of codes
    more_header: Sequence[Row] = ()  # its other rows, if the header has several
    units: Mapping[int, str] = field(default_factory=dict)  # as `Conventions.units` names them
    typed: Collection[int] = ()  # columns stored as numbers. As text, they have a decimal point.
    samples_in_columns: bool = False  # what the format says, where data.transpose is not set
    is_spaced: bool = False  # spaces separate the cells, so a name may be split over several
    decisions: Sequence[str] = ()  # what the format did unasked, as `Conventions.decisions`
    variable_labels: Mapping[str, str] = field(default_factory=dict)  # by the column's name

    @cached_property
    def names(self) -> list[str]:
        return distinct(self.header)


def distinct(header: Sequence[str]) -> list[str]:
    """Names for all columns: `x3` for a third one with none, `a.1` for a second `a`."""
    names = list(header)
    written = set(header)
    for i, name in enumerate(header):
        if not name:
            names[i] = f"x{i + 1}"
            while names[i] in written:  # that name belongs to the column that the file gives it
                names[i] += "_"
    if len(taken := set(names)) == len(names):
        return names
    seen: Counter[str] = Counter()
    for i, name in enumerate(names):
        while seen[name] and f"{name}.{seen[name]}" in taken:
            seen[name] += 1
        if seen[name]:
            names[i] = f"{name}.{seen[name]}"
            taken.add(names[i])
        seen[name] += 1
    return names


def grid_table(
    rows: Sequence[Row], lines: Sequence[Any], layout: Layout, unit: str = "Row"
) -> Table:
    """A table whose data rows are all at hand."""
    if not len(rows):
        raise UserError("It has a header, but no rows of data.")
    width, convert = len(layout.names), Converter(distinct(layout.names), layout.notation, unit)
    chunk = max(5, SAMPLE_CELLS // width)

    def whole(numeric: Sequence[int], text: Sequence[int], step: int) -> Iterator[Any]:
        for start in range(0, len(rows), chunk):
            yield convert(rows[start : start + chunk], lines[start : start + chunk], numeric, text)

    survey = Survey.of(rows[:chunk], width, layout.notation)
    return Table(
        layout.names,
        survey,
        len(rows),
        whole,
        None,
        layout.named,
        layout.notation,
        notes=layout.notes,
        more_header=layout.more_header,
    )


def text_columns(table: Table, columns: Sequence[int]) -> list[Any]:
    chunks = [text for _, text in table.whole([], columns, 10_000)]
    return [pa.chunked_array(pieces) for pieces in zip(*chunks, strict=True)]
