"""Every method gives sparse rows the scores of their dense copy, and never makes that copy."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from helpers import experiment
from pcalab import Model
from pcalab.registry.host import installed

METHODS = [name for name in installed().names("method") if name != "pca"]


def documents(n, d, words=30):
    """Return counts on four topics of different sizes, each with its own common words."""
    random = np.random.default_rng(0)
    rows = np.repeat(np.arange(n), words)
    topics = random.choice(4, n, p=[0.4, 0.3, 0.2, 0.1])
    columns = (topics[rows] * (d // 4) + d ** random.random(len(rows))).astype(int) % d
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (n, d)), topics


@pytest.mark.parametrize("shape", [(400, 40), (60, 400)])
@pytest.mark.parametrize("method", METHODS)
def test_sparse_and_dense_rows_give_the_same_run(method, shape):
    x, topics = documents(*shape)
    keys = {"method": method, "k": 3, "cv": {"folds": 2, "serial": False, "grouped": False}}
    keys["evaluate"] = ["variance"] if method == "kernel_pca" else ["variance", "reconstruction"]
    ours, theirs = (experiment(rows, topics, **keys) for rows in (x, x.toarray()))
    expected = theirs.model.transform(x.toarray())
    assert_allclose(ours.model.transform(x), expected, atol=2e-3 * np.abs(expected).max())
    for name, value in theirs.metrics.items():
        if "seconds" not in name:
            assert ours.metrics[name] == pytest.approx(value, rel=1e-3), name


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_kernel_pca_stores_large_sparse_rows_as_they_are(tmp_path, kernel):
    x = documents(300, 4000)[0].toarray()
    x[:, 0] = 1e6 + np.arange(300) % 3  # a full column, far from zero
    keys = {"method": "kernel_pca", "kernel_pca": {"kernel": kernel}, "k": 3, "evaluate": []}
    expected = experiment(x, **keys).model.transform(x)
    experiment(sparse.csr_array(x), **keys).model.save(tmp_path / "model.npz")
    model = Model.load(tmp_path / "model.npz")
    assert sum(array.nbytes for array in model.method.state.values()) < x.nbytes / 10
    for rows in (x, sparse.csr_array(x)):
        assert_allclose(model.transform(rows), expected, atol=1e-7 * np.abs(expected).max())


@pytest.mark.parametrize("method", METHODS)
def test_no_dense_copy_is_made(method):
    x, topics = documents(400, 100_000)
    keys = {"method": method, "k": 2, "evaluate": [], "cv": {"grouped": False, "serial": False}}
    keys[method] = {"max_iterations": 2} if method in ("factor_analysis", "sparse_pca") else {}
    tracemalloc.start()
    try:
        outcome = experiment(x, topics, solver="lanczos", **keys)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "rows.sampled" not in outcome.warning_ids
    assert peak < 0.6 * 8 * 400 * 100_000


def test_robust_pca_warns_of_a_collapse_in_a_mostly_full_sparse_column():
    random = np.random.default_rng(0)
    x = np.column_stack([0.1 * random.normal(size=(300, 3)), 5 * (random.random(300) < 0.85)])
    outcome = experiment(sparse.csr_array(x), k=1, method="robust_pca", evaluate=[])
    assert "robust_pca.rare_values" in outcome.warning_ids
