"""Confidence intervals for cross-validated scores."""

from typing import NamedTuple

import numpy as np
import scipy

from ..data.blocks import Array


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def corrected_interval(
    scores: Array, sizes: Array, test_to_train: float, least_variance: float = 0.0
) -> Interval:
    """A 95% interval for the mean of per-fold scores, by Nadeau and Bengio's correction.

    Folds share training rows, so their scores agree more than independent ones would; the
    correction adds `test_to_train` to the usual 1 / folds. A few folds can still agree by luck,
    so the variance is never taken below `least_variance`, that of the rows alone.
    """
    folds, mean = len(scores), float(np.average(scores, weights=sizes))
    half = 1.96 * least_variance**0.5
    if folds > 1:
        variance = (1 / folds + test_to_train) * np.var(scores, ddof=1)
        half = max(half, float(scipy.special.stdtrit(folds - 1, 0.975) * np.sqrt(variance)))
    return Interval(mean, mean - half, mean + half)
