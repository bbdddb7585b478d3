"""Does an arm beat chance? A permutation test, which allows for the best of several arms.

Shuffling outcomes against fixed predictions is exact for one held-out set. Under cross-validation
two rows each help to predict the other, which can double the variance. So least squares is refitted
to every shuffle where that is cheap, and elsewhere the shuffles' spread is widened by that much.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcalab.api import Array, Context, plural, random_stream, slices

from .shuffles import Shuffles, held_units

LEVEL = 0.05
MOST_REFITTED = 500  # rows
MOST_SHUFFLES, FEWEST_SHUFFLES, TRIAL_SHUFFLES = 999, 199, 30
CLEAR = 5  # standard deviations of a few shuffles, past which more would change nothing
CELLS = 200_000  # shuffled outcomes that are held at once


class Chance(NamedTuple):
    best: float  # the p-value of the best arm, allowing for its being the best
    by_arm: dict[str, float]
    least: float  # the smallest that these rows could give
    units: int

    def beats(self, arm: str | None = None) -> bool:
        return (self.by_arm[arm] if arm else self.best) <= LEVEL

    def metrics(self, name: str) -> dict[str, float]:
        own = [arm for arm in ("pca", "pls", "method") if arm in self.by_arm]
        by_arm = {f"{name}/chance_p_{arm}": self.by_arm[arm] for arm in own}
        return {f"{name}/chance_p": self.best, **by_arm}

    def opening(self, context: Context) -> str:
        """Of a verdict in which no arm beats chance."""
        if self.least <= LEVEL:
            return f"Nothing beats chance (p = {self.best:.2g})"
        unit = "held-out row" if context.data.groups is None else "held-out group"
        return f"With {plural(self.units, unit)}, nothing can be told from chance"


class FoldScores(NamedTuple):
    """One fold of an arm that is linear in features which were made without the outcomes."""

    train: Array
    test: Array
    scores: Array  # for all the rows


@dataclass
class ChanceTest:
    context: Context
    outcomes: Array  # for all the rows: class numbers, or targets
    held: Array  # the positions of the held-out rows, fold after fold
    said: Mapping[str, Array]  # by arm, for those rows
    refittable: Mapping[str, Sequence[FoldScores]]
    class_weights: Array | None = None  # what a hit is worth; None for a target

    def __post_init__(self) -> None:
        self._rows, self._places = np.unique(self.held, return_inverse=True)
        self._truth = self.outcomes[self._rows]
        units, ordered = held_units(self.context.data, self._rows), self.context.in_time_order
        self._shuffles = Shuffles(self._truth, units, ordered)
        self._one_fit = len(self.context.folds) == 1
        self._refitted = [] if self._one_fit or ordered else list(self.refittable)

    def run(self, ahead: Mapping[str, bool]) -> Chance:
        """An arm that is not `ahead` of the guess that ignores the features has a p-value of 1."""
        units, floor = len(self._shuffles.sizes), 1 / (MOST_SHUFFLES + 1)
        by_arm = dict.fromkeys(self.said, 1.0)
        if not (arms := [arm for arm in self.said if ahead[arm]]):
            every = self._shuffles.every(int(1 / LEVEL) - 1)
            return Chance(1.0, by_arm, floor if every is None else 1 / len(every), units)
        if self._is_clear(arms):
            return Chance(floor, by_arm | dict.fromkeys(arms, floor), floor, units)

        fixed, refits, alike = self._under_shuffles()
        least = float(alike.mean())
        null = {}
        for arm, values in fixed.items():
            if arm in refits:
                null[arm] = _shares_as_high(refits[arm], refits[arm])
                p = max(null[arm][0], _shares_as_high(values, values)[0])
            else:
                null[arm] = _shares_as_high(values, values)
                p = _shares_as_high(np.append(values[0], self._widened(values)[1:]), values[:1])[0]
            if ahead[arm]:
                by_arm[arm] = max(float(p), least)
        smallest = min(by_arm.values())
        best = np.mean(np.min(list(null.values()), axis=0) <= smallest + 1e-12)
        return Chance(max(float(best), smallest), by_arm, least, units)

    def _is_clear(self, arms: Sequence[str]) -> bool:
        """Whether a few shuffles settle it, which needs enough units for a normal tail."""
        if self._shuffles.ordered or len(self._shuffles.sizes) < TRIAL_SHUFFLES:
            return False
        random = random_stream(self.context.seed, "trial shuffles")
        truths = self._truth[self._shuffles.draw(TRIAL_SHUFFLES, random)]
        for arm in arms:
            null = self._widened(self._agreement(arm, truths))
            lead = self._agreement(arm, self._truth[np.newaxis])[0] - null.mean()
            one_hit = 0 if self.class_weights is None else self.class_weights.max()
            if lead <= CLEAR * max(null.std(ddof=1), one_hit):
                return False
        return True

    def _under_shuffles(self) -> tuple[dict[str, Array], dict[str, Array], Array]:
        """Each arm's statistics, the true outcomes' first, and which shuffles changed nothing."""
        fixed: dict[str, list[Array]] = {arm: [] for arm in self.said}
        refits: dict[str, list[Array]] = {arm: [] for arm in self._refitted}
        alike = []
        for truths in self._truths():
            for arm, found in fixed.items():
                found.append(self._agreement(arm, truths))
            for arm, found in refits.items():
                found.append(self._refitted_gain(arm, truths))
            alike.append(self._is_alike(truths))
        return _joined(fixed), _joined(refits), np.concatenate(alike)

    def _truths(self) -> Iterator[Array]:
        """The outcomes as they are, and then under each shuffle, a few shuffles at a time."""
        truth, shuffles = self._truth, self._shuffles
        random, at_once = random_stream(self.context.seed, "shuffles"), 1 + CELLS // len(self.held)
        yield truth[np.newaxis]
        if (every := shuffles.every(MOST_SHUFFLES)) is not None:
            for some in slices(every, at_once):
                yield truth[some][(truth[some] != truth).any(axis=1)]
        elif len(truth) <= MOST_REFITTED:
            key = self._rows.tobytes(), truth.tobytes(), shuffles.ordered
            drawn = self.context.shared(key, lambda: shuffles.draw(MOST_SHUFFLES, random), Shuffles)
            yield from slices(truth[drawn], at_once)
        else:
            for some in slices(np.arange(FEWEST_SHUFFLES), at_once):
                yield truth[shuffles.draw(len(some), random)]

    def _agreement(self, arm: str, truths: Array) -> Array:
        """Of the arm's predictions with each row of `truths`: weighted hits, or a covariance."""
        said, truths = self.said[arm], truths[:, self._places]
        if self.class_weights is None:
            return (truths - self._truth.mean()) @ (said - said.mean())
        return (truths == said) @ self.class_weights[said]

    def _widened(self, values: Array) -> Array:
        return values if self._one_fit else values.mean() + np.sqrt(2) * (values - values.mean())

    def _refitted_gain(self, arm: str, truths: Array) -> Array:
        """The held-out squared error that least squares saves, when fitted to each row anew."""
        columns = [truths]
        if self.class_weights is not None:
            columns = [np.sqrt(w) * (truths == i) for i, w in enumerate(self.class_weights)]
        gain = np.zeros(len(truths))
        for column in columns:
            centred = column - column.mean(axis=1, keepdims=True)
            gain += np.einsum("ij,ij->i", centred @ self._gain_forms[arm], centred)
        return gain

    @cached_property
    def _gain_forms(self) -> dict[str, Array]:
        """By arm, the matrix G for which that gain is yᵀGy."""
        forms = {}
        for arm in self._refitted:
            hats = []
            for train, test, scores in self.refittable[arm]:
                scores = scores - scores[train].mean(axis=0)
                hat = np.zeros((test.sum(), len(self._rows)))
                hat[:, train[self._rows]] = scores[test] @ np.linalg.pinv(scores[train])
                hats.append(hat)
            hat = np.vstack(hats)
            forms[arm] = -hat.T @ hat
            np.add.at(forms[arm], self._places, 2 * hat)
        return forms

    def _is_alike(self, truths: Array) -> Array:
        """Classes that only swap their names are as easy to learn."""
        if self.class_weights is None or self._one_fit:
            return (truths == self._truth).all(axis=1)
        _, first, classes = np.unique(self._truth, return_index=True, return_inverse=True)
        return (truths == truths[:, first[classes]]).all(axis=1)


def can_refit(rows: int, folds: int, k: int, columns: int = 1) -> bool:
    """Whether least squares for every shuffle is cheap, and has rows to spare."""
    is_cheap = columns * rows**2 <= 2 * MOST_REFITTED**2 and folds * rows * k**2 <= 1e7
    return rows <= MOST_REFITTED and is_cheap and 2 * k <= rows


def _shares_as_high(null: Array, values: Array) -> Array:
    """For each value, the share of `null` that reaches it, but for rounding."""
    below = np.searchsorted(np.sort(null), values - 1e-9 * np.abs(null).max())
    return (len(null) - below) / len(null)


def _joined(parts: Mapping[str, list[Array]]) -> dict[str, Array]:
    return {arm: np.concatenate(values) for arm, values in parts.items()}
