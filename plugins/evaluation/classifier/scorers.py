"""scikit-learn's scorers, applied to what a classifier said of the held-out rows."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names

from pcalab.api import Array, UserError, unknown, warn

from .arms import Outcome


def check_names(names: Sequence[str]) -> None:
    for name in names:
        if name not in get_scorer_names():
            raise unknown("classifier.scores", name, get_scorer_names())
        if re.search("r2|error|deviance|explained_variance", name):
            raise UserError(f"classifier.scores has {name}, which is for numbers: see data.target.")


def by_fold(name: str, outcomes: Sequence[Outcome], truths: Sequence[Array]) -> list[float]:
    """A score for each fold; or if a fold lacks a class, one for all the rows together."""
    classes = len(np.unique(np.concatenate(truths)))
    if all(len(np.unique(truth)) == classes for truth in truths):
        return [_score(name, [one], truth) for one, truth in zip(outcomes, truths, strict=True)]
    if len(outcomes) > 1 and re.search("auc|average_precision", name):
        warn(
            f"A fold lacks a class, so {name} ranks rows that different models scored, and comes "
            "out too low. Use fewer cv.folds."
        )
    return [_score(name, outcomes, np.concatenate(truths))]


class _Replay(ClassifierMixin, BaseEstimator):
    """A classifier that repeats stored answers, by the names of the methods that gave them."""

    def __init__(self, answers: dict[str, Array], classes: Array):
        self.classes_ = classes
        for method, answer in answers.items():
            setattr(self, method, _Answer(method, answer))


class _Answer:
    def __init__(self, method: str, answer: Array):
        self.__name__, self.answer = method, answer

    def __call__(self, rows: object) -> Array:
        return self.answer


def _score(name: str, outcomes: Sequence[Outcome], truth: Array) -> float:
    methods = set.intersection(*(set(one.responses) for one in outcomes))
    answers = {key: np.concatenate([one.responses[key] for one in outcomes]) for key in methods}
    answers["predict"] = np.concatenate([one.predicted for one in outcomes])
    replay = _Replay(answers, np.arange(outcomes[0].classes))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a class that is never predicted has precision 0
        return float(get_scorer(name)(replay, truth[:, np.newaxis], truth))
