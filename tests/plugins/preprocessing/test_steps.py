import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from helpers import experiment, message, normal, planted, reference
from pcalab import UserError
from pcalab.api import Dataset, Rows, build
from pcalab.base.errors import collect_warnings

X = np.exp(normal(40, 15) / 2) * np.arange(1, 16)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["pareto"], X / np.sqrt(X.std(axis=0, ddof=1))),
        (["robust"], X / stats.iqr(X, axis=0)),
        (["log"], np.log(1 + X)),
        (["normalize"], X / np.linalg.norm(X, axis=1, keepdims=True)),
        (["snv"], stats.zscore(X, axis=1, ddof=1)),
        (["log", "standardize"], stats.zscore(np.log(1 + X), ddof=1)),
        (["standardize", "log", "log"], np.log1p(np.log1p(X / X.std(axis=0, ddof=1)))),
    ],
)
def test_steps_in_order(steps, expected):
    model = experiment(X, preprocess=steps, k=3, evaluate=[]).model
    assert_allclose(model.explained_variance, reference(expected)[0][:3])


def test_savgol_differentiates_a_parabola_exactly():
    t = np.arange(20.0)
    assert_allclose(build("savgol", derivative=1).apply(t[None] ** 2, {}), [2 * t], atol=1e-9)


def test_sparse_counts_stay_sparse():
    counts = sparse.csr_array(np.random.default_rng(0).poisson(0.5, (30, 12)))
    config = {
        "preprocess": ["normalize", "log", "standardize"],
        "normalize": {"by": "total", "to": 100},
    }
    run = experiment(counts, k=2, evaluate=[], **config)
    assert sparse.issparse(run.model.prepare(counts))
    logged = np.log1p(100 * counts.toarray() / np.maximum(counts.sum(axis=1), 1)[:, None])
    assert_allclose(run.model.explained_variance, reference(stats.zscore(logged, ddof=1))[0][:2])


@pytest.mark.parametrize(
    ("steps", "units"),
    [(["log", "robust"], "model.original_units"), (["snv", "pareto"], "model.units_after")],
)
def test_the_reconstruction_error_says_where_it_is_measured(steps, units):
    run = experiment(X, preprocess=steps, k="all", evaluate=["reconstruction"])
    assert run.model.units.id == units
    assert run.model.units.arguments.get("steps", "snv") == "snv"
    assert run.model.units in run.evaluations["reconstruction"].findings[0]
    assert run.metrics["reconstruction/train_mse"] < 1e-20


def test_log_refuses_what_it_cannot_take():
    with pytest.raises(UserError, match="above -1"):
        experiment(-X, preprocess="log")


def with_gaps(x, share=0.2, seed=0):
    return np.where(np.random.default_rng(seed).random(x.shape) < share, np.nan, x)


@pytest.mark.parametrize("shape", [(300, 12), (60, 200)])
def test_iterative_halves_the_mean_s_error_on_training_and_new_rows(shape):
    truth = planted(2 * shape[0], shape[1], [9, 7, 5], 0.05) * np.arange(1, shape[1] + 1) + 50
    gappy, errors = with_gaps(truth), {}
    for name in ("mean", "iterative"):
        imputer = build(name)
        filled = imputer.apply(gappy, imputer.fit(Rows.of(gappy[: shape[0]]), 1))
        assert_array_equal(filled[~np.isnan(gappy)], truth[~np.isnan(gappy)])
        errors[name] = np.sqrt(np.square(filled - truth).reshape(2, -1).mean(axis=1))
    assert (errors["iterative"] < 0.25 * errors["mean"]).all()


def test_imputation_is_fitted_inside_the_folds():
    x = np.array([[1.0, 2], [2, np.nan], [4, 1], [7, 9], [3, 30]])
    total = 0
    for i in range(5):
        train = np.delete(x, i, axis=0)
        mean = np.nanmean(train, axis=0)
        axis = reference(np.where(np.isnan(train), mean, train))[1][0]
        total += np.nansum((np.nan_to_num(x[i] - mean) @ axis * axis + mean - x[i]) ** 2)
    found = experiment(x, k=1, cv={"folds": "loo"}, evaluate=["reconstruction"]).metrics
    assert found["reconstruction/test_mse"] == pytest.approx(total / 9)


def test_msc_fits_each_row_to_the_training_mean():
    x = 5 + np.sin(np.arange(30) / 3) * (2 + normal(12, 1)) + 0.1 * normal(12, 30)
    model, new = experiment(x[:8], preprocess="msc", k=2, evaluate=[]).model, x[8:]
    gain, offset = np.polyfit(x[:8].mean(axis=0), new.T, 1)
    assert_allclose(model.prepare(new), (new - offset[:, None]) / gain[:, None])


@pytest.mark.parametrize(
    ("step", "content"), [("normalize", "flat_rows.zeros"), ("snv", "flat_rows.constant")]
)
def test_a_row_that_cannot_be_scaled_is_named(step, content):
    with collect_warnings() as warnings:
        build(step).warn_of_data(Dataset("t", np.array([[1.0, -1], [0, 0], [2, 3]])))
    arguments = message("flat_rows.found", warnings).arguments
    assert arguments["rows"] == "2"
    assert arguments["content"].id == content
