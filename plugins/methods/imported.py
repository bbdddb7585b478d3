"""Any scikit-learn transformer as a method, as in `method=umap.UMAP`.

As in a scikit-learn pipeline, the training rows get the scores of `fit_transform`, and only other
rows go through `transform`. So an estimator without `transform`, such as t-SNE, can still be drawn.
"""

import threading
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from pcalab.api import Array, Block, Message, Method, Outcomes, State, UserError, dense, is_sparse

from ..library.estimators import as_rows, as_user_error, needs_outcome, new_estimator, takes_sparse
from .outcomes import labelled_rows, rows_with_targets

_ONE_CALL_AT_A_TIME = (
    threading.Lock()
)  # Numba, on which UMAP runs, crashes if two threads enter it.


@dataclass(frozen=True)
class ImportedMethod(Method):
    """A scikit-learn transformer, whose `n_components` follows k."""

    name = "imported"
    phrase = Message("imported.phrase", "A dimension reduction by $model")
    configurable = False
    is_adapter = True
    imports = ("model",)
    ordered = True
    keeps_signs = True
    centres_rows = False
    unbounded = True
    model: str = ""
    params: dict[str, Any] = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.model:
            return
        estimator = self._estimator
        if not (hasattr(estimator, "fit_transform") or hasattr(estimator, "transform")):
            raise UserError(
                f"method={self.model} has neither transform nor fit_transform, so it gives no "
                "scores. A predictor belongs in classifier.model or regression.model."
            )
        count = _last_step(estimator).get_params().get("n_components")
        has_transform = hasattr(estimator, "transform")
        # These capabilities belong to the estimator, so they are set on the instance.
        vars(self).update(
            supervised=needs_outcome(estimator),
            places_new_rows=has_transform,
            sparse=has_transform and takes_sparse(estimator),
            default_k=count if type(count) is int else None,
        )

    @cached_property
    def _estimator(self) -> Any:
        return new_estimator("method", self.model, self.params, self.seed)

    def fit(self, rows: Block, k: int, *outcomes: Outcomes) -> State:
        from sklearn.base import clone

        estimator = clone(self._estimator)
        if "n_components" in (last := _last_step(estimator)).get_params():
            self._check_count(k)
            last.set_params(n_components=k)
        arguments = [rows.copy()]  # An estimator with copy=False writes to its input.
        if self.supervised:
            has_only_target = outcomes[0].labels is None
            select = rows_with_targets if has_only_target else labelled_rows
            known, outcome = select(self.model, outcomes[0])
            rows = rows[known]
            arguments = [rows.copy(), outcome]
        with as_user_error("method", self.model):
            if hasattr(estimator, "fit_transform"):
                scores = estimator.fit_transform(*arguments)
            else:
                scores = estimator.fit(*arguments).transform(rows.copy())
        # PLS and CCA also return the scores of the outcome.
        scores = scores[0] if isinstance(scores, tuple) else scores
        scores = dense(as_rows(self.model, scores, rows.shape[0]))
        places = {digest: i for i, digest in enumerate(_digests(rows))}
        state = {"estimator": estimator, "places": places, "scores": scores}
        return state if self.places_new_rows else state | {"rows": rows}

    def transform(self, rows: Block, state: State) -> Array:
        known: Any = state["places"]
        places = np.array([known.get(digest, -1) for digest in _digests(rows)], int)
        scores = state["scores"][places]
        if (is_new := places < 0).any():
            scores[is_new] = self._new_scores(rows[is_new], state)
        return scores

    def _new_scores(self, rows: Block, state: Any) -> Array:
        if self.places_new_rows:
            with _ONE_CALL_AT_A_TIME, as_user_error("method", self.model):
                return dense(as_rows(self.model, state["estimator"].transform(rows), rows.shape[0]))
        from scipy.spatial import KDTree

        # Preprocessing a row in another block may change its last digits.
        distances, places = KDTree(state["rows"]).query(rows)
        if np.any(distances > 1e-6 * np.linalg.norm(state["rows"].std(axis=0))):
            raise UserError(f"{self.name} has no transform, so it cannot place new rows.")
        return state["scores"][places]

    def _check_count(self, k: int) -> None:
        if (own := self.params.get("n_components", k)) != k:
            raise UserError(
                f"{self.name}.n_components={own} contradicts k={k}. Set only k, so that PCA is "
                "compared at the same number of components."
            )


def _last_step(estimator: Any) -> Any:
    """Return the estimator that decides the number of scores, which in a pipeline is the last."""
    from sklearn.pipeline import Pipeline

    return _last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def _digests(rows: Block) -> list[int]:
    """Return a number for each row that is the same only for rows with the same values."""
    if not is_sparse(rows):
        return [xxhash.xxh3_128_intdigest(row.data) for row in np.ascontiguousarray(rows, float)]
    rows = rows.sorted_indices()
    cells = np.column_stack([rows.indices, rows.data]).astype(float)
    return [xxhash.xxh3_128_intdigest(row.tobytes()) for row in np.split(cells, rows.indptr[1:-1])]
