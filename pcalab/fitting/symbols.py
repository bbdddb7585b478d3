"""Symbols stand for rows, and note what is done to them. So a model becomes plain operations."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ..base.errors import UserError
from ..data.blocks import Array


class CannotExport(UserError):
    def __init__(self, part: str):
        super().__init__(f"The {part} cannot run without pcalab: its plugin has no `express`.")


@dataclass
class Program:
    """Operation i gives the value named i, from `rows`, constants and earlier values."""

    operations: list[tuple[str, list[str]]] = field(default_factory=list)
    constants: dict[str, Array] = field(default_factory=dict)
    owners: list[str] = field(default_factory=list)  # of each operation: the part that it is from
    owner: str = ""  # the part that is being expressed


@dataclass(frozen=True)
class Symbol:
    """A table with a row for each row. It takes + − × / @ > and abs(), with itself on the left."""

    program: Program
    name: str
    kind: Literal["number", "flag", "text"] = "number"
    __array_ufunc__ = None  # an array on the left then leaves the operation to us

    def __add__(self, other: Any) -> "Symbol":
        return self._do("Add", self, other)

    def __sub__(self, other: Any) -> "Symbol":
        return self._do("Sub", self, other)

    def __mul__(self, other: Any) -> "Symbol":
        return self._do("Mul", self, other)

    def __truediv__(self, other: Any) -> "Symbol":
        return self._do("Div", self, other)

    def __matmul__(self, other: Any) -> "Symbol":
        return self._do("MatMul", self, other)

    def __gt__(self, other: Any) -> "Symbol":
        return self._do("Greater", self, other, kind="flag")

    def __abs__(self) -> "Symbol":
        return self._do("Abs", self)

    def equals(self, other: Any) -> "Symbol":
        return self._do("Equal", self, other, kind="flag")

    def isnan(self) -> "Symbol":
        return self._do("IsNaN", self, kind="flag")

    def where(self, if_true: Any, if_false: Any) -> "Symbol":
        return self._do("Where", self, if_true, if_false)

    def sqrt(self) -> "Symbol":
        return self._do("Sqrt", self)

    def log(self) -> "Symbol":
        return self._do("Log", self)

    def log1p(self) -> "Symbol":
        return self._do("Log1p", self)

    def exp(self) -> "Symbol":
        return self._do("Exp", self)

    def sum(self) -> "Symbol":
        """Of each row, as a column."""
        return self._do("RowSum", self)

    def max(self) -> "Symbol":
        """Of each row, as a column."""
        return self._do("RowMax", self)

    def columns(self, which: Any) -> "Symbol":
        return self._do("Columns", self, self._constant(np.asarray(which, np.int64)))

    def best(self, choices: Array) -> "Symbol":
        """A column with each row's choice: the one at its first largest value. They may be text."""
        kind = "text" if choices.dtype.kind == "U" else "number"
        return self._do("Best", self, self._constant(choices), kind=kind)

    def listed(self, names: Array, most: int) -> "Symbol":
        """A column of text: the names of each row's largest positive cells, with "; " between."""
        count = self._constant(np.array([most], np.int64))
        return self._do("Listed", self, self._constant(names), count, kind="text")

    def nearest(self, count: int, values: Array) -> "Symbol":
        """For each row, the sum of the rows of `values` at its `count` first smallest cells."""
        return self._do("Nearest", self, self._constant(np.array([count], np.int64)), values)

    def nonnegative(self, basis: Array) -> "Symbol":
        """For each row, the weights from 0 up with which `basis @ weights` comes nearest to it."""
        return self._do("NNLS", self, basis)

    def solve(self, right: "Symbol", size: int = 0) -> "Symbol":
        """Each row holds a square matrix, flat; solve it for that row of `right`.

        Given their `size`, positive definite matrices are solved in ONNX too.
        """
        return self._do("Solve", self, right, np.eye(size))

    def _constant(self, value: Array) -> "Symbol":
        name = f"constant{len(self.program.constants)}"
        self.program.constants[name] = value
        return Symbol(self.program, name)

    def _do(self, operation: str, *operands: Any, kind: Any = "number") -> "Symbol":
        program = self.program
        symbols = [
            x if isinstance(x, Symbol) else self._constant(np.asarray(x, float)) for x in operands
        ]
        program.operations.append((operation, [symbol.name for symbol in symbols]))
        program.owners.append(program.owner)
        return Symbol(program, str(len(program.operations) - 1), kind)
