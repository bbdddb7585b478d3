"""CSV, TSV and space-separated text, gzipped or not.

Python's csv module defines what a chunk of the file means. Arrow reads regular chunks several
times faster, and any chunk that it rejects goes back to the csv module.
"""

import csv
import gzip
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pcalab.api import Array, UserError, budget, require, warn

from ..options import Reading
from .cells import find_decimal
from .grid import Converter, Row, flat
from .layout import Layout, find_layout
from .table import Reader, Table, distinct, grid_table

SEPARATORS = ",;\t| "
SAMPLE_CHARACTERS = 500_000
LONGEST_LINE = 50_000_000
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read(path: Path, options: Reading) -> Table:
    with _open(path, options.encoding) as file:
        for _ in islice(file, options.skip or 0):
            pass
        lines, complete = _first_lines(file)
    skipped = options.skip or 0
    separator = _SEPARATOR_NAMES.get(options.separator or "", options.separator)
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\W*', lines[0].rstrip("\n"), re.I)):
        separator, skipped = separator or declared[1], skipped + 1
        del lines[0]
    separator = separator or _find_separator(lines)
    if len(separator) != 1 or separator in '"\n\r':
        raise UserError("data.separator must be one character, or tab, space, comma or semicolon.")

    rows, numbers = _split("".join(lines), separator, skipped + 1, strict=complete)
    if not complete:
        del rows[-1], numbers[-1]  # the sample may end inside a quoted cell
    decimal = options.decimal or find_decimal(flat(rows, max(map(len, rows), default=0)), separator)
    layout = find_layout(rows, decimal, options.header, options.skip is not None)
    form = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}.get(separator, separator)
    notes = [f"separated by {form}" + ", with decimal commas" * (decimal == ",")]
    layout = replace(layout, notes=notes * (separator != "," or decimal != ".") + layout.notes)
    start = layout.start
    table = grid_table(*layout.data_rows(rows[start:], numbers[start:], complete), layout)
    source = _Text(path, options.encoding, separator, layout, numbers[start])
    table = replace(table, split=None if _zipped(path) else source.split)
    if complete:
        return table
    row_length = sum(map(len, lines[numbers[start] - skipped - 1 :])) / table.rows
    estimate = int(_expanded_size(path) / row_length) + 1
    return replace(table, rows=max(estimate, table.rows + 1), whole=source.whole)


class _Chunk(NamedTuple):
    text: str
    line: int
    last: bool


