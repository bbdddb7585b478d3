"""Weka's ARFF files. The library reads one spelling of them, so each line is brought to it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pcalab.api import UserError, require

from ..options import FileOptions
from .chunks import open_text
from .declared import CLASSES, DATE, STREAM, TEXT, Column, table_of
from .extra import library, parsing
from .table import Table

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_SEPARATOR = re.compile(rf"({_QUOTED})|\s*,\s*|\s+")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.I)
_WEIGHT = re.compile(r"(.*[^\s,])[\s,]*\{\s*([\d.eE+-]+)\s*\}")


def read(path: Path, options: FileOptions) -> Table:
    arff = library("arff")
    lines = _Lines()
    with parsing(), open_text(path, options.encoding or "utf-8-sig") as file:
        content = arff.load(lines.respelled(file), return_type=arff.DENSE_GEN)
        names = [name for name, _ in content["attributes"]]
        rows = []
        for row in content["data"]:
            rows.append(row)
            if len(rows) % 1000 == 1:
                require(64 * len(rows) * len(names), "Loading it", STREAM)
    if not rows:
        raise UserError("It has attributes, but no rows of data.")
    is_training = not options.training.keeps_blank_rows
    if len(lines.weights) > 1 and options.guess and is_training:
        raise UserError(
            f"Its rows have instance weights, from {min(lines.weights):g} to "
            f"{max(lines.weights):g}. To count each row once, "
            "add data.guess=false. To use them, make them an attribute, and set data.weights."
        )
    columns = zip(names, zip(*rows, strict=True), lines.declared, strict=True)
    return table_of([Column(*column) for column in columns], options)


class _Lines:
    """It keeps what the library has no place for."""

    def __init__(self) -> None:
        self.declared: list[str] = []  # of each attribute
        self.weights: set[float] = set()

    def respelled(self, file: Iterable[str]) -> Iterator[str]:
        in_data = False
        for line in file:
            line = (_COMMENT.sub(r"\1", line) if "%" in line else line).strip()
            if not line:
                yield line
            elif in_data:
                yield self._row(line)
            elif found := _ATTRIBUTE.fullmatch(line):
                yield f"@attribute {found[1]} {self._kind(found[1], found[2])}"
            else:
                in_data = line.lower().startswith("@data")
                yield "@relation unused" if line.lower().startswith("@relation") else line

    def _kind(self, name: str, kind: str) -> str:
        word = kind.split()[0].lower()
        if word == "relational":
            raise UserError(
                f"The attribute {name} is relational: each cell is a table, which is not read. "
                "Flatten it with Weka's filter MultiInstanceToPropositional."
            )
        if _WEIGHT.fullmatch(kind):
            raise UserError(f"The attribute {name} has a weight, which is not read. Remove it.")
        if kind.startswith("{"):
            self.declared.append(CLASSES)
            return "{" + _with_commas(kind.strip("{} \t")) + "}"
        self.declared.append({"date": DATE, "string": TEXT}.get(word, ""))
        # To Weka, an integer attribute is any number, and may have decimals.
        return {"date": "string", "integer": "numeric"}.get(word, word)

    def _row(self, line: str) -> str:
        weighted = _WEIGHT.fullmatch(line) if line.endswith("}") else None
        self.weights.add(float(weighted[2]) if weighted else 1.0)
        line = weighted[1] if weighted else line
        is_sparse = line.startswith("{")
        return line if is_sparse else _with_commas(line)


def _with_commas(values: str) -> str:
    """Tabs and spaces separate values too."""
    if " " not in values and "\t" not in values:
        return values
    return _SEPARATOR.sub(lambda found: found[1] or ",", values)
