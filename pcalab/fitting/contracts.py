"""The plugins that fit a model, and the records that they exchange."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from ..base.errors import Failure
from ..data.blocks import Array, Block
from ..data.dataset import Dataset
from ..data.design import Design
from ..data.matrix import Matrix
from ..data.rows import Rows
from ..registry.plugin import Plugin
from .symbols import CannotExport, Symbol

State: TypeAlias = Mapping[str, Any]  # arrays by name, as a rule
Table: TypeAlias = Mapping[str, Any]  # column name to values
P = TypeVar("P", bound=Plugin, covariant=True)


@dataclass(frozen=True, eq=False)
class Fitted(Generic[P]):
    """A part of a model.

    Attributes:
        plugin: The plugin, with its options.
        state: The arrays that the plugin learned, by name. A step or a method may also keep other
            Python objects there, but the part is then left out of the model's file.
    """

    plugin: P
    state: State

    def __post_init__(self) -> None:
        state = {key: _as_array(value) for key, value in (self.state or {}).items()}
        object.__setattr__(self, "state", state)
        if not (self.can_be_saved or isinstance(self.plugin, Preprocessor | Method)):
            raise Failure(f"Plugin {self.plugin.name} must keep its state in numeric arrays.")

    @property
    def can_be_saved(self) -> bool:
        """Whether the state has only arrays that a file can hold without a pickle."""
        return all(isinstance(x, np.ndarray) and not x.dtype.hasobject for x in self.state.values())


def _as_array(value: Any) -> Any:
    """Return numbers and text as an array, and any other object as it is."""
    with suppress(ValueError):  # raised for a list of arrays with unequal shapes
        if not hasattr(value, "fit") and not (array := np.asarray(value)).dtype.hasobject:
            return array
    return value


class Preprocessor(Plugin, kind="preprocessor"):
    """A step that transforms each row alone, with a state learned from the training rows.

    If every step only `scales` or has `learns` false, the folds can be fitted from shared sums.

    Attributes:
        sparse: Whether the step takes CSR blocks as well as dense blocks.
        imputer: Whether the step fills NaN cells, which makes it a value of the key `missing`.
        learns: False if the state is the same for any rows.
        scales: Whether the step only divides by `state["scale"]`, computed from `rows.moments`.
        selects: Whether the step only keeps the columns under the mask `state["kept"]`.
        rowless: Whether the step suits a given covariance, as a step that `scales` does.
        weighted: Whether the step honours `rows.weights`, as `rows.moments` does.
        automatic: Where a run adds the step unasked, if `for_data` agrees: "first" or "last" among
            the steps, or "auto" as the meaning of preprocess=auto.
        reason: A `Message` that says why preprocess=auto chose the step.
    """

    sparse: ClassVar[bool] = False
    imputer: ClassVar[bool] = False
    learns: ClassVar[bool] = True
    scales: ClassVar[bool] = False
    selects: ClassVar[bool] = False
    rowless: ClassVar[bool] = False
    weighted: ClassVar[bool] = False
    automatic: ClassVar[Literal["first", "last", "auto"] | None] = None
    reason: ClassVar[str] = ""

    @abstractmethod
    def fit(self, rows: Rows, ddof: int) -> State:
        """Return the state that the step learns, as numeric arrays by name.

        Args:
            rows: The training rows, after the earlier steps.
            ddof: The run's `ddof`. Variances divide by n − ddof.
        """

    @abstractmethod
    def apply(self, block: Block, state: State) -> Block:
        """Return the transformed block, with a row for each row.

        Args:
            block: Float64 rows, which must not be changed. They are dense unless `sparse` is true.
            state: The result of `fit`.
        """

    def names(self, names: Sequence[str], state: State) -> Sequence[str]:
        """Return the names of the columns that `apply` gives, which may be more or fewer.

        Args:
            names: The names of the columns that `apply` gets.
            state: The result of `fit`.
        """
        return names

    def warn_if_replaced(self, data: Dataset, steps: Sequence["Preprocessor"]) -> None:
        """Warn if the data needs this `automatic` step, and no step of the run does its work.

        Args:
            data: The run's data.
            steps: The run's steps.
        """

    def for_data(self, data: Dataset) -> Self | None:
        """Return an `automatic` step with the options that the data needs, or None to leave it out.

        Args:
            data: The run's data.
        """
        return None

    def invert(self, block: Array, state: State) -> Array:
        """Return the rows from before `apply`. A step without an inverse leaves this method out.

        Args:
            block: Dense transformed rows.
            state: The result of `fit`.
        """
        raise NotImplementedError

    @property
    def inverts(self) -> bool:
        """Whether the step defines `invert`."""
        return type(self).invert is not Preprocessor.invert

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        """Return the result of `apply` as a symbol, so that the model can be exported.

        Args:
            x: The symbol for the rows.
            state: The result of `fit`.
            width: The number of columns of `x`.
        """
        raise CannotExport(f"step {self.name}")


class Progress(NamedTuple):
    """One step of a solver: its residual, and the cost up to there."""

    residual: float
    passes: int
    seconds: float


@dataclass(frozen=True)
class Solution:
    """The eigenpairs that a solver found. A solver sets at most the first four fields.

    Attributes:
        values: The eigenvalues of the covariance.
        vectors: The unit eigenvectors, as the columns of a d × m array.
        squared: Whether the solver multiplied the data by itself, which loses half the digits.
        note: A `Message` for the summary, such as the number of iterations.
        solver: The name of the solver that ran.
        seconds: The time that the solve took.
        cached: Whether an earlier job made the solution.
        passes: The number of passes over the data.
        steps: The residual and the cost at each call of `report_residual`.
        rank: The number of eigenpairs that the solver was asked for.
    """

    values: Array
    vectors: Array
    squared: bool = True
    note: str = ""
    solver: str = ""
    seconds: float = 0.0
    cached: bool = False
    passes: int = 0
    steps: tuple[Progress, ...] = ()
    rank: int = 0


class Solver(Plugin, kind="solver"):
    """A plugin that finds the leading eigenpairs of a covariance.

    Attributes:
        exact: Whether asking for more eigenpairs never changes the leading results.
        delegates: Whether the solver only calls `solve` on other solvers.
        from_products: Whether the solver usually needs only `covariance` or `gram`.
    """

    exact: ClassVar[bool] = False
    delegates: ClassVar[bool] = False
    from_products: ClassVar[bool] = False

    @abstractmethod
    def solve(self, matrix: Matrix, rank: int) -> Solution:
        """Return the largest eigenvalues and their vectors, in any order and with any signs.

        Args:
            matrix: The centred, preprocessed data.
            rank: The smallest number of eigenpairs to return.
        """


class Method(Plugin, kind="method"):
    """A plugin that reduces the dimension. Its rows are preprocessed, but not centred.

    If the state has `components`, with a row for each score, they are shown as the loadings.

    Attributes:
        prefix: The start of the scores' names. By default, it is the plugin's name in capitals.
        principal: Whether the axes are PCA's, so that the run's solver finds them.
        supervised: Whether `fit` gets the rows' `Outcomes` as a third argument.
        ordered: Whether the scores keep their order, and are not sorted by variance.
        keeps_signs: Whether the scores are left as they are, and not given the standard signs.
        centres_rows: False if the method never centres its rows. It then takes center=false.
        linear: Whether least squares may take the place of `invert`.
        robust: Whether the axes withstand outliers.
        nonnegative: Whether the method takes and gives no negative value. Such a method keeps its
            signs and never centres its rows.
        sparse: Whether `fit` and `transform` take CSR rows as well as dense rows. Any `invert` of
            such a method must be linear, apart from a constant.
        unbounded: Whether k may exceed the data's rank.
        common_factors: Whether `components` holds the loadings of the standardized features on
            uncorrelated factors. A factor's share is then its mean squared loading.
        places_new_rows: False if `transform` knows only the rows of `fit`. Nothing can then be
            measured on held-out rows.
        default_k: The meaning of k=auto for this method.
        narrow_k: The count that k=auto gives an `unbounded` method on data with fewer features.
    """

    prefix: ClassVar[str] = ""
    principal: ClassVar[bool] = False
    supervised: ClassVar[bool] = False
    ordered: ClassVar[bool] = False
    keeps_signs: ClassVar[bool] = False
    centres_rows: ClassVar[bool] = True
    linear: ClassVar[bool] = False
    robust: ClassVar[bool] = False
    nonnegative: ClassVar[bool] = False
    sparse: ClassVar[bool] = False
    unbounded: ClassVar[bool] = False
    common_factors: ClassVar[bool] = False
    places_new_rows: ClassVar[bool] = True
    default_k: ClassVar[int | float | str | None] = None
    narrow_k: ClassVar[int] = 0

    @abstractmethod
    def fit(self, rows: Block, k: int, *outcomes: Any) -> State:
        """Return the state that the method learns, as numeric arrays by name.

        Args:
            rows: The training rows. They are dense unless `sparse` is true.
            k: The largest number of components.
            *outcomes: The rows' `Outcomes`, if the method is `supervised`.
        """

    @abstractmethod
    def transform(self, rows: Block, state: State) -> Array:
        """Return at most k scores for each row, with any signs.

        Args:
            rows: Any rows. The scores of a row must not depend on the other rows.
            state: The result of `fit`.
        """

    def weights(self, state: State) -> Array | None:
        """Return the d × k array W if the scores are `rows @ W` plus a constant, or else None.

        Args:
            state: The result of `fit`.
        """
        return None

    def invert(self, scores: Array, state: State) -> Array:
        """Return the rows that scores stand for. A method without an inverse leaves this out.

        Args:
            scores: Scores as `transform` gives them.
            state: The result of `fit`.
        """
        raise NotImplementedError

    def distances(self, rows: Array, state: State) -> tuple[Array, Array]:
        """Return the method's own T² and Q. By default, pcalab derives them from the scores.

        Args:
            rows: Any rows.
            state: The result of `fit`.
        """
        raise NotImplementedError

    def tables(self, names: Sequence[str], state: State) -> Mapping[str, Table]:
        """Return further tables for the run, by name.

        Args:
            names: The names of the preprocessed features.
            state: The result of `fit`.
        """
        return {}

    @property
    def inverts(self) -> bool:
        """Whether the method defines `invert`."""
        return type(self).invert is not Method.invert

    @property
    def is_uncentred(self) -> bool:
        """Whether the method works on the rows without centring them."""
        return self.nonnegative or not self.centres_rows

    @property
    def measures(self) -> bool:
        """Whether the method defines `distances`."""
        return type(self).distances is not Method.distances

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        """Return the result of `transform` as a symbol, so that the model can be exported.

        Args:
            x: The symbol for the rows.
            state: The result of `fit`.
            width: The number of columns of `x`.
        """
        raise CannotExport(f"method {self.name}")

    def express_distances(self, x: Symbol, state: State) -> tuple[Symbol, Symbol]:
        """Return the two results of `distances` as symbols, each with one column.

        Args:
            x: The symbol for the rows.
            state: The result of `fit`.
        """
        raise CannotExport(f"distances of {self.name}")


@dataclass(frozen=True)
class Outcomes:
    """What a supervised method may learn from. A field is None if the data lacks it.

    Attributes:
        labels: The class of each row as text, or "" for a row without one.
        targets: The target of each row, or NaN for a row without one.
        groups: The group of each row.
    """

    labels: Array | None
    targets: Array | None
    groups: Array | None


class Sampling(NamedTuple):
    """How the rows of a matrix came about. A rule's null model must treat the rows alike.

    Attributes:
        design: The design of the rows, or None if the rows are independent.
        imputed: A function from the positions of some rows to a mask of their imputed cells, or
            None if no cell was imputed.
    """

    design: Design | None = None
    imputed: Callable[[Array], Array] | None = None


@dataclass(frozen=True)
class Spectrum:
    """The eigenvalues from which a rule chooses k.

    Attributes:
        values: The leading eigenvalues that carry variance, largest first.
        complete: Whether no further eigenvalue carries variance.
        matrix: The data that has these eigenvalues.
        sampling: The design of the matrix's rows, and which of its cells were imputed.
    """

    values: Array
    complete: bool
    matrix: Matrix
    sampling: Sampling = Sampling()


class Rule(Plugin, kind="rule"):
    """A plugin that chooses the number of components."""

    @abstractmethod
    def choose(self, spectrum: Spectrum) -> int | None:
        """Return k, or 0 if there is no structure, or None to be asked with more eigenvalues.

        Args:
            spectrum: The eigenvalues that have been computed so far.
        """
