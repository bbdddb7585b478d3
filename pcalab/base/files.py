"""Write files whole or not at all, and CSVs in which text stays text."""

import csv
import io
import itertools
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_ROW = re.compile(r'(?:"[^"]*"|[^"\n]++)*+\n')
_CELL = re.compile(r'((?:"[^"]*"|[^",\n]++)*+)[,\n]')


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is complete."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with partial.open("wb") as file:
            yield file
        os.replace(partial, path)  # noqa: PTH105
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as file:
        file.write(text.encode(errors="replace"))


def as_cell(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_line(cells: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(as_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue().removesuffix("\r\n") + "\n"


def write_csv(path: Path, names: Sequence[str], blocks: Iterable[Sequence[Any]]) -> None:
    """Write blocks of columns, with numbers in full precision and NaN as an empty cell."""
    import pyarrow as pa
    import pyarrow.csv

    def column(values: Any) -> Any:
        if isinstance(values, np.ndarray) and values.dtype.kind in "fiub":
            return pa.array(values, from_pandas=True)
        if any(isinstance(cell, str) for cell in values):
            return pa.array([None if cell is None else as_cell(str(cell)) for cell in values])
        return pa.array(list(values), from_pandas=True)

    options = pyarrow.csv.WriteOptions(include_header=False)
    with atomic(path) as file:
        file.write(csv_line(names).encode())
        for block in blocks:
            table = pa.table([column(values) for values in block], names=list(names))
            pyarrow.csv.write_csv(table, file, options)


def write_table(path: Path, table: Mapping[str, Any]) -> None:
    write_csv(path, list(table), [list(table.values())])


def read_csv(file: IO[bytes]) -> Any:
    """What `write_csv` wrote, as a DataFrame. A column in quotes is text, even if it is `007`."""
    import pyarrow as pa
    import pyarrow.csv

    def as_written(text: str) -> str:
        return text[1:] if text[:1] == "'" and as_cell(text[1:]) == text else text

    lines = _ROW.finditer(file.read(2**24).decode(errors="replace"))
    header, *first = (line[0] for line in itertools.islice(lines, 2))
    cells = zip(next(csv.reader([header])), _CELL.findall("".join(first)), strict=False)
    text = {name: pa.string() for name, cell in cells if cell.startswith('"')}
    file.seek(0)
    table = pyarrow.csv.read_csv(
        file,
        pyarrow.csv.ReadOptions(block_size=2**24),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=text),
    ).to_pandas()
    for name in text:
        table[name] = table[name].map(as_written)
    return table.rename(columns=as_written)
