"""CSV, TSV and space-separated text, gzipped or not: find its form from the first lines."""

import gzip
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO

from pcalab.api import UserError, require

from ..helpers.options import Reading
from .cells import find_decimal
from .chunks import Chunks, is_zipped, open_text, read_line, split_rows
from .grid import flat
from .layout import find_layout
from .table import Table, grid_table

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
SAMPLE_CHARACTERS = 150_000


def read(path: Path, options: Reading) -> Table:
    skipped = options.skip or 0
    with open_text(path, options.encoding) as file:
        for _ in islice(file, skipped):
            pass
        lines, complete = _first_lines(file)
        plain = not (options.encoding or is_zipped(path) or "\r" in _endings(file))
    by_name = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}
    separator = by_name.get(options.separator or "", options.separator)
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\W*', lines[0].rstrip("\n"), re.I)):
        separator, skipped = separator or declared[1], skipped + 1
        del lines[0]
    separator = separator or _find_separator(lines)
    if len(separator) != 1 or separator in '"\n\r':
        raise UserError("data.separator must be one character, or tab, space, comma or semicolon.")

    rows, numbers = split_rows("".join(lines), separator, skipped + 1, complete)
    if not complete:
        del rows[-1], numbers[-1]  # the sample may end inside a quoted cell
    width = min(max(map(len, rows), default=0), 5000)
    decimal = options.decimal or find_decimal(flat(rows, width), separator)
    layout = find_layout(rows, decimal, options.header, options.skip is not None)
    if separator != "," or decimal != ".":
        form = f"separator: {SEPARATORS.get(separator, separator)}"
        if decimal == ",":
            form += "; decimal commas"
        layout = replace(layout, notes=[form, *layout.notes])
    start = layout.start
    table = grid_table(*layout.data_rows(rows[start:], numbers[start:], complete), layout)
    chunks = Chunks(path, options.encoding, plain, separator, layout, numbers[start])
    table = replace(table, split=None if is_zipped(path) else chunks.split)
    if complete:
        return table
    row_length = sum(map(len, lines[numbers[start] - skipped - 1 : -1])) / table.rows
    estimate = int(_expanded_size(path) / row_length) + 1
    return replace(table, rows=max(estimate, table.rows + 1), whole=chunks.whole)


def _endings(file: IO[str]) -> tuple[str, ...]:
    seen = getattr(file, "newlines", None) or ()
    return (seen,) if isinstance(seen, str) else seen


def _expanded_size(path: Path) -> float:
    size = path.stat().st_size
    if not is_zipped(path):
        return size
    with path.open("rb") as packed:
        start = len(gzip.GzipFile(fileobj=packed).read(2**24))
        expanded = size * start / packed.tell()
    require(expanded, "Unpacking it", "Unpack it, so that it streams")
    return expanded


def _first_lines(file: IO[str]) -> tuple[list[str], bool]:
    """A sample with several of the longest lines, and whether it is the whole file."""
    lines: list[str] = []
    size = longest = 0
    while size < max(SAMPLE_CHARACTERS, 5 * longest) and (line := read_line(file)):
        if "\0" in line:
            raise UnicodeError("it holds NUL characters")
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size, longest = size + len(line), max(longest, len(line))
    # A short rest may be footnotes, which must not be taken for the end of the sample's data.
    rest = file.read(SAMPLE_CHARACTERS)
    complete = len(rest) < SAMPLE_CHARACTERS
    if complete:
        lines += re.findall(r".*\n|.+", rest)
    return lines, complete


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
