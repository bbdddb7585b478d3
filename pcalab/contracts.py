"""What each kind of plugin must do, and the records that plugins return.

A plugin is a frozen dataclass with a class attribute `name`. Its fields are its options, and
each needs a default. A field called `seed` follows the run's seed unless the user sets it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from .blocks import Array, Block

if TYPE_CHECKING:
    from .context import Context
    from .dataset import Dataset
    from .figures import Figure
    from .matrix import Matrix
    from .rows import Rows

State: TypeAlias = Mapping[str, Array]
Table: TypeAlias = Mapping[str, Any]  # column name to values


class Source(Protocol):
    """Gives the data. Its options stand under `data.`."""

    def load(self) -> Dataset: ...


class Preprocessor(Protocol):
    """Changes each row alone, by a state learned from the training rows. It keeps the width.

    Optional: `invert(block, state)`; `sparse = True` if it takes CSR blocks as well as dense
    ones; `imputer = True` if it fills NaN cells, which makes it a value of `missing`.
    """

    def fit(self, rows: Rows, ddof: int) -> State: ...

    def apply(self, block: Block, state: State) -> Block: ...


@dataclass(frozen=True)
class Solution:
    """Eigenvalues of the covariance, and unit eigenvectors as the columns of a d × m array."""

    values: Array
    vectors: Array
    squared: bool = True  # the method multiplied the data by itself, and so keeps half the digits
    note: str = ""  # for the summary: why this method, or how many iterations
    # Set by `solve`:
    solver: str = ""
    seconds: float = 0.0
    cached: bool = False


class Solver(Protocol):
    """Finds at least the `rank` largest eigenvalues, in any order and with any signs.

    Optional: `exact = True` if asking for more never changes the leading ones, so that one solve
    can serve a whole sweep; `delegates = True` if it only calls `solve` on other solvers.
    """

    def solve(self, matrix: Matrix, rank: int) -> Solution: ...


@dataclass(frozen=True)
class Spectrum:
    """The leading eigenvalues that carry variance, largest first. `complete`: there are no more."""

    values: Array
    complete: bool
    matrix: Matrix


class Rule(Protocol):
    """Chooses k: 0 if it finds no structure, or None to be asked again with more eigenvalues."""

    def choose(self, spectrum: Spectrum) -> int | None: ...


@dataclass(frozen=True)
class Evaluation:
    """What an evaluator found."""

    metrics: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Any] = field(default_factory=dict)  # metrics stepped from 1
    tables: Mapping[str, Table] = field(default_factory=dict)  # each is written as NAME.csv
    figures: Sequence[Figure] = ()
    findings: Sequence[str] = ()  # plain sentences, for the terminal and the report
    limits: Mapping[str, float] = field(default_factory=dict)  # saved with the model


class Skip(Exception):
    """Raised by an evaluator that does not apply to this data. The message says why."""


class Evaluator(Protocol):
    """Measures a fitted PCA.

    Optional: `uses`, the names of plugins that it gets from `Context.plugin`.
    """

    def evaluate(self, context: Context) -> Evaluation: ...


class Engine(Protocol):
    """Runs the work on streamed blocks somewhere.

    `start` gives `reduce(tasks, combine, advance)`, which calls every task, reports finished
    ones to `advance(count)` and combines their results; or None for this process's threads.
    """

    def start(self) -> AbstractContextManager[Callable[..., Any] | None]: ...
