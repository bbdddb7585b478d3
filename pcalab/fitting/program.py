"""A model as a list of plain operations on arrays, which can run where pcalab is not installed."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..data.blocks import Array
from .model import Model


@dataclass
class Program:
    """Operation i gives the value named i, from `rows`, constants and earlier values."""

    operations: list[tuple[str, list[str]]] = field(default_factory=list)
    constants: dict[str, Array] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)  # for each operation, the step that it is from


@dataclass(frozen=True)
class Symbol:
    """Stands for rows in a preprocessor's `express`, and notes what is done to them.

    It takes + − × / @ > and abs(), with symbols, arrays and numbers.
    """

    program: Program
    name: str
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
        return self._do("Greater", self, other)

    def __abs__(self) -> "Symbol":
        return self._do("Abs", self)

    def sqrt(self) -> "Symbol":
        return self._do("Sqrt", self)

    def log1p(self) -> "Symbol":
        return self._do("Log1p", self)

    def exp(self) -> "Symbol":
        return self._do("Exp", self)

    def nonnegative(self, basis: Array) -> "Symbol":
        """For each row, the weights from 0 up with which `basis @ weights` comes nearest to it."""
        return self._do("NNLS", self, basis)

    def isnan(self) -> "Symbol":
        return self._do("IsNaN", self)

    def where(self, if_true: Any, if_false: Any) -> "Symbol":
        return self._do("Where", self, if_true, if_false)

    def sum(self) -> "Symbol":
        """Of each row, as a column."""
        return self._do("RowSum", self)

    def columns(self, which: Array) -> "Symbol":
        return self._do("Columns", self, which)

    def solve(self, right: "Symbol") -> "Symbol":
        """Each row holds a square matrix, flat; solve it for that row of `right`."""
        return self._do("Solve", self, right)

    def _do(self, operation: str, *operands: Any) -> "Symbol":
        program, names = self.program, []
        for operand in operands:
            if not isinstance(operand, Symbol):
                value = np.asarray(operand, np.int64 if operation == "Columns" else np.float64)
                operand = Symbol(program, f"constant{len(program.constants)}")
                program.constants[operand.name] = value
            names.append(operand.name)
        program.operations.append((operation, names))
        return Symbol(program, str(len(program.operations) - 1))


def program_of(model: Model) -> Program:
    """With the outputs `scores`, and `predicted.ARM` for each arm."""
    model.checked(np.ones((1, len(model.mean))))  # refuses a model that scores no rows
    program = Program()
    x = Symbol(program, "rows")
    for step in model.steps:
        x = _expressed(step, x, len(model.mean))
    centred = x - model.mean
    if model.method:
        scores = _expressed(model.method, x, len(model.mean)) @ model.method.turn
    elif model.whiten == "zca":  # as two products, since one would be d × d
        scores = centred @ model.components.T @ model.whitened(np.eye(model.k))
    else:
        scores = centred @ model.whitened(model.components.T)
    program.outputs["scores"] = scores.name
    for arm, predictor in (model.predictors or {}).items():
        predicted = centred @ predictor.weights[:, np.newaxis] + predictor.intercept
        program.outputs[f"predicted.{arm}"] = predicted.name
    return program


def _expressed(part: Any, x: Symbol, width: int) -> Symbol:
    name, program = part.plugin.name, x.program
    if not hasattr(part.plugin, "express"):
        raise UserError(f"The step {name} cannot run without pcalab: its plugin has no `express`.")
    program.steps += [""] * (len(program.operations) - len(program.steps))
    x = part.plugin.express(x, part.state, width)
    program.steps += [name] * (len(program.operations) - len(program.steps))
    return x
