"""Steps that work on pairs of rows, columns or classes keep to the memory budget, or refuse."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import pcalab
from helpers import normal
from pcalab.api import UserError, nearest
from pcalab.base.resources import using

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


def test_the_search_for_neighbours_keeps_to_the_budget():
    queries, rows = normal(1500, 4), normal(5000, 4, 1)
    tracemalloc.start()
    with using(memory=32_000_000):
        found = nearest(queries, [rows], 3, "euclidean")[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16_000_000
    assert np.array_equal(found, cdist(queries, rows).argsort(axis=1)[:, :3])


@pytest.mark.parametrize(
    ("keys", "refused"),
    [
        ({"method": "pls", "evaluate": []}, "PLS on 1,000 classes"),
        ({"classifier": {"model": "svm"}, "evaluate": ["classifier"]}, r"svm with \d+ classes"),
    ],
)
def test_a_class_for_every_few_rows_is_refused_before_it_allocates(keys, refused):
    with pytest.raises(UserError, match=f"{refused} needs about .* memory budget is 32 MB"):
        pcalab.analyze(normal(4000, 4), label=np.arange(4000) % 1000, k=2, memory="32MB", **keys)


def test_the_correlations_of_columns_with_missing_values_are_refused():
    x = normal(700, 600)
    x[0, 0] = np.nan
    with pytest.raises(UserError, match="correlations of 600 features needs about"):
        pcalab.analyze(x, k=2, missing="mean", evaluate=["factors"], memory="32MB")


def test_adjusting_for_two_columns_of_many_levels_is_refused():
    rows = np.arange(4000)
    frame = pd.DataFrame(normal(4000, 3), columns=list("abc"))
    frame["kind"] = rows % 2
    frame["rater"] = [f"r{row // 4}" for row in rows]
    frame["item"] = [f"i{row % 999}" for row in rows]
    keys = {"label": "kind", "permanova": {"adjust": ["rater", "item"]}, "evaluate": ["permanova"]}
    with pytest.raises(UserError, match="Adjusting for 999 levels needs about"):
        pcalab.analyze(frame, memory="32MB", **keys)
