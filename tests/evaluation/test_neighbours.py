import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from helpers import normal
from pcalab.api import nearest


def test_nearest_merges_uneven_blocks_far_from_zero():
    x = normal(200, 3) + 1e8
    positions, distances = nearest(x[:7], np.split(x, [2, 2, 90]), 5, "euclidean")
    assert_array_equal(positions, np.argsort(cdist(x[:7], x))[:, :5])
    assert_allclose(distances, np.sort(cdist(x[:7], x))[:, :5], atol=1e-7)


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "inner_product"])
def test_nearest_over_many_tiles_skips_missing_rows(distance):
    x = normal(15_000, 5)
    queries = normal(300, 5, 1)
    expected = -queries @ x.T if distance == "inner_product" else cdist(queries, x, distance)
    x[::7] = np.nan
    expected[:, ::7] = np.inf
    positions, distances = nearest(queries, [x], 4, distance)
    assert_array_equal(positions, np.argsort(expected)[:, :4])
    assert_allclose(distances, np.sort(expected)[:, :4], atol=1e-12)


def test_the_earlier_candidate_wins_a_tie():
    x = np.tile(np.eye(2), (6000, 1))
    assert nearest(x[:1], [x], 3, "euclidean")[0].tolist() == [[0, 2, 4]]
