"""The plugins that fit a model, and the records that they exchange."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from ..base.errors import Failure
from ..data.blocks import Array, Block
from ..data.dataset import Dataset
from ..data.matrix import Matrix
from ..data.rows import Rows
from ..data.schema import Columns
from ..registry.plugin import Plugin
from .conclusions import Conclusion
from .symbols import CannotExport, Symbol

State: TypeAlias = Mapping[str, Array]
Table: TypeAlias = Mapping[str, Any]  # column name to values
P = TypeVar("P", bound=Plugin, covariant=True)


@dataclass(frozen=True, eq=False)
class Fitted(Generic[P]):
    """A part of a model: a plugin, and the arrays that it learned."""

    plugin: P
    state: State

    def __post_init__(self) -> None:
        arrays = {key: np.asarray(value) for key, value in (self.state or {}).items()}
        if any(value.dtype.hasobject for value in arrays.values()):
            raise Failure(f"Plugin {self.plugin.name} must keep its state in numeric arrays.")
        object.__setattr__(self, "state", arrays)


class Preprocessor(Plugin, kind="preprocessor"):
    """Changes each row alone, by a state learned from the training rows."""

    sparse: ClassVar[bool] = False  # it takes CSR blocks as well as dense ones
    imputer: ClassVar[bool] = False  # it fills NaN cells, which makes it a value of `missing`
    # With these two, folds come from shared sums.
    learns: ClassVar[bool] = True  # false if its state is the same for any rows
    scales: ClassVar[bool] = False  # it only divides by state["scale"], found from `rows.moments`
    selects: ClassVar[bool] = False  # it only keeps the columns under the mask state["kept"]
    rowless: ClassVar[bool] = False  # like a step that `scales`, it suits a given covariance
    weighted: ClassVar[bool] = False  # it honours `rows.weights`, as `rows.moments` does
    # Where a run puts it unasked, if `for_data` agrees: before or after all the others, or as
    # what preprocess=auto stands for, for the `reason` given.
    automatic: ClassVar[Literal["first", "last", "auto"] | None] = None
    reason: ClassVar[str] = ""

    @abstractmethod
    def fit(self, rows: Rows, ddof: int) -> State: ...

    @abstractmethod
    def apply(self, block: Block, state: State) -> Block: ...

    def names(self, names: Sequence[str], state: State) -> Sequence[str]:
        """The columns that `apply` gives, for those that it gets. It may change their count."""
        return names

    def for_data(self, data: Dataset) -> Self | None:
        """An `automatic` step as this data needs it, or None."""
        return None

    def invert(self, block: Array, state: State) -> Array:
        raise NotImplementedError

    @property
    def inverts(self) -> bool:
        return type(self).invert is not Preprocessor.invert

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        """`apply`, done to a symbol for rows of this width, so that the model can be exported."""
        raise CannotExport(f"step {self.name}")


class Progress(NamedTuple):
    """One step of a solver: its residual, and the cost up to there."""

    residual: float
    passes: int
    seconds: float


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
    passes: int = 0  # over the data
    steps: tuple[Progress, ...] = ()  # from `report_residual`


class Solver(Plugin, kind="solver"):
    exact: ClassVar[bool] = False  # asking for more never changes the leading results
    delegates: ClassVar[bool] = False  # it only calls `solve` on other solvers
    from_products: ClassVar[bool] = False  # it mostly needs just `covariance` or `gram`

    @abstractmethod
    def solve(self, matrix: Matrix, rank: int) -> Solution:
        """At least the `rank` largest eigenvalues, in any order and with any signs."""


class Method(Plugin, kind="method"):
    """Finds axes. It gets dense, preprocessed rows, which are not centred.

    A state's `components`, one row for each score, are shown as its loadings.
    """

    prefix: ClassVar[str] = ""  # of its scores' names; by default its name in capitals
    principal: ClassVar[bool] = False  # its axes are PCA's, so a run has its solver find them
    supervised: ClassVar[bool] = False  # `fit` gets a third argument, the rows' `Outcomes`
    ordered: ClassVar[bool] = False  # its scores keep their order, and are not sorted by variance
    linear: ClassVar[bool] = False  # least squares may stand for `invert`
    robust: ClassVar[bool] = False  # outliers do not move it
    nonnegative: ClassVar[bool] = False  # it takes and gives no negative value
    unbounded: ClassVar[bool] = False  # k may pass the data's rank
    default_k: ClassVar[int | float | str | None] = None  # what k=auto means for this method

    @abstractmethod
    def fit(self, rows: Array, k: int, *outcomes: Any) -> State: ...

    @abstractmethod
    def transform(self, rows: Array, state: State) -> Array:
        """At most k scores for each row, taken alone. They may have any signs."""

    def weights(self, state: State) -> Array | None:
        """d × k, if the scores are the rows times these, plus a constant."""
        return None

    def invert(self, scores: Array, state: State) -> Array:
        raise NotImplementedError

    def distances(self, rows: Array, state: State) -> tuple[Array, Array]:
        """Its own T² and Q."""
        raise NotImplementedError

    def tables(self, names: Sequence[str], state: State) -> Mapping[str, Table]:
        """More tables for the run, given the features' names."""
        return {}

    @property
    def inverts(self) -> bool:
        return type(self).invert is not Method.invert

    @property
    def measures(self) -> bool:
        return type(self).distances is not Method.distances

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        """`transform`, done to a symbol, so that the model can be exported."""
        raise CannotExport(f"method {self.name}")

    def express_distances(self, x: Symbol, state: State) -> tuple[Symbol, Symbol]:
        """Likewise its own `distances`, each as a column."""
        raise CannotExport(f"distances of {self.name}")


