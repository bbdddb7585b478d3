import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from helpers import normal
from pcalab.api import nearest


def test_nearest_merges_uneven_blocks_far_from_zero():
    x = normal(200, 3) + 1e8
    positions, distances = nearest(x[:7], np.split(x, [2, 2, 90]), 5, "euclidean")
    assert_array_equal(positions, np.argsort(cdist(x[:7], x))[:, :5])
    assert_allclose(distances, np.sort(cdist(x[:7], x))[:, :5], atol=1e-7)
