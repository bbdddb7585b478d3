"""One fold of the classifier comparison: each arm's features, and the model trained on them."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pcalab.api import (
    Array,
    Block,
    Context,
    Fold,
    Model,
    Skip,
    budget,
    dense,
    require,
    unknown,
    warn,
)

from ...library.comparison.chance import MOST_REFITTED
from ...library.comparison.estimators import blaming, own_model
from ...library.comparison.scores import for_fold
from ...library.discriminant import Lda, row_span
from .logistic import MOST_STEPS, Logistic

NEIGHBOURS = 5


class Outcome(NamedTuple):
    predicted: Array  # for the held-out rows
    train_accuracy: float
    seconds: float
    classes: int
    responses: dict[str, Array]  # of predict_proba and decision_function, if scorers need them
    scores: Array | None = None  # what it was fed, if few enough to refit on shuffled labels


@dataclass(frozen=True)
class Learner:
    """What is trained on each arm's features."""

    model: str
    params: dict[str, Any]
    shrinkage: float | str
    responds: bool

    @property
    def is_own(self) -> bool:
        """Whether the model is the user's, given by its import path."""
        return "." in self.model


class Scaling(NamedTuple):
    """From an arm's features to what a built-in classifier is trained on."""

    mean: Array
    spread: Array | None = None
    span: Array | None = None

    def apply(self, x: Array) -> Array:
        return self.of_centred(x - self.mean)

    def of_centred(self, x: Array) -> Array:
        if self.spread is not None:
            x = x / self.spread
        return x if self.span is None else x @ self.span


def classifier_input(model: Model, scores: Array, k: int | None = None) -> Array:
    """The first k scores, whitened if the run asks for it."""
    # Directions without variance are rounding noise, which standardizing would blow up.
    kept = min(k or model.k, model.rank)
    scores = model.axes.whitened(scores * (np.arange(model.k) < kept))
    return scores if model.whiten == "zca" else scores[:, :kept]