@dataclass(frozen=True)
class Outcomes:
    """What a supervised method may learn from. Each is None, or has a value for each row."""

    labels: Array | None  # text, with "" for a row that has none
    targets: Array | None  # NaN for a row that has none
    groups: Array | None


@dataclass(frozen=True)
class Spectrum:
    """The leading eigenvalues that carry variance, largest first. `complete`: there are no more."""

    values: Array
    complete: bool
    matrix: Matrix


class Rule(Plugin, kind="rule"):
    @abstractmethod
    def choose(self, spectrum: Spectrum) -> int | None:
        """k: 0 if it finds no structure, or None to be asked again with more eigenvalues."""


@dataclass(frozen=True)
class Batch:
    """New rows as a head gets them: as arrays, or in `express` as symbols."""

    model: Any  # the `Model`
    prepared: Any  # preprocessed, not centred, and perhaps sparse
    scores: Any  # before any whitening
    positions: Any = None  # in `summarize`: where the rows stand among all that were given


class Head(Plugin, kind="head"):
    """Adds columns for new rows. An evaluator fits it, and the model keeps it."""

    configurable = False
    flag: ClassVar[Literal["predict", "distances"] | None] = None  # of `pcalab transform`

    @abstractmethod
    def apply(self, batch: Batch, state: State) -> Columns:
        """Columns of numbers, of true and false, or of text."""

    def express(self, batch: Batch, state: State) -> Mapping[str, Symbol]:
        """`apply`, done to symbols, so that the head can be exported."""
        raise CannotExport(f"head {self.name}")

    def check(self) -> None:
        """Called before each use, so that it can warn, or refuse with a `UserError`."""

    def summarize(self, batch: Batch, columns: Columns, state: State) -> Any:
        """What `conclude` needs of one block of a file's rows."""

    def conclude(self, model: Any, summaries: Sequence[Any], state: State) -> Conclusion:
        """What it says of a whole file, from its blocks' summaries in order."""
        return Conclusion()

    def chart(self, data: Dataset, summaries: Sequence[Any]) -> Any:
        """A figure of that file, for `pcalab transform --chart`; or None."""
