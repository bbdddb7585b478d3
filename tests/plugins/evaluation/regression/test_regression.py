import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pcalab
from helpers import experiment, load, normal, read_json
from pcalab import UserError
from pcalab.api import Dataset
from pcalab_plugins.evaluation.regression.least_squares import PENALTIES, Axes, Problem

NONE = np.array([], int)


def regress(x, y, groups=None, **config):
    data = Dataset("test", x, targets=y, groups=groups, shared_scale=True)
    return experiment(data, **{"k": 3, "evaluate": ["regression"], **config})


def line(n, d, seed=0):
    x = normal(n, d, seed) * np.geomspace(3, 0.5, d) + 10
    return x, x @ normal(d, 1, seed + 1)[:, 0] + normal(n, 1, seed + 2)[:, 0]


def rmse(predicted, y):
    return np.sqrt(np.mean(np.square(np.ravel(predicted) - y)))


@pytest.mark.parametrize("folds", [5, "loo"])
@pytest.mark.parametrize("preprocess", ["none", "standardize"])
@pytest.mark.parametrize("d", [6, 70])
def test_arms_equal_scikit_learn_pipelines(folds, preprocess, d):
    x, y = line(40, d)
    run = regress(x, y, preprocess=preprocess, cv={"folds": folds})
    cv = LeaveOneOut() if folds == "loo" else KFold(5, shuffle=True, random_state=0)
    scaler = StandardScaler(with_std=preprocess != "none")
    for k in (1, 2, 3):
        arms = {
            "pca": [PCA(k, svd_solver="full"), LinearRegression()],
            "pls": [PLSRegression(k, scale=False)],
        }
        for arm, steps in arms.items():
            said = cross_val_predict(make_pipeline(scaler, *steps), x, y, cv=cv)
            assert run.tables["regression"][arm][k - 1] == pytest.approx(rmse(said, y), 1e-9)
    assert run.metrics["rmse/pls"] == pytest.approx(rmse(said, y), 1e-9)
    assert run.metrics["r2/pls"] == pytest.approx(r2_score(y, said), 1e-9)
    gap = run.metrics["rmse/pca"] - run.metrics["rmse/pls"]
    assert run.metrics["rmse/pca_minus_pls"] == pytest.approx(gap)
    assert run.metrics["rmse/pca_minus_pls_low"] < gap < run.metrics["rmse/pca_minus_pls_high"]


@pytest.mark.parametrize("scaling", ["centered", "standardized"])
def test_gasoline_agrees_with_r(shared, scaling):
    expected = read_json(shared / "methods/gasoline.reference.json")[scaling]
    keys = {"k": 10, "preprocess": "none" if scaling == "centered" else "standardize"}
    frame = pd.read_csv(shared / "classic/gasoline.csv")
    loo = experiment(
        load(shared / "classic/gasoline.csv", target="octane"), cv={"folds": "loo"}, **keys
    )
    split = pcalab.analyze(frame, target="octane", split=["train"] * 50 + ["test"] * 10, **keys)
    for arm, name in (("pca", "pcr"), ("pls", "pls")):
        assert_allclose(loo.tables["regression"][arm], expected[name]["loo_rmse"], 1e-8)
        assert_allclose(split.tables["test_regression"][arm], expected[name]["test_rmse"], 1e-8)
        assert split.metrics[f"test/rmse/{arm}"] == pytest.approx(expected[name]["test_rmse"][-1])


@pytest.mark.parametrize("d", [4, 30])
@pytest.mark.parametrize("grouped", [False, True])
def test_ridge_takes_the_penalty_that_refitting_would(d, grouped):
    x, y = line(18, d)
    y, groups = y + 3 * normal(18, 1, 5)[:, 0], np.arange(18) // (3 if grouped else 1) + 1
    models = [Ridge(p * np.square(x - x.mean(0)).sum(), solver="svd") for p in PENALTIES]
    errors = [
        rmse(cross_val_predict(m, x, y, groups=groups, cv=LeaveOneGroupOut()), y) for m in models
    ]
    axes = Axes.of(x, 0)
    found = axes.vectors @ Problem(axes, y, NONE).ridge(groups if grouped else None)
    assert_allclose(found, models[np.argmin(errors)].fit(x, y).coef_, 1e-4)


