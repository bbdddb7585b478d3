"""`pcalab.PCA` after its first fit: more batches, assigned attributes, and scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import decomposition
from sklearn.model_selection import GridSearchCV

from helpers import normal, planted, reference
from pcalab import PCA, PcalabWarning


@given(
    st.sampled_from([(60, 5), (20, 40)]),
    st.sets(st.integers(1, 19)),
    st.sampled_from([0, 1e8]),
    st.booleans(),
)
def test_any_batches_give_one_fit(shape, cuts, offset, center):
    x = normal(*shape) * np.geomspace(9, 1, shape[1]) + (offset if center else 3)
    pca = PCA(3, center=center)
    for batch in np.split(x, sorted(cuts)):
        pca.partial_fit(batch)
    (values, axes), once = reference(x, center), PCA(3, center=center).fit(x)
    assert_allclose(pca.explained_variance_, values[:3], 1e-10)
    assert_allclose(pca.components_, axes[:3], atol=1e-9)
    for name in (
        "mean_",
        "noise_variance_",
        "singular_values_",
        "explained_variance_ratio_",
        "n_samples_",
    ):
        assert_allclose(getattr(pca, name), getattr(once, name), 1e-10)


def test_batches_keep_tiny_eigenvalues_and_take_a_share():
    x = planted(200, 6, np.geomspace(1, 1e-7, 6))
    every, most = PCA(), PCA(0.999)
    for batch in np.split(x, 40):
        every.partial_fit(batch), most.partial_fit(batch)
    assert_allclose(every.explained_variance_, reference(x)[0], 1e-6)
    assert most.n_components_ == 2


def test_going_on_from_fit_is_never_silent():
    with pytest.warns(PcalabWarning, match="starts anew"):
        assert PCA(2).fit(normal(30, 4)).partial_fit(normal(9, 4)).n_samples_ == 9


def test_a_search_prefers_no_model_for_what_it_cannot_see():
    x = planted(25, 100, [9, 7, 5], noise=0.3)
    search = GridSearchCV(PCA(), {"n_components": [1, 3, 5, 19]}).fit(x)
    assert search.best_params_ == {"n_components": 3}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_what_is_set_after_fit_counts(dtype):
    x = (normal(40, 5) * [5, 4, 3, 2, 1]).astype(dtype)
    both = PCA(3).fit(x), decomposition.PCA(3).fit(x)
    for pca in both:
        pca.components_ = -pca.components_[::-1]
        pca.mean_ += 1
        pca.set_params(whiten=True)
    assert_allclose(both[0].transform(x), both[1].transform(x), atol=1e-4)
    assert_allclose(*(pca.inverse_transform(x[:, :3]) for pca in both), atol=1e-3)


def test_rounding_far_from_zero_is_no_rank_in_batches_either():
    x = normal(30, 2) @ normal(2, 6, 1) + 1e5
    assert PCA(whiten=True).partial_fit(x[:9]).partial_fit(x[9:]).rank_ == 2
