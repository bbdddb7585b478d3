"""On ample data, the held-out error comes from one fold, unless a few rows would be missed."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold

from helpers import experiment, ids_in, normal

X = normal(42_000, 4) @ normal(4, 50, 1) + normal(42_000, 50, 2) * (1 + normal(42_000, 1, 3) ** 2)


def five_folds(x):
    squares = 0
    for train, test in KFold(5, shuffle=True, random_state=0).split(x):
        pca = PCA(4).fit(x[train])
        squares += np.square(pca.inverse_transform(pca.transform(x[test])) - x[test]).sum()
    return squares / x.size


def run(x, **keys):
    outcome = experiment(x, k=4, evaluate=["reconstruction"], **keys)
    findings = ids_in(outcome.evaluations["reconstruction"].findings)
    return outcome.metrics["reconstruction/test_mse"], "reconstruction.one_fold" in findings


def test_one_fold_estimates_all_five_though_the_rows_differ_in_difficulty():
    error, is_from_one_fold = run(X)
    assert is_from_one_fold
    assert error == pytest.approx(five_folds(X), rel=1e-3)


def test_a_row_that_makes_its_own_component_brings_back_all_the_folds():
    x = X.copy()
    x[7, 3] = 1e4
    error, is_from_one_fold = run(x)
    assert not is_from_one_fold
    assert error == pytest.approx(five_folds(x), rel=1e-6)


@pytest.mark.parametrize("cv", [{"folds": 3}, {"repeats": 2}, {"serial": True}])
def test_other_folds_than_the_default_are_all_used(cv):
    assert not run(X, cv=cv)[1]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_row_that_decides_a_column_s_scale_brings_back_all_the_folds(form):
    x = X.copy()
    assert run(form(x), preprocess="standardize")[1]
    x[:, 0] = 0.01 * normal(len(x), 1, 4)[:, 0]
    x[7, 0] = 1000
    assert not run(form(x), preprocess="standardize")[1]
