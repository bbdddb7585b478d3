"""A table of named columns, as each tabular format presents it before it is read in full."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from pcalab.api import Array, UserError, listing, numbered, require, warn

from .grid import Converter, Row, Survey
from .layout import Layout

# reader(numeric, text, step) yields a matrix of the numeric columns and a list of Arrow arrays
# for the text ones, about `step` rows at a time.
Piece = tuple[Array, list[Any]]
Reader = Callable[[Sequence[int], Sequence[int], int], Iterator[Piece]]
SAMPLE_CELLS = 200_000


@dataclass(frozen=True)
class Table:
    header: Sequence[str]  # as written: a name may be empty or repeated
    survey: Survey  # of the first rows
    rows: int  # exact or estimated
    whole: Reader
    split: Callable[[], list[Reader]] | None = None  # parts that can be read alone
    named: bool = True
    decimal: str = "."
    dtype: Any = np.float64
    index: Sequence[int] = ()  # columns that the file itself marks as naming the rows
    notes: Sequence[str] = field(default_factory=list)

    @cached_property
    def names(self) -> list[str]:
        return distinct(self.header)


def distinct(header: Sequence[str]) -> list[str]:
    """Names for all columns: `x3` for a third one with none, `a.1` for a second `a`."""
    names = [name or f"x{i}" for i, name in enumerate(header, 1)]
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
    width, convert = len(layout.names), Converter(distinct(layout.names), layout.decimal, unit)
    chunk = max(5, SAMPLE_CELLS // width)

    def whole(numeric: Sequence[int], text: Sequence[int], step: int) -> Iterator[Any]:
        for start in range(0, len(rows), chunk):
            yield convert(rows[start : start + chunk], lines[start : start + chunk], numeric, text)

    survey = Survey.of(rows[:chunk], width, layout.decimal)
    return Table(
        layout.names,
        survey,
        len(rows),
        whole,
        None,
        layout.named,
        layout.decimal,
        notes=layout.notes,
    )


def text_columns(table: Table, columns: Sequence[int]) -> list[Any]:
    chunks = [text for _, text in table.whole([], columns, 10_000)]
    return [pa.chunked_array(pieces) for pieces in zip(*chunks, strict=True)]


def transposed(table: Table, names_at: int | None, dropped: Sequence[int]) -> Table:
    """Columns become rows, with their names as ids. One column may name the new columns."""
    width, names = len(table.header), table.names
    require(120 * table.rows * width, "Transposing this table", "Save it as npy")
    columns = text_columns(table, range(width))
    numeric = table.survey.numeric
    samples = [i for i in range(width) if numeric[i] and i != names_at and i not in dropped]
    wordy: Any = table.survey.words.any(axis=0)
    left = [names[i] for i in range(width) if wordy[i] and not numeric[i] and i != names_at]
    if not samples:
        raise UserError("No column holds numbers, so data.transpose finds no samples.")
    header = numbered("x", len(columns[0]))
    if names_at is not None:
        header = [(name or "").strip() for name in columns[names_at].to_pylist()]
    if len(set(header)) < len(header):
        warn("Some feature names are repeated or empty; the repeats are called NAME.1, NAME.2, …")
    rows = [[cell or "" for cell in columns[i].to_pylist()] for i in samples]
    if table.named:
        header = ["sample" if "sample" not in header else "sample_id", *header]
        rows = [[names[i], *row] for i, row in zip(samples, rows, strict=True)]
    notes = [*table.notes, "transposed: the file's columns are the samples"]
    if left:
        notes.append(f"left out, as text: {listing(left)}")
    layout = Layout(header, True, 0, table.decimal, np.ones(len(header), bool), notes)
    return grid_table(rows, [names[i] for i in samples], layout, "Sample")
