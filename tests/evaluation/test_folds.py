import numpy as np
import pytest

from helpers import normal
from pcalab.api import Dataset, Rows
from pcalab.evaluation.folds import CrossValidation, cut_folds, cut_once

LABELS, GROUPS = np.arange(60) % 3, np.arange(60) // 5


def data(**roles):
    return Dataset("test", Rows.of(normal(60, 2)), **roles)


def test_folds_are_stratified_and_each_repeat_tests_every_row_once():
    folds = cut_folds(data(labels=LABELS), CrossValidation(5, 2), 0)
    assert (sum(fold.test.astype(int) for fold in folds) == 2).all()
    assert all((np.bincount(LABELS[fold.test]) == 4).all() for fold in folds)
    assert len({fold.key for fold in folds}) == 10


@pytest.mark.parametrize("labels", [None, LABELS])
@pytest.mark.parametrize(
    "cv", [CrossValidation(), CrossValidation("loo"), CrossValidation(3, 1, True)]
)
def test_a_group_is_never_split(labels, cv):
    grouped = data(labels=labels, groups=GROUPS)
    for fold in [*cut_folds(grouped, cv, 0), cut_once(grouped, cv, 0)]:
        assert fold.test.any() and not set(GROUPS[fold.train]) & set(GROUPS[fold.test])


@pytest.mark.parametrize(("count", "expected"), [(5, 5), ("loo", 58)])
def test_ordered_folds_train_only_on_the_past(count, expected):
    folds = cut_folds(data(labels=LABELS), CrossValidation(count, ordered=True), 0)
    assert len(folds) == expected and folds[-1].test[-1]
    assert all(np.flatnonzero(fold.train).max() < fold.test.argmax() for fold in folds)
