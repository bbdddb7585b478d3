import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA as ScikitPCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from helpers import experiment, normal
from pcalab import PCA

X = normal(200, 6) @ normal(6, 6, 1) + 3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("pca", [PCA(), PCA(1, whiten="zca", solver="lanczos")])
def test_check_estimator(pca):
    check_estimator(pca)


@pytest.mark.parametrize("svd_solver", ["auto", "full", "covariance_eigh", "arpack", "randomized"])
@pytest.mark.parametrize("k", [3, 0.9])
def test_it_agrees_with_scikit_learn_where_that_is_right(svd_solver, k):
    ours, theirs = PCA(k, svd_solver=svd_solver).fit(X), ScikitPCA(k, svd_solver="full").fit(X)
    for name in [name for name in vars(theirs) if name.endswith("_") and name[0] != "_"]:
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-7, err_msg=name)
    for method in ("transform", "score_samples", "score"):
        assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-6)
    for method in ("get_covariance", "get_precision"):
        assert_allclose(getattr(ours, method)(), getattr(theirs, method)(), atol=1e-6)
    scores = theirs.transform(X)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-6)
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


def test_whitening_does_not_change_the_covariance():
    x = normal(500, 3) * [10, 2, 1]
    assert_allclose(PCA(whiten=True).fit(x).get_covariance(), np.cov(x.T), atol=1e-10)


def test_noise_variance_of_wide_data_is_spread_over_all_other_directions():
    x = normal(20, 1000)
    pca = PCA(2).fit(x)
    assert pca.noise_variance_ == pytest.approx(0.864, abs=5e-4)
    expected = multivariate_normal(pca.mean_, pca.get_covariance()).logpdf(x[:3])
    assert_allclose(pca.score_samples(x[:3]), expected)


@pytest.mark.parametrize("names", [list("abcdef"), [400, 402, 404, 406, 408, 410]])
def test_columns_are_matched_by_name(names):
    frame = pd.DataFrame(X, columns=names, index=np.arange(200) + 7)
    pca = PCA(2).set_output(transform="pandas").fit(frame)
    pd.testing.assert_frame_equal(pca.transform(frame[names[::-1]]), pca.transform(frame))
    assert pca.transform(frame).index.equals(frame.index)
    with pytest.raises(ValueError, match="fit"):
        pca.transform(frame.rename(columns={names[0]: names[0] * 2}))


def test_grid_search_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), clone(PCA(solver="svd")), LogisticRegression())
    search = GridSearchCV(pipeline, {"pca__n_components": [1, 5]}).fit(*load_wine(return_X_y=True))
    assert search.best_params_ == {"pca__n_components": 5}


def test_it_gives_the_lab_s_numbers():
    lab = experiment(X, k=3, whiten="pca", ddof=0, evaluate=[]).model
    assert_allclose(PCA(3, whiten=True, ddof=0).fit_transform(X), lab.transform(X), atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [{"n_components": 7}, {"n_components": 1.0}, {"solver": "x"}, {"whiten": "x"}, {"ddof": 2}],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        PCA(**options).fit(X)


@pytest.mark.system
def test_it_imports_neither_hydra_nor_mlflow():
    code = (
        "import sys, pcalab; pcalab.PCA(1).fit([[1, 2], [3, 5], [4, 4]]);"
        "print({'hydra', 'mlflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
