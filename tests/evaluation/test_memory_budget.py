"""The search for nearest neighbours keeps to the memory budget."""

import tracemalloc

import numpy as np
from scipy.spatial.distance import cdist

from helpers import normal
from pcalab.api import nearest
from pcalab.base.resources import using


def test_the_search_for_neighbours_keeps_to_the_budget():
    queries, rows = normal(1500, 4), normal(5000, 4, 1)
    tracemalloc.start()
    with using(memory=32_000_000):
        found = nearest(queries, [rows], 3, "euclidean")[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16_000_000
    assert np.array_equal(found, cdist(queries, rows).argsort(axis=1)[:, :3])
