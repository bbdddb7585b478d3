import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import fractional_matrix_power

from helpers import SOLVERS, experiment, normal, planted
from pcalab import UserError


def model(x, **config):
    return experiment(x, evaluate=[], **config).model


@pytest.mark.parametrize("ddof", [0, 1])
def test_standardized_eigenvalues_are_the_correlation_matrix_s(ddof):
    x = normal(30, 4) @ normal(4, 4, 1) * [1, 10, 100, 1000]
    found = model(x, k="all", preprocess="standardize", ddof=ddof).explained_variance
    assert_allclose(found, np.linalg.eigvalsh(np.corrcoef(x.T))[::-1])
    assert_allclose(
        model(x, k="all", ddof=ddof).explained_variance.sum(), x.var(0, ddof=ddof).sum()
    )


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_share_takes_the_fewest_components_that_reach_it(solver):
    spreads = 0.95 ** np.arange(60)
    expected = np.argmax(np.cumsum(spreads**2) / np.sum(spreads**2) >= 0.97) + 1
    assert model(planted(200, 80, spreads), k=0.97, solver=solver).k == expected > 32


def test_whitening():
    x = normal(100, 4) @ normal(4, 4, 1) + 7
    pca, zca = (model(x, k="all", whiten=kind) for kind in ("pca", "zca"))
    assert_allclose(np.cov(pca.transform(x).T), np.eye(4), atol=1e-9)
    root = fractional_matrix_power(np.cov(x.T), -0.5)
    assert_allclose(zca.transform(x), (x - x.mean(axis=0)) @ root, atol=1e-8)
    for fitted in (pca, zca):
        assert_allclose(fitted.inverse_transform(fitted.transform(x)), x)
    assert model(x, k=2, whiten="zca").transform(x).shape == (100, 4)


@pytest.mark.parametrize("solver", SOLVERS)
def test_copied_columns_lower_the_rank(solver):
    x = normal(100, 10)
    x[:, 7:] = x[:, :1]
    run = experiment(x, k="all", solver=solver, evaluate=[])
    assert run.model.k == 7
    assert "fit.low_rank" in run.warning_ids
    assert "rank 7" in run.warnings


def test_a_constant_column_is_not_scaled_up():
    x = np.column_stack([normal(1000, 2), np.full(1000, np.log(1e-5))])
    x[::3, 2] = np.nextafter(x[0, 2], 0)
    assert model(x, k=2, preprocess="standardize").total_variance == pytest.approx(2)


@pytest.mark.parametrize("step", ["none", "standardize"])
def test_no_variance_is_an_error(step):
    with pytest.raises(UserError, match="no variance"):
        model(np.full((30, 3), 0.1), preprocess=step)


def test_generators_make_their_points():
    cars = model({"name": "cars"}, k="all").explained_variance_ratio
    assert cars[-1] < 1e-4 < 1e-2 < cars[-2]
    assert model({"name": "pilots"}, k=1).explained_variance_ratio[0] > 0.9
    planted_data = {"name": "synthetic", "rank": 3, "largest": 4, "smallest": 1, "noise": 0}
    assert_allclose(model(planted_data, k="all").explained_variance, [16, 4, 1])


def test_a_fold_does_not_repeat_the_warning_of_a_low_rank():
    x = planted(40, 6, [3, 2, 1])
    ids = experiment(x, k=5, evaluate=["reconstruction"]).warning_ids
    assert ids.count("fit.low_rank") == 1