@given(st.integers(0, 1000), st.sampled_from([3, 25, 60]), st.integers(1, 3))
def test_subtracting_rows_equals_leaving_them_out(seed, d, count):
    x, y = line(30, d, seed)
    whole, rest = Axes.of(x, 0), Axes.of(x[count:], 0)
    ours, theirs = Problem(whole, y, np.arange(count)), Problem(rest, y[count:], NONE)
    for weights in (lambda p: p.pls(6).weights, lambda p: p.ridge(None)):
        assert_allclose(whole.vectors @ weights(ours), rest.vectors @ weights(theirs), 1e-7, 1e-8)


@pytest.mark.parametrize("folds", [5, "loo"])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_k_is_capped_at_the_rank_in_each_fold(folds, offset):
    (a, b), y = normal(30, 2).T + offset, normal(30, 1, 1)[:, 0]
    expected = LinearRegression().fit(np.column_stack([a, b]), y).predict(np.column_stack([a, b]))
    for x in (np.column_stack([a, b, a + b, a - b]), np.column_stack([a, b, 0 * a + 7])):
        run = regress(x, y, cv={"folds": folds})
        assert np.abs(run.tables["coefficients"]["pls"][1:]).max() < 1
        assert run.metrics["rmse/pls"] == pytest.approx(run.tables["regression"]["pca"][1])
        assert_allclose(run.model.predict(x, "pls"), expected, atol=1e-7)


def test_a_column_that_only_the_held_out_row_has():
    x, y = line(40, 3)
    x = np.column_stack([x, np.arange(40) == 7])
    said = cross_val_predict(LinearRegression(), x, y, cv=LeaveOneOut())
    metrics = regress(x, y, k=4, cv={"folds": "loo"}).metrics
    assert [metrics["rmse/pca"], metrics["rmse/pls"]] == pytest.approx([rmse(said, y)] * 2)


@pytest.mark.parametrize("preprocess", ["none", "standardize"])
def test_coefficients_and_intercept_give_the_predictions(preprocess):
    x, y = line(30, 3)
    run = regress(x := x + [0, 10, 20], y, k=2, preprocess=preprocess)
    pls = PLSRegression(2, scale=preprocess != "none").fit(x, y)
    assert_allclose(run.model.predict(x, "pls"), pls.predict(x))
    for arm in ("pca", "pls", "raw"):
        intercept, *weights = run.tables["coefficients"][arm]
        assert_allclose(x @ weights + intercept, run.model.predict(x, arm))


@pytest.mark.parametrize("folds", [5, "loo"])
def test_noise_is_not_predicted(folds):
    run = regress(normal(60, 2000), normal(60, 1, 1)[:, 0], k=10, cv={"folds": folds})
    assert max(run.metrics[f"r2/{arm}"] for arm in ("pca", "pls", "raw", "chance")) < 0.1
    assert run.evaluations["regression"].findings[0].startswith("Nothing beats chance")


def test_rows_without_a_target_stay_in_the_pca():
    x, y = line(50, 5)
    y[:20] = np.nan
    run = regress(x, y, k=2)
    assert run.model.n_samples == 50 and len(run.tables["predictions"]["id"]) == 30
    scores = PCA(2).fit_transform(x)
    assert_allclose(
        run.model.predict(x), LinearRegression().fit(scores[20:], y[20:]).predict(scores)
    )


def test_it_is_silent_without_a_target_and_so_is_the_classifier_with_one():
    assert not experiment({"name": "iris"}, evaluate=["regression"]).warnings
    assert "classifier" not in experiment({"name": "mixtures"}).warnings


def test_the_user_s_own_model_is_scored_and_not_saved():
    x, y = line(40, 5)
    options = {"model": "sklearn.ensemble.RandomForestRegressor", "params": {"n_estimators": 5}}
    run = regress(x, y, k=2, seed=3, regression=options)
    forest = RandomForestRegressor(5, random_state=3)
    said = cross_val_predict(forest, x, y, cv=KFold(5, shuffle=True, random_state=3))
    assert run.metrics["rmse/raw"] == pytest.approx(rmse(said, y)) and "not saved" in run.warnings
    with pytest.raises(UserError, match="not saved.*name an arm: pca, pls, raw"):
        run.model.predict(x)


def test_a_constant_target_is_refused():
    with pytest.raises(UserError, match="always 4"):
        regress(normal(20, 4), np.full(20, 4.0))
