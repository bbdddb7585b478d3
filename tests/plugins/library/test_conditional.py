import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from helpers import normal
from pcalab_plugins.library.conditional import fill


@given(st.sampled_from([3, 900]), st.integers(2, 25), st.integers(1, 9), st.floats(0.02, 0.95))
def test_fill_is_the_conditional_mean_of_a_normal_distribution(n, d, rank, share):
    axes = 3 * normal(d, rank)
    covariance = np.eye(d) + axes @ axes.T
    z = normal(n, d, 1)
    missing = np.random.default_rng(2).random((n, d)) < share
    filled = fill(np.where(missing, np.nan, z), missing, axes)
    assert np.array_equal(filled[~missing], z[~missing])
    for row, lacks, ours in list(zip(z, missing, filled, strict=True))[:30]:
        weights = np.linalg.solve(covariance[~lacks][:, ~lacks], row[~lacks])
        assert_allclose(ours[lacks], covariance[lacks][:, ~lacks] @ weights, atol=1e-9)
