"""A fitted PCA, with the preprocessing that led to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..base.errors import UserError, listing, unknown, warn
from ..base.names import match_names, numbered
from ..data import blocks
from ..data.blocks import Array, Block
from ..data.inputs import as_block, as_pandas, is_frame, with_lists_spread
from ..data.levels import Levels, frame_with_indicators
from ..data.rows import Rows
from .contracts import Predictor
from .embedding import Embedding
from .modelfile import read_fields, reporting_damage, write_fields
from .steps import Step, apply_steps, is_imputer, one_way


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Maps rows in their original units to scores, and back."""

    components: Array  # k × d, orthonormal rows
    explained_variance: Array
    mean: Array  # of the preprocessed rows; zeros if they were not centred
    total_variance: float
    n_samples: int
    rank: int  # how many of the k components have variance
    whiten: str = "none"
    steps: tuple[Step, ...] = ()
    features: Sequence[str] = ()
    limits: Mapping[str, float] = field(default_factory=dict)  # on T² and Q, from `outliers`
    reading: Mapping[str, Any] = field(default_factory=dict)  # how the training data was read
    predictors: Mapping[str, Predictor] | None = None  # of the target, from `regression`
    baseline: Mapping[str, Array] | None = None  # for drift, if it has limits
    method: Embedding | None = None  # gives the scores; `components` are then only its loadings
    levels: Levels | None = None  # of categorical columns, whose indicators are the last features

    def __repr__(self) -> str:
        return f"Model(k={self.k}, n_features={len(self.mean)}, whiten={self.whiten!r})"

    @classmethod
    def load(cls, path: str | PathLike[str], plugins: Sequence[str] = ()) -> "Model":
        """Read a run's model.npz. `plugins` names the files of preprocessors not installed."""
        if not Path(path).is_file():
            raise UserError(f"There is no model file {path}.")
        with Path(path).open("rb") as file:
            return read_model(file, str(path), plugins)

    @property
    def k(self) -> int:
        return len(self.components)

    @property
    def explained_variance_ratio(self) -> Array:
        return self.explained_variance / self.total_variance

    @property
    def score_names(self) -> list[str]:
        return list(self.features) if self.whiten == "zca" else numbered("PC", self.k)

    @property
    def active(self) -> Array:
        """The positions of the features that no step has left out by a mask `kept`."""
        masks = [step.state["kept"] for step in self.steps if _selects(step)]
        return np.flatnonzero(np.all([np.ones(len(self.mean), bool), *masks], axis=0))

    @property
    def units(self) -> str:
        """The space that reconstructions are in."""
        lost = [
            s.plugin.name for s in self.steps[: one_way(self.steps)] if not is_imputer(s.plugin)
        ]
        return f"the units after {' and '.join(lost)}" if lost else "the original units"

    def transform(self, data: Any) -> Array:
        """Scores of an array, a sparse matrix, or a DataFrame with columns matched by name."""
        block = self.checked(data)
        if not block.shape[0]:
            return np.empty((0, len(self.mean) if self.whiten == "zca" else self.k))
        parts = Rows.of(block).stored()  # in blocks, so that the centred rows are never all held
        return blocks.stack([self.whitened(self.project(self.prepare(part))) for part in parts])

    def predict(self, data: Any, arm: str = "pca") -> Array:
        """The target for each row, by the `pca`, `pls` or `raw` arm of the run's regression."""
        predictor, block = self.predictor(arm), self.checked(data)
        if not block.shape[0]:
            return np.empty(0)
        parts = Rows.of(block).stored()
        return np.concatenate([self.predicted(self.prepare(part), predictor) for part in parts])

    def predictor(self, arm: str) -> Predictor:
        if not self.predictors:
            raise UserError(
                "This model predicts nothing. Refit it with data.target=COLUMN, and with "
                "regression among the evaluators."
            )
        if arm not in self.predictors:
            raise unknown("arm", arm, self.predictors)
        if caveat := self.predictors[arm].caveat:
            warn(caveat)
        return self.predictors[arm]

    def predicted(self, prepared: Block, predictor: Predictor) -> Array:
        """The target of prepared rows."""
        return self._along(prepared, predictor.weights) + predictor.intercept

    def inverse_transform(self, scores: Any) -> Array:
        """The rows that these scores stand for, in `units`. A frame is matched by name."""
        scores = as_pandas(scores)
        if is_frame(scores):
            known = match_names(map(str, scores.columns), self.score_names)
            if set(known) != {None}:  # other names say nothing of the order
                scores = _by_name(scores, self.score_names)
        scores = np.atleast_2d(blocks.dense(as_block(scores)))
        width = len(self.mean) if self.whiten == "zca" else self.k
        if scores.shape[1] != width:
            raise UserError(f"The model's scores have {width} columns, not {scores.shape[1]}.")
        if self.whiten == "zca":
            scores = scores @ self.components.T
        if self.whiten != "none":
            scores = scores * np.sqrt(self.explained_variance)
        return self.restore(scores)

    def prepare(self, block: Block) -> Block:
        """Rows with their gaps filled and the preprocessing applied; not yet centred."""
        return apply_steps(self.steps, block)

    def project(self, prepared: Block) -> Array:
        """The unwhitened scores of prepared rows."""
        if self.method:
            return self.method.scores(prepared)
        return self._along(prepared, self.components.T)

    def _along(self, prepared: Block, directions: Array) -> Array:
        if blocks.is_sparse(prepared):
            return prepared @ directions - self.mean @ directions
        return (prepared - self.mean) @ directions

    def whitened(self, scores: Array) -> Array:
        """Unwhitened scores as `transform` gives them."""
        if self.whiten == "none":
            return scores
        scores = scores * self._inverse_spread()
        return scores @ self.components if self.whiten == "zca" else scores

    def restore(self, scores: Array) -> Array:
        """Rows in `units`, from unwhitened scores on the first few or all components."""
        if not self.method:
            rows = scores @ self.components[: scores.shape[1]] + self.mean
        elif self.method.inverts:
            rows = self.method.rebuilt(scores, self.mean)
        else:
            raise UserError(
                f"method={self.method.plugin.name} has no inverse, so it cannot reconstruct rows."
            )
        for step in reversed(self.steps[one_way(self.steps) :]):
            if not is_imputer(step.plugin):
                rows = step.plugin.invert(rows, step.state)
        return rows

    def in_units(self, block: Block) -> Array:
        """Rows as a perfect `restore` would give them, with NaN where a cell was not observed."""
        block = blocks.dense(block)
        if not (lossy := one_way(self.steps)):
            return block
        return np.where(np.isnan(block), np.nan, apply_steps(self.steps[:lossy], block))

    def distances(self, prepared: Block) -> tuple[Array, Array]:
        """Hotelling's T² within the components, and the squared residual Q outside them."""
        if self.method:
            return self.method.distances(prepared, self.mean)
        centred = blocks.dense(prepared) - self.mean
        scores = centred @ self.components[: self.rank].T
        centred -= scores @ self.components[: self.rank]
        t2 = np.square(scores * self._inverse_spread()[: self.rank]).sum(axis=1)
        return t2, np.einsum("ij,ij->i", centred, centred)

    def _inverse_spread(self) -> Array:
        inverse = np.zeros(self.k)
        inverse[: self.rank] = self.explained_variance[: self.rank] ** -0.5
        return inverse

    def checked(self, data: Any) -> Block:
        """The data as a block with the model's columns, or an error that says what is wrong."""
        if self.reading.get("rowless"):
            raise UserError("This model scores no rows: its data.matrix gave no means.")
        data = as_pandas(data)
        if is_frame(data) and self.levels:
            data = frame_with_indicators(data, self.levels)
        if is_frame(data) and self.features:
            named = list(self.features) != numbered("x", len(self.features))
            if named or set(map(str, data.columns)) & set(self.features):
                data = _by_name(with_lists_spread(data), self.features)
        block = as_block(data)
        if block.ndim != 2 or block.shape[1] != len(self.mean):
            raise UserError(f"The model takes rows of {len(self.mean)} values, not {block.shape}.")
        if blocks.is_finite(block):
            return block
        fills = any(is_imputer(step.plugin) for step in self.steps)
        rows, columns = blocks.cells_where(block, np.isinf if fills else lambda x: ~np.isfinite(x))
        if len(rows):
            raise UserError(
                f"The data contains {'infinity' if fills else 'NaN or infinity'} at row {rows[0]}, "
                f"column {columns[0]} (counted from 0). Remove or fill such cells first."
            )
        return block


def _selects(step: Step) -> bool:
    return getattr(step.plugin, "selects", False)


def _by_name(frame: Any, wanted: Sequence[str]) -> Any:
    names = [str(name) for name in frame.columns]
    found = match_names(wanted, names)
    lacking = [name for name, at in zip(wanted, found, strict=True) if at is None]
    if lacking:
        raise UserError(f"The data lacks columns that the model needs: {listing(lacking)}.")
    return frame.iloc[:, found]


def write_model(model: Model, path: Path) -> None:
    write_fields(vars(model), path)


def read_model(file: IO[bytes], name: str, plugins: Sequence[str] | None = ()) -> Model:
    with reporting_damage(name):
        model = Model(**read_fields(file, name, plugins))
        # A step with a lost array fails here, and not on the user's data.
        model.prepare(ones := np.ones((1, len(model.mean))))
        model.project(ones)
    return model