@dataclass
class Arms:
    """Everything here is fitted on the fold's training rows alone."""

    context: Context
    fold: Fold
    classes: Array  # a number for each row's class, or -1 for a row with no label
    learner: Learner
    rotating: bool  # every row is held out in turn
    spare: Array | None = None  # if the folds lean: training rows without which they do not

    def __post_init__(self) -> None:
        labelled = self.classes >= 0
        self.train, self.test = self.fold.train & labelled, self.fold.test & labelled
        self._key, self._priors = self.fold.key, None
        if self.spare is not None and self.learner.model == "lda":
            # It can be told the classes' shares, and so loses no row: MASS does the same.
            self._priors = np.bincount(self.classes[labelled])
            self._key += b"priors"
        elif self.spare is not None:
            self.train[self.spare] = False
            self._key += self.spare.tobytes()
        self.y = self.classes[self.train]
        groups = self.context.data.groups
        self.groups = None if groups is None else groups[self.train]
        if len(np.unique(self.y)) < 2:
            raise Skip("a training fold holds only one class; each class needs more rows")

    def outcomes(self) -> dict[str, Outcome]:
        """Of every arm, by its name in the metrics."""
        found = {
            "pca": self.pca(),
            "lda": self.lda(),
            "raw": self.raw(),
            "chance": self.chance(),
            "lda_classifier": self.lda_classifier(),
        }
        if self.context.method:
            found["method"] = self.method()
        return found

    def pca(self, k: int | None = None, most: int | None = None) -> Outcome:
        """With the run's k, or with the first k of `most` components."""
        pca = self.context.refit(self.fold, most) if most else self._pca
        return self._on_scores(classifier_input(pca, pca.project(self._prepared(pca)), k))

    def method(self) -> Outcome:
        model = self.context.refit_method(self.fold)
        return self._on_scores(classifier_input(model, model.project(self._prepared(model))))

    def _on_scores(self, scores: Array) -> Outcome:
        is_small = len(scores) <= MOST_REFITTED
        return self._train(scores)._replace(scores=scores if is_small else None)

    def lda(self, k: int | None = None) -> Outcome:
        coordinates = self._discriminant[0][:, : k or self._pca.k]
        return self._shared(("lda", coordinates.shape[1]), lambda: self._train(coordinates))

    def raw(self) -> Outcome:
        if self.learner.model == "lda":
            return self.lda_classifier()
        return self._shared("raw", lambda: self._train(self._features))

    def chance(self) -> Outcome:
        start = time.perf_counter()
        # Holding a row out makes its class rarer in training: with equal classes, always wrong.
        counted = self.classes[self.classes >= 0] if self.rotating else self.y
        shares = np.bincount(counted, minlength=self.classes.max() + 1) / len(counted)
        predicted = np.full(len(self.classes), shares.argmax())
        outcome = self._outcome(predicted, time.perf_counter() - start)
        if self.learner.responds:
            outcome.responses["predict_proba"] = np.tile(shares, (self.test.sum(), 1))
        return outcome

    def lda_classifier(self) -> Outcome:
        return self._discriminant[1]

    def lda_coordinates(self) -> Array:
        return self._discriminant[0]

    @cached_property
    def _features(self) -> Array:
        return dense(self._prepared(self._pca))

    @cached_property
    def _pca(self) -> Model:
        return self.context.refit(self.fold)

    def _prepared(self, pca: Model) -> Block:
        return pca.prepare(self.context.data.rows.load())

    def _shared(self, what: object, compute: Callable[[], Any]) -> Any:
        return self.context.shared((self._key, self.learner, what), compute, Arms)

    @cached_property
    def _discriminant(self) -> tuple[Array, Outcome]:
        def compute() -> tuple[Array, Outcome]:
            x, start = self._features, time.perf_counter()
            lda = self._lda(x[self.train])
            seconds = time.perf_counter() - start
            coordinates = lda.transform(x)
            return coordinates, self._outcome(lda.classify(coordinates), seconds, lda, x)

        key = self._key, "discriminant", self.learner.shrinkage, self.learner.responds
        return for_fold(self.context, key, compute, Arms)

    def _train(self, x: Array) -> Outcome:
        if self.learner.is_own:
            with _many_classes_allowed():
                return self._train_own(x)
        start = time.perf_counter()
        x = self.scaling(x).apply(x)
        fitted = self.fit(x[self.train])
        seconds = time.perf_counter() - start
        return self._outcome(fitted.predict(x), seconds, fitted, x)

    def scaling(self, x: Array) -> Scaling:
        """Learned from the training rows among all the rows of x."""
        x = x[self.train]
        mean = x.mean(axis=0)  # distances by inner products fail far from zero
        if self.learner.model in ("knn", "lda"):
            return Scaling(mean)
        x -= mean
        spread = np.sqrt(np.einsum("ij,ij->j", x, x, dtype=float) / len(x)).astype(x.dtype)
        spread = np.where(spread > len(x) * 2e-16 * np.abs(mean), spread, 1)
        if self.learner.model == "logistic" and x.shape[1] > 2 * len(x):
            return Scaling(mean, spread, row_span(x / spread))  # the optimum lies in this span
        return Scaling(mean, spread)

    def fit(self, x: Array) -> Any:
        """The built-in classifier, on the scaled training rows."""
        fits = {"logistic": self._logistic, "lda": self._lda, "svm": self._svm, "knn": self._knn}
        with _many_classes_allowed():
            return fits[self.learner.model](x)

    def _lda(self, x: Array) -> Lda:
        return Lda(self.learner.shrinkage).fit(x, self.y, self.groups, self._priors)

    def _logistic(self, x: Array) -> Any:
        fitted = Logistic().fit(x, self.y)
        if not fitted.converged:
            warn(f"Logistic regression stopped at {MOST_STEPS} steps; try classifier.model=lda.")
        return fitted

    def _svm(self, x: Array) -> Any:
        from sklearn.svm import SVC

        count = len(np.unique(self.y))  # each pair of classes gets a classifier of its own
        what = f"classifier.model=svm with {count:,} classes"
        require(24 * count * len(x), what, "Use classifier.model=lda")
        kernel_megabytes = min(200, budget() / 4e6)
        total_variance = x.shape[1] * x.var()  # for scikit-learn's default gamma, as a number
        return SVC(gamma=1 / (total_variance or 1), cache_size=kernel_megabytes).fit(x, self.y)

    def _knn(self, x: Array) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        sizes, count = np.sort(np.unique(self.y, return_counts=True)[1]), NEIGHBOURS
        if sizes[0] < 3 and sizes[(len(sizes) - 1) // 2] <= 3:  # small classes are the rule
            count = 2 * int(sizes[0]) - 1
            warn(
                f"knn used fewer than {NEIGHBOURS} neighbours, as small classes would be outvoted."
            )
        return KNeighborsClassifier(count).fit(x, self.y)

    def _train_own(self, x: Array) -> Outcome:
        """On the features as they are. Some libraries need classes numbered without a gap."""
        path, params = self.learner.model, dict(self.learner.params)
        present, y = np.unique(self.y, return_inverse=True)
        if isinstance(weights := params.get("class_weight"), dict):
            numbers = dict(zip(self.context.data.labels[self.train], y, strict=True))
            if odd := set(map(str, weights)) - set(self.context.data.labels):
                raise unknown("class in class_weight:", odd.pop(), numbers)
            params["class_weight"] = {
                numbers[str(name)]: w for name, w in weights.items() if str(name) in numbers
            }
        model, start = own_model("classifier", path, params, self.context.seed), time.perf_counter()
        with blaming("classifier", path):
            model.fit(x[self.train], y)
            seconds = time.perf_counter() - start
            return self._outcome(present[np.ravel(model.predict(x))], seconds, model, x)

    def _outcome(
        self, predicted: Array, seconds: float, fitted: Any = None, x: Any = ()
    ) -> Outcome:
        right = float(np.mean(predicted[self.train] == self.y))
        count, present, responses = int(self.classes.max()) + 1, np.unique(self.y), {}
        if self.learner.responds and hasattr(fitted, "predict_proba"):
            responses["predict_proba"] = np.zeros((self.test.sum(), count))
            responses["predict_proba"][:, present] = fitted.predict_proba(x[self.test])
        if self.learner.responds and hasattr(fitted, "decision_function") and len(present) == count:
            responses["decision_function"] = fitted.decision_function(x[self.test])
        return Outcome(predicted[self.test], right, seconds, count, responses)


@contextmanager
def _many_classes_allowed() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield
