"""What the plugins that fit a model must do, and the records that they exchange."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from ..data.blocks import Array, Block
from ..data.matrix import Matrix
from ..data.rows import Rows

State: TypeAlias = Mapping[str, Array]


class Preprocessor(Protocol):
    """Changes each row alone, by a state learned from the training rows. It keeps the width.

    Optional: `invert(block, state)`; `sparse = True` if it takes CSR blocks as well as dense
    ones; `imputer = True` if it fills NaN cells, which makes it a value of `missing`;
    `warn_of_data(data)`, which sees the whole data set, with the rows' names, before any step;
    `learns = False` if its state is the same for any rows; `scales = True` if it only divides by
    `state["scale"]`, found from `rows.moments`. With these two, folds come from shared sums.
    `express(x, state, width)` does `apply` to a `Symbol`, so that the model can be exported.
    `selects = True` if it sets to zero the features outside its mask `state["kept"]`.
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
    can serve a whole sweep; `delegates = True` if it only calls `solve` on other solvers;
    `from_products = True` if it mostly needs just `covariance` or `gram`, which folds can share.
    """

    def solve(self, matrix: Matrix, rank: int) -> Solution: ...


class Method(Protocol):
    """A relative of PCA. It gets dense, preprocessed rows, which are not centred.

    `transform` treats each row alone, and gives at most k scores in any order and with any signs.
    A state's `components`, one row for each score, are shown as its loadings.

    Optional: `invert(scores, state)`; `linear = True` if least squares may stand for that;
    `distances(rows, state)`, its own T² and Q; `express`, as for a preprocessor; `robust = True` if
    outliers do not move it; `nonnegative = True` if rows and scores must be; `unbounded = True` if
    k may pass the data's rank.
    """

    def fit(self, rows: Array, k: int) -> State: ...

    def transform(self, rows: Array, state: State) -> Array: ...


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
class Predictor:
    """A linear prediction: (preprocessed rows − the model's `mean`) @ `weights` + `intercept`."""

    weights: Array
    intercept: float
    caveat: str = ""  # a warning for whoever uses it
