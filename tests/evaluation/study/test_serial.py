"""A time series is recognised, and is cross-validated in blocks of time."""

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn import datasets

from helpers import experiment, normal
from pcalab.api import Dataset
from pcalab.evaluation.folds import CrossValidation, cut_folds
from pcalab.evaluation.study.serial import is_serial


def series(n, d, correlation, seed):
    shocks = normal(n + 300, d, seed) * np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks, axis=0)[300:]


@pytest.mark.parametrize("correlation", [0.6, 0.9, 0.99])
def test_a_time_series_is_noticed_and_the_same_rows_shuffled_are_not(correlation):
    x = series(500, 3, correlation, 0) @ normal(3, 10, 99) + 0.3 * normal(500, 10, 1000)
    assert is_serial(Dataset("plant", x))
    assert not is_serial(Dataset("plant", np.random.default_rng(0).permutation(x)))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_sorted_rows_are_no_time_series(name):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert not is_serial(Dataset(name, x))
    x, y = (z[np.random.default_rng(0).permutation(len(y))] for z in (x, y))
    for key in (y, *x.T[:10]):
        assert not is_serial(Dataset(name, x[np.argsort(key, kind="stable")]))
    assert not is_serial(Dataset(name, x[np.lexsort((x[:, 2], y))]))


@pytest.mark.parametrize("labels", [None, np.repeat(["a", "b"], 500)])
def test_blocks_hold_out_each_row_once_and_train_on_no_neighbour(labels):
    data = Dataset("plant", series(1000, 4, 0.8, 0), labels=labels)
    folds = cut_folds(data, CrossValidation(serial=True), 0)[0]
    assert (np.sum([fold.test for fold in folds], axis=0) == 1).all()
    for fold in folds:
        apart = np.abs(np.flatnonzero(fold.train) - np.flatnonzero(fold.test)[:, np.newaxis])
        assert 8 <= apart.min() <= 16  # 0.8 to the 10th is 0.1
        assert labels is None or set(labels[fold.train]) == {"a", "b"}


def test_neighbours_do_not_flatter_a_regression_and_the_user_can_overrule():
    walks = series(300, 41, 0.98, 0)
    data = Dataset("walks", walks[:, 1:], targets=walks[:, 0])  # the target is unrelated
    guessed = experiment(data, k=30, evaluate=["regression"], cv={"serial": "auto"})
    assert "validation.time_blocks" in guessed.warning_ids
    assert guessed.metrics["r2/pca"] < 0.2
    shuffled = experiment(data, k=30, evaluate=["regression"], cv={"serial": False})
    assert "validation.time_blocks" not in shuffled.warning_ids
    assert shuffled.metrics["r2/pca"] > 0.7
