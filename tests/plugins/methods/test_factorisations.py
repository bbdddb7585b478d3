"""Sparse PCA and NMF reach scikit-learn's objectives, and NMF's scores are SciPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import NMF, SparsePCA

from helpers import ids_in, normal
from pcalab.api import build
from pcalab.base.errors import collect_warnings
from pcalab_plugins.methods.nonnegative import nonnegative_least_squares


def standardized(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)


def test_sparse_pca_finds_scikit_learn_s_components():
    z = standardized(load_wine().data)
    theirs = SparsePCA(3, alpha=2, random_state=0).fit(z).components_
    ours = build("sparse_pca", alpha=2).fit(z, 3)["components"]
    assert_allclose(np.abs(ours), np.abs(theirs), atol=3e-3)
    assert np.array_equal(ours == 0, theirs == 0)


def test_wide_rows_and_their_root_give_the_same_sparse_components():
    wide = normal(20, 2) @ normal(2, 30, 1) + 0.3 * normal(20, 30, 2)
    ours = build("sparse_pca").fit(wide, 2)["components"]
    # Four copies of each row double every score, so twice the penalty gives the same axes.
    tall = build("sparse_pca", alpha=2).fit(np.tile(wide, (4, 1)), 2)["components"]
    assert_allclose(np.abs(ours), np.abs(tall), atol=1e-3)


def test_an_empty_component_starts_again_where_that_lowers_the_loss():
    components = build("sparse_pca", alpha=5).fit(load_iris().data, 3)["components"]
    assert np.count_nonzero(components.any(axis=1)) > 1


@pytest.mark.parametrize("shape", [(300, 20), (25, 200)])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_nmf_s_loss_is_as_low_as_scikit_learn_s(shape):
    n, d = shape
    x = np.abs(normal(n, 4)) @ np.abs(normal(4, d, 1)) + np.abs(normal(n, d, 2))
    method = build("nmf")
    state = method.fit(x, 4)
    loss = np.linalg.norm(x - method.invert(method.transform(x, state), state))
    assert loss <= 1.005 * NMF(4, max_iter=1000, random_state=0).fit(x).reconstruction_err_


@pytest.mark.parametrize("method", ["nmf", "sparse_pca"])
def test_too_few_iterations_are_reported(method):
    with collect_warnings() as warnings:
        build(method, max_iterations=2).fit(np.abs(normal(50, 8)), 3)
    assert "methods.unconverged" in ids_in(warnings)


@given(st.integers(1, 12), st.integers(0, 10**6), st.sampled_from([0, 0.9, 0.99999]))
def test_nonnegative_least_squares_equals_scipy_s(k, seed, likeness):
    basis = (1 - likeness) * normal(k, k, seed) + likeness * normal(k, 1, seed + 1)
    targets = normal(400, k, seed + 2)
    theirs = np.array([nnls(basis, row, maxiter=50 * k)[0] for row in targets[:40]])
    ours = nonnegative_least_squares(basis, targets)
    assert ours.min() >= 0
    assert_allclose(ours[:40] @ basis.T, theirs @ basis.T, atol=1e-7)


def test_a_strong_penalty_keeps_the_components_that_single_features_can_carry():
    # A feature whose length is above alpha lowers the loss as a component of its own.
    x = normal(200, 30) * np.where(np.arange(30) < 4, 1.5, 1)
    components = build("sparse_pca", alpha=17).fit(x, 4)["components"]
    assert sorted(np.abs(components).argmax(axis=1)) == [0, 1, 2, 3]
