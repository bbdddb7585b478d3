"""A fold that is fitted from shared sums equals the same fold fitted from its rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from helpers import normal, reference, streamed
from pcalab.api import Dataset
from pcalab.base.cache import Cache
from pcalab.config.keys import default_config
from pcalab.config.settings import read_settings
from pcalab.data.sums import FoldMatrix
from pcalab.evaluation.refitting import Refitter
from pcalab.registry.host import installed

STEPS = {
    "none": lambda x: x,
    "standardize": lambda x: x / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0, ddof=1), 1),
    "log": np.log1p,
}


def check_folds(rows, x, step, folds, k=3):
    """Check each fold against an SVD of its own rows, and count the folds that came from sums."""
    config = {"preprocess": step, "k": k, "cv": {"folds": folds}}
    settings = read_settings(default_config() | config, installed())
    data = Dataset("x", rows)
    context = settings.context(data, Cache(1e9))
    refitter = Refitter(data, settings.recipe(data), Cache(1e9))
    summed = 0
    for fold in context.folds[:8]:
        model = context.refit(fold)
        prepared = STEPS[step](x[fold.train])
        values, axes = reference(prepared)
        assert_allclose(model.explained_variance, values[:k], 1e-9)
        assert_allclose(model.components, axes[:k], atol=1e-8)
        assert_allclose(model.mean, prepared.mean(axis=0), 1e-9, 1e-12)
        assert model.total_variance == pytest.approx(values.sum(), 1e-9)
        summed += isinstance(refitter._prepare(fold, Cache(), None)[1], FoldMatrix)
    return summed


@given(
    st.sampled_from([(200, 6), (70, 68), (150, 80), (30, 90), (80, 200)]),
    st.sampled_from(list(STEPS)),
    st.sampled_from([3, 5, "loo"]),
    st.sampled_from([30, 1e5]),
    st.integers(0, 100),
)
def test_folds_from_sums_equal_folds_from_rows(shape, step, folds, offset, seed):
    x = offset + normal(*shape, seed) * np.geomspace(4, 0.5, shape[1])
    summed = check_folds(x, x, step, folds)
    assert bool(summed) == (shape[0] >= shape[1] or step != "standardize")


@pytest.mark.parametrize("step", ["none", "standardize"])
@pytest.mark.parametrize("shape", [(200, 6), (70, 90)])
@pytest.mark.parametrize("folds", [5, "loo"])
@pytest.mark.parametrize("size", [1e3, 1e9])
def test_a_gross_outlier_in_one_fold(step, shape, folds, size):
    x = normal(*shape) * np.geomspace(4, 0.5, shape[1])
    x[1, 2] = size
    check_folds(x, x, step, folds, k=1 if size > 1e6 and step == "none" else 3)


def test_a_column_that_varies_in_one_fold_only():
    x = normal(200, 6) * np.geomspace(4, 0.5, 6)
    x[:, 3] = 0.1
    x[5, 3] = 0.7
    assert check_folds(x, x, "standardize", 5) == 4
    assert check_folds(x, x, "none", 5) == 5


def test_streamed_and_float32_rows():
    x = (100 + normal(300, 8) * np.geomspace(4, 0.5, 8)).astype(np.float32)
    assert check_folds(streamed(x, [7, 100]), x.astype(float), "standardize", 5) == 5
