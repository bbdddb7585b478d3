import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from helpers import experiment, normal
from pcalab import UserError
from pcalab.api import Dataset, Rows, build
from pcalab.testing import check_plugin

SHAPES = {
    "tall": normal(60, 8),
    "wide": normal(24, 200),
    "rank-deficient": normal(60, 4) @ normal(4, 9, 1),
}


def run(x, method, config=(), **roles):
    data = Dataset("test", Rows.of(x), shared_scale=True, **roles)
    return experiment(data, **{"method": method, "k": 3, "evaluate": ["variance"], **dict(config)})


def assert_same_up_to_signs(ours, theirs, atol=1e-7):
    assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=atol)


@pytest.mark.parametrize("method", ["lda", "pls"])
def test_the_contract(method):
    check_plugin(build(method))


@pytest.mark.parametrize("repeated", [0, 3])
def test_lda_equals_scikit_learn_s(repeated):
    x, y = load_wine(return_X_y=True)
    theirs = LinearDiscriminantAnalysis().fit_transform(x, y)
    x = np.hstack([x, x[:, :repeated]])
    model = run(x, "lda", {"lda": {"shrinkage": 0}}, labels=y).model
    assert model.score_names == ["LD1", "LD2"]
    ours = model.transform(x)
    assert_same_up_to_signs(ours / ours.std(axis=0), theirs / theirs.std(axis=0), 1e-6)


def test_wide_lda_with_full_shrinkage_is_the_scaled_difference_of_the_means():
    x = SHAPES["wide"]
    y = np.arange(24) % 2
    axis = (x[y == 1].mean(0) - x[y == 0].mean(0)) / (x[y == 1].var(0) + x[y == 0].var(0))
    model = run(x, "lda", {"lda": {"shrinkage": 1}}, labels=y).model
    assert_same_up_to_signs(model.components.T, axis[:, None] / np.linalg.norm(axis))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("role", ["targets", "labels"])
def test_pls_and_its_vip_equal_scikit_learn_s(shape, role):
    x = SHAPES[shape]
    target = x[:, 0] - x[:, 1] + normal(len(x), 1, 2)[:, 0]
    classes = np.argsort(np.argsort(target)) % 3
    outcome = run(x, "pls", **{role: target if role == "targets" else classes})
    y = target if role == "targets" else np.eye(3)[classes]
    theirs = PLSRegression(3, scale=False, tol=1e-24, max_iter=9999).fit(x, y)
    assert outcome.model.score_names == ["PLS1", "PLS2", "PLS3"]
    assert_same_up_to_signs(outcome.model.transform(x), theirs.x_scores_, 1e-6)
    explained = np.square(theirs.x_scores_).sum(0) * np.square(theirs.y_loadings_).sum(0)
    vip = np.sqrt(x.shape[1] * np.square(theirs.x_weights_) @ explained / explained.sum())
    assert_allclose(outcome.tables["vip"]["vip"], vip, atol=1e-6)


def test_pls_stops_at_the_rank_of_the_rows_with_a_target():
    x = normal(30, 8)
    y = np.r_[1.0, 5, 2, np.full(27, np.nan)]
    assert run(x, "pls", {"k": 6}, targets=y).model.k == 2


@pytest.mark.parametrize("method", ["lda", "pls"])
def test_rows_without_an_outcome_are_left_out(method):
    x = normal(60, 5)
    labels = np.resize(["a", "b", "c", ""], 60).astype(object)
    known = labels != ""
    whole = run(x, method, labels=labels).model
    assert_allclose(
        whole.transform(x), run(x[known], method, labels=labels[known]).model.transform(x)
    )
    with pytest.raises(UserError, match=rf"method={method} learns from .*data\.label"):
        run(x, method)
    with pytest.raises(UserError, match="60 different values"):
        run(x, method, labels=x[:, 0])


@pytest.mark.parametrize("method", ["lda", "pls"])
def test_the_findings_warn_that_noise_would_separate(method):
    outcome = run(normal(80, 300), method, labels=np.arange(80) % 2)
    assert "even in pure noise" in outcome.evaluations["variance"].findings[-1]


def test_constant_columns_change_no_vip():
    x = normal(60, 8)
    tables = (x, np.hstack([x, np.ones((60, 8))]))
    runs = [experiment(t, x[:, 0] > x[:, 1], method="pls", k=3, evaluate=[]) for t in tables]
    plain, padded = (run.tables["vip"]["vip"] for run in runs)
    assert np.mean(plain**2) == pytest.approx(1)
    assert np.allclose(padded, [*plain, *np.zeros(8)])
