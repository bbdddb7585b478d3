"""One fold of the classifier comparison: each arm's features, and the model trained on them."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pcalab.api import Array, Block, Context, Fold, Model, Skip, dense, warn

from .lda import Lda, row_span

MOST_STEPS = 1000


class Outcome(NamedTuple):
    predicted: Array  # for the held-out rows
    train_accuracy: float
    seconds: float


@dataclass
class Arms:
    """Everything here is fitted on the fold's training rows alone."""

    context: Context
    fold: Fold
    classes: Array  # a number for each row's class, or -1 for a row with no label
    model: str
    shrinkage: float | str

    def __post_init__(self) -> None:
        labelled = self.classes >= 0
        self.train, self.test = self.fold.train & labelled, self.fold.test & labelled
        self.y = self.classes[self.train]
        groups = self.context.data.groups
        self.groups = None if groups is None else groups[self.train]
        if len(np.unique(self.y)) < 2:
            raise Skip("a training fold holds only one class; each class needs more rows")

    def pca(self, k: int | None = None, most: int | None = None) -> Outcome:
        """With the run's k, or with the first k of `most` components."""
        pca = self.context.refit(self.fold, most)
        scores = pca.project(self._prepared(pca))
        # Directions without variance are rounding noise, which standardizing would blow up.
        kept = min(k or pca.k, pca.rank)
        scores[:, kept:] = 0
        scores = pca.whitened(scores)
        return self._train(scores if pca.whiten == "zca" else scores[:, :kept])

    def lda(self, k: int | None = None) -> Outcome:
        coordinates = self._discriminant()[0][:, : k or self.context.refit(self.fold).k]
        return self._shared(("lda", coordinates.shape[1]), lambda: self._train(coordinates))

    def raw(self) -> Outcome:
        return self._shared("raw", lambda: self._train(self._features))

    def chance(self) -> Outcome:
        start = time.perf_counter()
        predicted = np.full(len(self.classes), np.bincount(self.y).argmax())
        return self._outcome(predicted, time.perf_counter() - start)

    def lda_classifier(self) -> Outcome:
        return self._discriminant()[1]

    def lda_coordinates(self) -> Array:
        return self._discriminant()[0]

    @cached_property
    def _features(self) -> Array:
        return dense(self._prepared(self.context.refit(self.fold)))

    def _prepared(self, pca: Model) -> Block:
        return pca.prepare(self.context.data.rows.load())

    def _shared(self, what: object, compute: Callable[[], Any]) -> Any:
        return self.context.shared((self.fold.key, self.model, self.shrinkage, what), compute, Arms)

    def _discriminant(self) -> tuple[Array, Outcome]:
        def compute() -> tuple[Array, Outcome]:
            x, start = self._features, time.perf_counter()
            lda = Lda(self.shrinkage).fit(x[self.train], self.y, self.groups)
            seconds = time.perf_counter() - start
            coordinates = lda.transform(x)
            return coordinates, self._outcome(lda.classify(coordinates), seconds)

        return self.context.shared((self.fold.key, "discriminant", self.shrinkage), compute, Arms)

    def _train(self, x: Array) -> Outcome:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression
        from sklearn.neighbors import KNeighborsClassifier
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

        start = time.perf_counter()
        if self.model in ("logistic", "svm"):
            x = StandardScaler().fit(x[self.train]).transform(x)
        else:
            x = x - x[self.train].mean(axis=0)  # distances by inner products fail far from zero
        if self.model == "logistic" and x.shape[1] > 2 * len(self.y):
            x = x @ row_span(x[self.train])  # the penalised optimum lies in this span
        fitted: Any
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            if self.model == "lda":
                fitted = Lda(self.shrinkage).fit(x[self.train], self.y, self.groups)
            else:
                fitted = {
                    "logistic": LogisticRegression(max_iter=MOST_STEPS),
                    "knn": KNeighborsClassifier(min(5, len(self.y))),
                    "svm": SVC(),
                }[self.model].fit(x[self.train], self.y)
        seconds = time.perf_counter() - start
        if self.model == "logistic" and fitted.n_iter_.max() >= MOST_STEPS:
            warn(f"Logistic regression stopped at {MOST_STEPS} steps; try classifier.model=lda.")
        return self._outcome(fitted.predict(x), seconds)

    def _outcome(self, predicted: Array, seconds: float) -> Outcome:
        right = float(np.mean(predicted[self.train] == self.y))
        return Outcome(predicted[self.test], right, seconds)
