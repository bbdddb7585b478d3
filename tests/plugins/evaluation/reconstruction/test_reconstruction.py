import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import KFold

from helpers import experiment, normal, reference


def errors(x, **config):
    return experiment(x, evaluate=["reconstruction"], **config).metrics


def test_training_error_is_the_dropped_variance():
    x = normal(50, 6) * [6, 5, 4, 3, 2, 1]
    expected = reference(x)[0][2:].sum() * 49 / x.size
    for whiten in ("none", "pca", "zca"):
        assert errors(x, k=2, whiten=whiten)["reconstruction/train_mse"] == pytest.approx(expected)


def test_held_out_error_is_in_original_units_with_scaling_fitted_in_the_fold():
    x = normal(40, 4) * [1, 10, 100, 1000]
    total = 0
    for train, test in KFold(5, shuffle=True, random_state=0).split(x):
        mean = x[train].mean(axis=0)
        scale = x[train].std(axis=0, ddof=1)
        axes = reference(x[train] / scale)[1][:2]
        total += np.sum(((x[test] - mean) / scale @ axes.T @ axes * scale + mean - x[test]) ** 2)
    actual = errors(x, k=2, preprocess="standardize")["reconstruction/test_mse"]
    assert actual == pytest.approx(total / x.size)


@pytest.mark.parametrize("step", ["none", "standardize"])
def test_sparse_rows_give_the_dense_errors(step):
    x = sparse.random_array((60, 30), density=0.2, random_state=0)
    assert errors(x, k=4, preprocess=step) == pytest.approx(
        errors(x.toarray(), k=4, preprocess=step)
    )


def test_sparse_rows_far_from_zero_lose_no_digits():
    x = normal(50, 6) * [6, 5, 4, 3, 2, 1] + 1e7
    expected = reference(x)[0][2:].sum() * 49 / x.size
    actual = errors(sparse.csr_array(x), k=2)
    assert actual["reconstruction/train_mse"] == pytest.approx(expected)
    assert actual == pytest.approx(errors(x, k=2))


def test_a_gap_in_sparse_rows_has_no_error():
    x = sparse.random_array((60, 30), density=0.2, random_state=0).tocsr()
    x.data[5] = np.nan
    assert errors(x, k=4, missing="mean") == pytest.approx(errors(x.toarray(), k=4, missing="mean"))


@pytest.mark.parametrize("step", ["none", "standardize", ["pareto", "standardize"]])
@pytest.mark.parametrize("shape", [(300, 8), (900, 30)])
def test_errors_from_sums_equal_errors_from_rows(step, shape):
    x = 1e4 + normal(*shape) * np.geomspace(40, 0.5, shape[1])
    by_rows = errors(x, k=4, preprocess=step, solver="svd")
    assert errors(x, k=4, preprocess=step) == pytest.approx(by_rows, 1e-9)


def test_errors_hold_when_the_covariance_is_summed_fold_by_fold(monkeypatch):
    x = 1e4 + normal(21_000, 30) * np.geomspace(40, 0.5, 30)
    by_rows = errors(x, k=4, preprocess="none", solver="svd")
    monkeypatch.setattr("pcalab.evaluation.fitter._pays_to_sum_by_folds", lambda *_: True)
    assert errors(x, k=4, preprocess="none") == pytest.approx(by_rows, 1e-9)


@pytest.mark.parametrize("step", ["snv", ["snv", "standardize"], ["standardize", "snv"]])
def test_errors_from_sums_hold_after_a_step_without_an_inverse(step):
    x = 20 + normal(300, 8)
    by_rows = errors(x, k=3, preprocess=step, solver="svd")
    assert errors(x, k=3, preprocess=step) == pytest.approx(by_rows, 1e-9)


def test_the_unit_depends_on_the_steps_that_cannot_be_undone():
    run = experiment(20 + normal(30, 8), preprocess=["snv", "pareto"], evaluate=["reconstruction"])
    declared = run.evaluations["reconstruction"].declared
    assert declared["reconstruction/test_mse"].depends_on == ("snv", "data.changes")
