"""One fold of the regression comparison: each arm, fitted on the training rows alone."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from pcalab.api import Array, Context, Fold, Model, Predictor, Skip, UserError, dense

from ...library.comparison.estimators import blaming, own_model
from ...library.comparison.scores import for_fold
from .least_squares import Axes, Path, Problem, nested_least_squares

MANY_FOLDS = 12  # from which one decomposition of all the rows serves every fold


class Predictions(NamedTuple):
    """For the held-out rows. `pca` and `pls` have a column for each count of components."""

    pca: Array
    pls: Array
    raw: Array
    chance: Array


@dataclass
class Regressors:
    context: Context
    fold: Fold
    pca: Model  # fitted on the fold's training rows, also those without a target

    def __post_init__(self) -> None:
        self.known = ~np.isnan(self.context.data.targets)
        self.train, self.test = self.fold.train & self.known, self.fold.test & self.known
        self.y = self.context.data.targets[self.train]
        if len(self.y) < 3:
            raise Skip("a training fold has fewer than 3 rows with a target")

    def linear(self, counts: Array) -> Predictions:
        scores = self._scores[self.test] - self._scores[self.train].mean(axis=0)
        problem = self._problem
        if np.array_equal(problem.held, np.flatnonzero(self.test[self.known])):
            held = problem.axes.scores[problem.held] - problem.centre
        else:
            held = self._coordinates(self.test)
        chance = np.full(len(held), self.y.mean())
        return Predictions(
            chance[:, np.newaxis] + scores @ _at(self._pca_weights, counts),
            chance[:, np.newaxis] + held @ _at(self._pls.weights, counts),
            chance + held @ self._ridge,
            chance,
        )

    def own(self, counts: Array, path: str, params: dict[str, Any]) -> Predictions:
        """The user's model on PCA's scores, on PLS's, and on all the features."""
        predict = partial(self._by_own, path=path, params=params)

        def by_count(x: Array) -> Array:
            *curve, own = np.minimum(counts, x.shape[1])
            found = {own: predict(x[:, :own])}
            for count in set(curve) - {own}:
                found[count] = np.full_like(found[own], np.nan)
                with suppress(UserError):  # the model may need more columns than that
                    found[count] = predict(x[:, :count])
            return np.column_stack([found[count] for count in (*curve, own)])

        pca, pls = self._scores, self._coordinates(slice(None)) @ self._pls.directions
        if self.pca.whiten != "none":
            pca = pca / np.sqrt(self.pca.explained_variance[: pca.shape[1]])
        key = self.fold.key, "raw", path, params
        raw = self.context.shared(key, lambda: predict(self._x), Regressors)
        return Predictions(by_count(pca), by_count(pls), raw, np.full(len(raw), self.y.mean()))

    def method(self, path: str, params: dict[str, Any]) -> Array:
        """From the scores of the run's other method."""
        scores = self.method_scores
        if path != "linear":
            return self._by_own(scores, path, params)
        weights, intercept = self._on_scores(scores)
        return scores[self.test] @ weights + intercept

    def pca_scores(self, k: int) -> Array:
        return self._scores[:, :k]

    @cached_property
    def method_scores(self) -> Array:
        model = self.context.refit_method(self.fold)
        return model.scores(self.context.data.rows.load())[:, : model.rank]

    def method_predictor(self, model: Model) -> Predictor:
        """What `method` scores, for a model that was fitted on these training rows."""
        weights = np.zeros(model.k)
        scores = model.scores(self.context.data.rows.load())[:, : model.rank]
        weights[: model.rank], intercept = self._on_scores(scores)
        return Predictor(weights, intercept, of_scores=True)

    def _on_scores(self, scores: Array) -> tuple[Array, float]:
        centre = scores[self.train].mean(axis=0)
        weights = nested_least_squares(scores[self.train] - centre, self.y - self.y.mean())[:, -1]
        return weights, self.y.mean() - centre @ weights

    def _by_own(self, x: Array, path: str, params: dict[str, Any]) -> Array:
        model = own_model("regression", path, params, self.context.seed)
        with blaming("regression", path):
            return np.ravel(model.fit(x[self.train], self.y).predict(x[self.test]))

    def predictors(self) -> dict[str, Predictor]:
        vectors = self._problem.axes.vectors
        weights = {
            "pca": self._pca_weights[:, -1] @ self.pca.components[: self.pca.rank],
            "pls": vectors @ self._pls.weights[:, -1],
            "raw": vectors @ self._ridge,
        }
        offset = (self._x[self.train] - self.pca.mean).mean(axis=0)
        return {arm: Predictor(w, self.y.mean() - offset @ w) for arm, w in weights.items()}

    @cached_property
    def _x(self) -> Array:
        def prepare() -> Array:
            return dense(self.pca.prepare(self.context.data.rows.load()))

        return self.context.shared("x", prepare, Regressors) if self._untouched else prepare()

    @cached_property
    def _untouched(self) -> bool:
        """Whether the rows are the same in every fold, as no step learns from them."""
        rows, steps = self.context.data.rows, [step.plugin for step in self.pca.steps]
        fixed = all(step.imputer or not step.learns for step in steps)
        return bool(fixed and not rows.has_gaps)

    @cached_property
    def _scores(self) -> Array:
        axes, mean = self.pca.components[: self.pca.rank].T, self.pca.mean
        if np.square(mean).sum() > 1e4 * self.pca.total_variance:
            return (self._x - mean) @ axes
        return self._x @ axes - mean @ axes  # near zero, centring first would gain no digit

    @cached_property
    def _pca_weights(self) -> Array:
        scores = self._scores[self.train]
        return nested_least_squares(scores - scores.mean(axis=0), self.y - self.y.mean())

    @cached_property
    def _problem(self) -> Problem:
        context, grain = self.context, self.context.data.rows.grain
        held = np.flatnonzero(~self.train[self.known])
        few = 0 < MANY_FOLDS * len(held) <= len(self.y) and len(held) <= 30
        if few and self._untouched and context.data.groups is None and not context.held_out:
            axes = context.shared("axes", lambda: Axes.of(self._x[self.known], grain), Regressors)
            if axes.squares[held].sum() < axes.scatter.sum() / 2:  # else subtracting them cancels
                return Problem(axes, context.data.targets[self.known], held)
        key = self.fold.key, "axes"
        axes = for_fold(context, key, lambda: Axes.of(self._x[self.train], grain), Regressors)
        return Problem(axes, self.y, held[:0])

    @cached_property
    def _pls(self) -> Path:
        return self._problem.pls(self.pca.rank)

    @cached_property
    def _ridge(self) -> Array:
        groups = self.context.data.groups
        groups = None if groups is None else groups[self.train]
        key = self.fold.key, "ridge"
        return self.context.shared(key, lambda: self._problem.ridge(groups), Regressors)

    def _coordinates(self, which: Array | slice) -> Array:
        axes = self._problem.axes
        return (self._x[which] - axes.mean) @ axes.vectors - self._problem.centre


def _at(weights: Array, counts: Array) -> Array:
    return weights[:, np.minimum(counts, weights.shape[1]) - 1]