@dataclass(frozen=True)
class _Text:
    path: Path
    encoding: str | None
    separator: str
    layout: Layout
    first_line: int

    def whole(self, numeric: Sequence[int], text: Sequence[int], step: int) -> Iterator[Any]:
        seen = 0
        for _, chunk in self._chunks():
            if _zipped(self.path):
                require(
                    seen := seen + len(chunk.text), "Unpacking it", "Unpack it, so that it streams"
                )
            yield self._convert(chunk, numeric, text)

    def split(self) -> list[Reader]:
        return [
            partial(self._part, position, len(chunk.text), chunk._replace(text=""))
            for position, chunk in self._chunks()
        ]

    def _part(
        self, position: int, length: int, chunk: _Chunk, numeric: Any, text: Any, step: int
    ) -> Iterator[Any]:
        with _open(self.path, self.encoding) as file:
            file.seek(position)
            # Only the first pass asks for text, and only it should warn.
            yield self._convert(
                chunk._replace(text=file.read(length)), numeric, text, bool(numeric)
            )

    def _chunks(self) -> Iterator[tuple[int, _Chunk]]:
        size = int(np.clip(budget() // 100, 20_000, 2**21 if self._wide else 2**23))
        line = self.first_line
        with _open(self.path, self.encoding) as file:
            for _ in range(line - 1):
                file.readline()
            position, text = file.tell(), _whole_lines(file, size)
            while text:
                after, more = file.tell(), _whole_lines(file, size)
                if len(more) < size:  # the end, so that all footnotes are in one chunk
                    text, more = text + more, ""
                yield position, _Chunk(text, line, not more)
                position, text, line = after, more, line + text.count("\n")

    @property
    def _wide(self) -> bool:
        return len(self.layout.names) > 2000  # Arrow's cost per column outweighs its speed

    def _convert(
        self, chunk: _Chunk, numeric: Sequence[int], text: Sequence[int], quiet: bool = False
    ) -> tuple[Array, list[Any]]:
        content, line, pieces = chunk.text.removeprefix("\ufeff"), chunk.line, []
        if not self._wide:
            # The last lines may be footnotes, which only the slow way can tell.
            cut = content.rfind("\n", 0, max(len(content) - 20_000, 0)) + 1 if chunk.last else None
            head = content[:cut]
            if head.count('"') % 2 == 0 and (regular := self._regular(head, numeric, text)):
                pieces, content, line = [regular], content[len(head) :], line + head.count("\n")
        if content or not pieces:
            rows, lines = _split(content, self.separator, line)
            convert = Converter(distinct(self.layout.names), self.layout.decimal)
            pieces += [
                convert(*self.layout.data_rows(rows, lines, chunk.last, quiet), numeric, text)
            ]
        if len(pieces) == 1:
            return pieces[0]
        (a, a_text), (b, b_text) = pieces
        return np.concatenate([a, b]), list(map(pa.concat_arrays, zip(a_text, b_text, strict=True)))

    def _regular(self, content: str, numeric: Sequence[int], text: Sequence[int]) -> Any:
        """The chunk as Arrow reads it, or None if it holds anything irregular."""
        names = [str(i) for i in range(len(self.layout.names))]
        witnesses = list(numeric) or [
            i for i in np.flatnonzero(self.layout.numeric).tolist() if i not in text
        ]
        types = {names[i]: pa.float64() for i in witnesses}
        types |= {names[i]: pa.large_string() for i in text}
        if not witnesses or f'{self.separator} "' in content and self.separator != " ":
            return None
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(content.encode()),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values='"' in content
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=["", "NA", "N/A", "?", "null", "NULL"],
                    decimal_point=self.layout.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None
        values = np.stack([table[names[i]].to_numpy() for i in witnesses]).T
        if np.isnan(values).all(axis=1).any():  # a row of empty cells, or a comment
            return None
        return values[:, : len(numeric)], [table[names[i]].combine_chunks() for i in text]


def _zipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _open(path: Path, encoding: str | None) -> IO[str]:
    opener: Any = gzip.open if _zipped(path) else open
    return opener(path, "rt", encoding=encoding or "utf-8")


def _expanded_size(path: Path) -> float:
    size = path.stat().st_size
    if not _zipped(path):
        return size
    with path.open("rb") as packed:
        start = len(gzip.GzipFile(fileobj=packed).read(2**24))
        expanded = size * start / packed.tell()
    require(expanded, "Unpacking it", "Unpack it, so that it streams")
    return expanded


def _line(file: IO[str]) -> str:
    line = file.readline(LONGEST_LINE)
    if len(line) == LONGEST_LINE:
        raise UserError(f"A line is longer than the limit of {LONGEST_LINE:,} characters.")
    return line


def _first_lines(file: IO[str]) -> tuple[list[str], bool]:
    """A sample with several of the longest lines, and whether it is the whole file."""
    lines: list[str] = []
    size = longest = 0
    while size < max(SAMPLE_CHARACTERS, 7 * longest):
        if not (line := _line(file)):
            break
        if "\0" in line:
            raise UnicodeError("it holds NUL characters")
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size, longest = size + len(line), max(longest, len(line))
    return lines, not file.read(1)


def _whole_lines(file: IO[str], size: int) -> str:
    text = file.read(size) + _line(file)
    if '"' in text and text.count('"') % 2:  # stop outside a quoted cell, if it ends soon
        for _ in range(1000):
            text += (line := _line(file))
            if line.count('"') % 2:
                break
    return text


def _split(
    text: str, separator: str, line: int, strict: bool = True
) -> tuple[list[Row], list[int]]:
    """The rows, and the line on which each starts."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows, lines = [], [line]
    try:
        for row in reader:
            rows.append(row)
            lines.append(line + reader.line_num)
    except csv.Error as error:
        raise UserError(
            f"Row {lines[-1]} cannot be read ({error}). Is a quote left open?"
        ) from None
    if strict and rows and lines[-1] - lines[-2] > 1 and text.count('"') % 2:
        warn(f"Row {lines[-2]} opens a quote that is never closed, and so runs to the end.")
    return rows, lines[:-1]


def _find_separator(lines: Sequence[str]) -> str:
    filled = [line for line in lines[:200] if line.strip() and line[0] != "#"]
    middle = filled[len(filled) // 3 :][:20]  # away from titles
    common = [
        mark for mark in SEPARATORS if 2 * sum(mark in x.strip(" \n") for x in middle) > len(middle)
    ]
    if len(common) < 2:
        return (common or [","])[0]
    import clevercsv

    sample = "".join(line[:1000].rstrip("\n") + "\n" for line in filled[:1] + middle)
    dialect = clevercsv.Sniffer().sniff(sample, common)
    if dialect is None or not dialect.delimiter:
        raise UserError(f"Its separator could be any of {common}. Name it with data.separator.")
    return dialect.delimiter
