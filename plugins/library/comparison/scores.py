"""The one comparison: arms scored on the same held-out rows, and paired intervals between them.

Each score is written as the mean of a value for each row, so one interval serves them all.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import scipy

from pcalab.api import (
    Array,
    Context,
    Fold,
    Interval,
    Metric,
    Skip,
    corrected_interval,
    plural,
    warn,
)

from .shuffles import held_units

T = TypeVar("T")
SLICES = 10  # of a single held-out set, by which a sweep tells a difference from luck
# Each row also trains the other folds' models, which makes the variance 1 to 2 times that of the
# rows alone. benchmarks/intervals.py checks the middle of that range.
SHARED_TRAINING = 1.5


def folds_with(context: Context, known: Array, what: str) -> list[Fold]:
    """The folds in which some held-out row has a known outcome."""
    if not (folds := [fold for fold in context.folds if known[fold.test].any()]):
        raise Skip(f"no {context.held_out or 'held-out'} row has a {what}")
    return folds


def for_fold(context: Context, key: Any, compute: Callable[[], T], by: Any) -> T:
    """Something as large as a fold's rows: shared across a sweep, unless the folds are many."""
    return context.shared(key, compute, by) if len(context.folds) <= 25 else compute()


def leaks(context: Context) -> list[str]:
    """The opening of a verdict whose held-out rows are not new."""
    leak = context.leak()
    if leak and not context.held_out:  # the host warns of a fixed split
        warn(leak)
    return [leak] if leak else []


def how_held_out(context: Context, sizes: Array) -> str:
    if context.held_out:
        return plural(int(sizes[0]), f"{context.held_out} row")
    return plural(len(sizes), "fold")


@dataclass(frozen=True)
class Comparison:
    values: Mapping[str, Array]  # by arm: for each held-out row, fold after fold
    sizes: Array  # the held-out rows in each fold
    trained: Sequence[int]  # the training rows in each fold
    step: float | None = 1  # how far two values can differ; None if only the rows can tell
    units: Array | None = None  # for each value, the number of its group, or else of its row
    ordered: bool = False

    def score(self, arm: str) -> float:
        return float(self.values[arm].mean())

    def by_fold(self, arm: str) -> Array:
        return _means(self.values[arm], self.sizes)

    def interval(self, arm: str) -> Interval:
        return self._interval(self.values[arm])

    def difference(self, arm: str, other: str) -> Interval:
        return self._interval(self.values[arm] - self.values[other])

    def metrics(self, name: str, *pairs: tuple[str, str]) -> dict[str, float]:
        """NAME/ARM for every arm, and NAME/A_minus_B with its interval for each pair."""
        found = {f"{name}/{arm}": self.score(arm) for arm in self.values}
        for arm, other in pairs:
            key = f"{name}/{arm}_minus_{other}"
            gap = self.difference(arm, other)
            found |= {key: gap.mean, f"{key}_low": gap.low, f"{key}_high": gap.high}
        return found

    def with_folds(self, metric: Metric, values: Array) -> Metric:
        """The declaration of a metric that pools these values."""
        sizes, refitted = self.sizes, len(self.sizes) > 1
        if not refitted:
            sizes = np.bincount(np.arange(len(values)) % SLICES)
        means = _means(values, sizes)
        by_fold: Any = np.sqrt(means) if metric.pooled == "root_mean_square" else means
        return replace(metric, by_fold=by_fold, fold_rows=list(sizes), refitted=refitted)

    def _interval(self, values: Array) -> Interval:
        """From the spread of the rows' values (Bayle et al. 2020), summed within each unit."""
        rows = min(len(values), int(self.sizes[-1] + self.trained[-1]))  # repeats add none
        units = np.arange(len(values)) if self.units is None else self.units
        mean, count = float(values.mean()), min(int(units.max()) + 1, rows)
        variance = np.square(np.bincount(units, values - mean)).sum() / len(values) ** 2
        # A rare class's rows are few and weigh much. Squared errors have a long tail.
        freedom = max(rows / (self.step or 2), 1)
        if count < rows:
            variance *= count / (count - 1)
            freedom = min(freedom, count - 1)
        step = self.step or np.abs(values - (mean if rows > 3 else 0)).max()
        variance += (step / rows) ** 2  # one more row might differ by that much
        if self.ordered:  # neighbours in time are alike, which only whole folds show
            ratio = self.sizes.mean() / np.mean(self.trained)
            found = corrected_interval(_means(values, self.sizes), self.sizes, ratio, variance)
        else:
            variance *= SHARED_TRAINING if len(self.sizes) > 1 else 1
            half = float(scipy.special.stdtrit(freedom, 0.975) * np.sqrt(variance))
            found = Interval(mean, mean - half, mean + half)
        return found if self.step is None else Interval(*np.clip(found, -1, 1).tolist())


def compare(
    context: Context,
    values: Mapping[str, Array],
    folds: Sequence[Fold],
    step: float | None = 1,
) -> Comparison:
    """`folds` hold only the rows that were trained on or scored."""
    sizes = np.array([fold.test.sum() for fold in folds])
    trained = [int(fold.train.sum()) for fold in folds]
    units = held_units(context.data, held_rows(folds))
    return Comparison(values, sizes, trained, step, units, context.in_time_order)


def held_rows(folds: Sequence[Fold]) -> Array:
    """Their positions, fold after fold."""
    return np.concatenate([np.flatnonzero(fold.test) for fold in folds])


def balanced(hits: Comparison, truth: Array) -> Comparison:
    """Balanced accuracy. A row varies about its own class's recall, and weighs more if rare."""
    _, classes, counts = np.unique(truth, return_inverse=True, return_counts=True)
    weights = (len(truth) / (len(counts) * counts))[classes]
    values = {}
    for arm, right in hits.values.items():
        recall = np.bincount(classes, right) / counts
        values[arm] = recall.mean() + weights * (right - recall[classes])
    return replace(hits, values=values, step=weights.max())


def root_mean_square(errors: Array) -> Array:
    """Values whose mean is the RMSE, and which vary as it does (the delta method)."""
    pooled = np.sqrt(np.mean(np.square(errors)))
    return (np.square(errors) / (pooled or 1) + pooled) / 2


def winner(gap: Interval, first: str, second: str, better: str = "higher") -> str:
    if gap.low <= 0 <= gap.high:
        return f"{first} and {second} cannot be told apart"
    if (gap.low > 0) != (better == "higher"):
        first, second = second, first
    return f"{first} does better than {second}"


def in_points(gap: Interval) -> str:
    """A small end keeps one digit, since its side of zero decides the verdict."""
    points = (100 * value for value in gap)
    mean, low, high = (f"{x:+.1g}" if 1e-4 <= abs(x) < 0.05 else f"{x:+z.1f}" for x in points)
    return f"{mean} points (95% interval {low} to {high})"


def in_units(gap: Interval) -> str:
    mean, low, high = (f"{x:+,.0f}" if abs(x) >= 999 else f"{x:+.3g}" for x in gap)
    return f"{mean} (95% interval {low} to {high})"


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 9999 else f"{value:.4g}"


def _means(values: Array, sizes: Array) -> Array:
    return np.add.reduceat(values, np.cumsum(sizes) - sizes) / sizes
