"""What an evaluator gets: the data, the model, the folds, and a way to refit."""

import copy
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..base.cache import Cache
from ..base.errors import Failure, Skip, UserError, collect_warnings, warn
from ..base.resources import budget
from ..data.blocks import Array
from ..data.dataset import Dataset
from ..data.masks import Mask
from ..data.rows import Rows
from ..data.schema import Schema
from ..fitting.axes import Axes
from ..fitting.contracts import Fitted, Head, Method
from ..fitting.fit import Fit, Recipe, ShareOfVariance, apply_rule, check_count, fit, prepare
from ..fitting.leading import with_leading
from ..fitting.methods import fit_method
from ..fitting.model import Model
from ..fitting.steps import Step
from ..registry.host import installed
from .copies import MATTERS, with_copies_grouped
from .folds import CrossValidation, Fold, cut_folds, cut_once
from .leaks import describe_leak
from .refitting import Refit, Refitter, fit_at_most
from .sampling import Outcome, sampled_rows
from .serial import is_serial

T = TypeVar("T")
MANY_FOLDS = 25  # past which only their models are cached, and not their rows
FEW_ROWS = 20_000  # in more, copies are sought only among the rows that an evaluator samples


class Context:
    """One fitted run.

    `model` is always PCA's, and `method` is the model of the run's other method, if it has one.
    `data` holds the rows in their original units, and `model` was fitted on all of them, unless
    some are a validation set. `matrix` and `solution` are what its solver saw and found.
    """

    def __init__(
        self,
        data: Dataset,
        recipe: Recipe,
        cv: CrossValidation,
        seed: int,
        plugins: Mapping[str, Any],
        cache: Cache,
    ):
        self.seed = seed
        # The split that takes the place of the folds, if there is one
        self.held_out = "validation" if data.has("validation") else None
        self._recipe, self._cv, self._plugins, self._cache = recipe, cv, plugins, cache
        self._grouping = ""  # says why, if the groups are ours
        if len(data) <= FEW_ROWS and data.rows.array is not None:
            data, self._grouping = self._grouped(data)
        self.data = self._unsampled = data
        self._training = _among(data, cache, "train")
        self._guessed_serial = cv.serial == "auto" and not cv.ordered
        if self._guessed_serial:
            serial = cache.get((data.fingerprint, "serial"), lambda: is_serial(self._training))
            self._cv = replace(cv, serial=serial)
        # What the evaluator fitted in `evaluate`, once it is given the test rows
        self.heads: Mapping[str, Fitted[Head]] = {}
        self._said: set[str] = set()
        self._evaluator: Any = None
        self._pca = Fitted(installed().ours("method", lambda cls: cls.principal)(), {})
        steps, fitted = self._fit_all()
        self.model = self._model(steps, fitted.axes)
        _check_names(self.model)
        self.matrix, self.solution = fitted.matrix, fitted.solution
        self.method: Model | None = None
        self.method_seconds: float | None = None  # of its fit
        if recipe.method:
            _check_signs(recipe.method, self.model, self.matrix.rows, self._training)
            found = self._fit_method(self.model, self._training, self.matrix.rows)
            self.method, self.method_seconds = found

    @property
    def final(self) -> Model:
        """The model that the run saves: that of its method, which may be PCA."""
        return self.method or self.model

    @property
    def leading(self) -> Model:
        """`final`, with a PCA's first few components even if it keeps fewer. For figures."""
        key = self._training.fingerprint, self._recipe.preparation, "leading"
        once = partial(self._cache.get, key)
        return self.method or with_leading(self.model, self.matrix, self.solution, once)

    @property
    def large(self) -> bool:
        """Whether the data is too large to refit for every fold."""
        rows = self.data.rows
        return len(rows) > 1e6 or rows.entries * (10 if rows.sparse else 1) > 2e8

    @property
    def in_time_order(self) -> bool:
        """Whether the rows are a time series, so that neighbours are not independent."""
        return self._cv.ordered or self._cv.serial is True

    @property
    def folds(self) -> list[Fold]:
        """The folds that every evaluator shares. Large data, or a fixed split, has a single one."""
        if self.held_out:
            return [Fold(self.data.split == "train", self.data.split == self.held_out)]
        if self._grouping:
            warn(self._grouping)
        cv = self._cv
        if self._guessed_serial and cv.serial:
            if cv.folds == "loo" and not self.large:  # the user's key wins over the guess
                cv = replace(cv, serial=False)
                effect = "leave-one-out flatters the scores. cv.folds=5 holds out blocks of time."
            else:
                effect = "the held-out rows are blocks of time. cv.serial=false shuffles them."
            warn(f"Neighbouring rows resemble each other, as in a time series, so {effect}")
        key = self.data.fingerprint, cv, self.seed
        if self.large:
            return self._cache.get(key, lambda: [cut_once(self.data, cv, self.seed)])
        return self._cache.get(key, lambda: cut_folds(self.data, cv, self.seed))

    @property
    def training(self) -> "Context":
        """This run with only the rows that the model was fitted on."""
        own = copy.copy(self)
        own.data, own._unsampled, own.held_out = self._training, self._training, None
        return own

    def leak(self) -> str | None:
        """A warning, if so many held-out rows have a copy in training that scores are too good.

        That can be only with the user's own split or groups.
        """
        if not self.held_out and (self.data.groups is None or self._grouping):
            return None
        key = self.data.fingerprint, self._cv, self.seed, self.held_out, "leak"
        return self._cache.get(key, lambda: describe_leak(self.data, self.folds, MATTERS))

    def refit(self, fold: Fold, k: int | None = None) -> Model:
        """The same recipe, or one with another k, fitted on the fold's training rows alone."""
        with self._in_a_fold():
            return self._model(*self._refit(fold, k or self._recipe.k))

    def refit_method(self, fold: Fold) -> Model:
        """The run's method, or else PCA, fitted on the fold's training rows alone."""
        pca = self.refit(fold)
        if not self.method or self._is_own(fold):
            return self.method or pca

        def compute() -> Model:
            training = self.data.take(np.flatnonzero(fold.train))
            return self._fit_method(pca, training, training.rows.map(pca.prepare))[0]

        key = self.data.fingerprint, self._recipe, self.seed, fold.key, "method"
        with self._in_a_fold():
            return self._cache.get(key, compute)

    def scatter(self, model: Model, mask: Mask | None = None) -> Array | None:
        """The d × d products of the prepared rows under a mask, about the model's mean.

        `model` is the run's own or a refit. None unless they follow from shared sums.
        """
        if self.held_out:
            return None
        return Refitter(self.data, self._recipe, self._cache).scatter(model, mask)

    def fit(self, rows: Rows, k: int | None = None) -> Model:
        """The same recipe, fitted on other rows."""
        steps, matrix = prepare(self._recipe, rows, Cache(), None)
        return self._model(*fit_at_most(self._recipe, k or self._recipe.k, steps, matrix))

    def shared(self, key: Any, compute: Callable[[], T], by: Hashable = None) -> T:
        """`compute()`, done once in a sweep for this evaluator, data, preprocessing and seed.

        The key must hold everything else that the value depends on, such as a fold's `key`.
        `by` takes the place of the evaluator and its options: all that name the same class or
        function there share the value.
        """
        owner = self._evaluator if by is None else by
        run = self.data.fingerprint, self._recipe.preparation, self.seed
        return self._cache.get((owner, run, key), compute)

    def sample(self, most_rows: int, outcome: Outcome | None = None) -> "Context":
        """This run with its data in memory, cut to a seeded sample if a dense copy is too large.

        The sample has the rows with an `outcome` first, and enough of each rare class.
        """
        width = max(self.data.rows.width, self.matrix.shape[1])
        size = min(most_rows, max(10, budget() // (64 * width)))
        if len(self.data) <= min(size, FEW_ROWS) and self.data.rows.array is not None:
            return self

        def compute() -> tuple[Dataset, str]:
            which = sampled_rows(self.data, size, self.seed, self.held_out, outcome)
            data = self.data if len(which) == len(self.data) else self.data.take(which)
            return self._grouped(data.sample(len(data)))

        key = self.data.fingerprint, "sample", size, self.seed, self.held_out, outcome
        sampled = copy.copy(self)
        sampled.data, grouping = self._cache.get(key, compute)
        sampled._grouping = grouping or self._grouping
        return sampled

    def repeated(self, most_rows: int) -> "Context":
        """This run with each row as often as its weight says, and its copies in one group."""
        if (weights := self.data.weights) is None:
            return self
        if np.any(weights % 1) or weights.sum() > most_rows:
            raise Skip(f"it takes only whole weights that add up to at most {most_rows:,}")

        def compute() -> Dataset:
            data = self.data.sample(len(self.data))
            groups = np.arange(len(data)) + 1 if data.groups is None else data.groups
            plain = replace(
                data, rows=replace(data.rows, weights=None), weights=None, groups=groups
            )
            return plain.take(np.repeat(np.arange(len(data)), weights.astype(int)))

        own = copy.copy(self)
        own.data = own._unsampled = self._cache.get((self.data.fingerprint, "repeated"), compute)
        own._training = _among(own.data, self._cache, "train")
        return own

    def _grouped(self, data: Dataset) -> tuple[Dataset, str]:
        if self.held_out:  # no folds are cut
            return data, ""
        return self._cache.get((data.fingerprint, "copies"), lambda: with_copies_grouped(data))

    def sample_note(self) -> list[str]:
        """A finding that says so, if `data` is a sample."""
        n, total = (
            np.isin(data.split, ["train", self.held_out]).sum() if self.held_out else len(data)
            for data in (self.data, self._unsampled)
        )
        return [f"This used a seeded sample of {n:,} of the {total:,} rows."] if n < total else []

    def plugin(self, name: str) -> Any:
        """A plugin that the evaluator names in `uses`, with the user's options."""
        return self._plugins[name]

    def choose(self, rule: Any) -> int:
        """The k that a rule, or a share of the variance, picks for this run's matrix."""
        rule = ShareOfVariance(rule) if isinstance(rule, float) else rule
        return apply_rule(rule, self._recipe.solver, self.matrix)[0]

    def _model(self, steps: Sequence[Step], axes: Axes) -> Model:
        """It takes rows as `data` has them."""
        inputs = Schema(self.data.features)
        return Model(inputs, tuple(steps), self._pca, axes, self._pca.plugin.prefix)

    def _fit_all(self) -> tuple[list[Step], Fit]:
        with collect_warnings() as messages:
            refitter = Refitter(self._training, self._recipe, self._cache)
            steps, matrix = refitter.whole()
            recipe = self._recipe
            if isinstance(recipe.k, int) and recipe.method and recipe.method.unbounded:
                recipe = replace(recipe, k=min(recipe.k, matrix.max_rank))
            elif isinstance(recipe.k, int):
                check_count(recipe.k, matrix)
            (n, d), cv = matrix.shape, self._cv
            in_turn = cv.repeats == 1 and not self.in_time_order and cv.folds in range(MANY_FOLDS)
            if n * d * d > 1e10 and in_turn and not (self.large or self.held_out):
                with suppress(Skip):
                    refitter.sum_by(self.folds)
            fitted = fit(recipe, matrix)
        for message in messages:
            self._is_new(message)
            warn(message)
        return steps, fitted

    def _fit_method(self, pca: Model, data: Dataset, rows: Rows) -> tuple[Model, float]:
        recipe = self._recipe
        assert recipe.method
        prepared = replace(data, rows=rows, features=pca.prepared_features)
        with collect_warnings() as messages:
            found = fit_method(recipe.method, prepared, pca, recipe, self.seed)
        for message in messages:
            if self.method is None:  # the run's own fit, which its folds need not repeat
                self._is_new(message)
            warn(message)
        return found

    @contextmanager
    def _in_a_fold(self) -> Iterator[None]:
        with collect_warnings() as messages:
            try:
                yield
            except UserError as error:
                raise Skip(f"a training fold could not be fitted. {error}") from None
        for message in messages:
            if self._is_new(message):
                warn(f"In cross-validation: {message}")

    def _is_own(self, fold: Fold) -> bool:
        """Whether the fold trains on the rows of the run's own fit."""
        return bool(self.held_out) and np.array_equal(fold.train, self.data.split == "train")

    def _refit(self, fold: Fold, k: Any) -> Refit:
        if self._is_own(fold):
            prepared = Refitter(self._training, self._recipe, self._cache).whole()
            return fit_at_most(self._recipe, k, *prepared)
        few = self._cv.folds != "loo" and self._cv.folds * self._cv.repeats <= MANY_FOLDS
        return Refitter(self.data, self._recipe, self._cache).refit(fold, k, few)

    def _is_new(self, message: str) -> bool:
        """Folds repeat the warnings of the whole fit, and each other's, with other numbers."""
        gist = re.sub(r"[\d.,e+-]", "", message)
        new = gist not in self._said
        self._said.add(gist)
        return new


def _check_names(model: Model) -> None:
    if len(model.prepared_features) != len(model.mean):
        raise Failure("A preprocessor that changes the count of columns must give their `names`.")


def _check_signs(method: Method, pca: Model, prepared: Rows, data: Dataset) -> None:
    if method.nonnegative and (cell := prepared.find(lambda x: x < 0)):
        raise UserError(
            f"method={method.name} takes no negative value, but row "
            f"{data.row_names(np.array([cell[0]]))[0]}, column {pca.prepared_features[cell[1]]!r} "
            "has one after preprocessing. Correct it, or choose another method."
        )


def _among(data: Dataset, cache: Cache, *splits: str) -> Dataset:
    if data.split is None:
        return data
    return cache.get((data.fingerprint, splits), lambda: data.among(*splits))


def without_test_rows(data: Dataset, cache: Cache) -> Dataset:
    return _among(data, cache, "train", "validation")


def on_test_rows(context: Context, data: Dataset, heads: Mapping[str, Fitted[Head]]) -> Context:
    """The context with all the data, and one fold that holds out the test rows."""
    own = copy.copy(context)
    own.data, own._unsampled, own.held_out = data, data, "test"
    own.heads = heads
    return own


def context_for(evaluator: Any, context: Context) -> Context:
    """The context as one evaluator gets it, so that what it shares is its own."""
    own = copy.copy(context)
    own._evaluator = evaluator
    return own
