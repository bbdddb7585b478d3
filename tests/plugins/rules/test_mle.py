"""k=mle makes the same choice as scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets, decomposition

from helpers import experiment, normal, planted
from pcalab import PCA, UserError
from pcalab.api import Dataset, Rows

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


def expected_k(x):
    return decomposition.PCA("mle", svd_solver="full").fit(x).n_components_


def choose(data, **config):
    return experiment(data, k="mle", evaluate=[], **config)


@given(st.integers(2, 24), st.integers(0, 100), st.floats(0.1, 2), st.integers(0, 999))
def test_the_choice_is_that_of_scikit_learn(d, extra_rows, strength, seed):
    n = d + extra_rows
    rank = seed % d
    x = strength * normal(n, rank, seed) @ normal(rank, d, seed + 1) + normal(n, d, seed + 2)
    assert PCA("mle").fit(x).n_components_ == expected_k(x)


@pytest.mark.parametrize("solver", ["auto", "svd", "lanczos", "randomized"])
@pytest.mark.parametrize("noise", [0.5, 1e-6])
def test_the_choice_depends_on_neither_the_solver_nor_the_units(solver, noise):
    x = planted(300, 30, np.linspace(9, 3, 20), noise)
    for unit in (1, 1e-12):
        assert choose(x * unit, solver=solver).model.k == expected_k(x)


def test_a_weight_counts_as_repeated_rows():
    x = planted(30, 8, [3, 1, 0.6, 0.4], 0.5)
    weights = np.full(30, 20)
    data = Dataset("weighted", Rows.of(x, weights=weights), shared_scale=True)
    assert choose(data).model.k == expected_k(np.repeat(x, weights, axis=0)) != expected_k(x)


def test_constant_columns_give_the_rank_and_a_warning():
    x = datasets.load_digits().data[:300, :24]
    run = choose(x)
    assert run.model.k == np.linalg.matrix_rank(x - x.mean(axis=0)) == expected_k(x)
    assert "mle.low_rank" in run.warning_ids


def test_noise_gives_one_component_and_a_warning():
    run = choose(normal(600, 10))
    assert run.model.k == 1
    assert "fit.no_structure" in run.warning_ids


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_equal_eigenvalues_and_a_single_column_are_handled():
    cross = np.vstack([np.diag([9, 9, 1, 1, 1]), -np.diag([9, 9, 1, 1, 1])])
    assert 2 <= PCA("mle").fit(np.tile(cross, (20, 1))).n_components_ <= 4
    assert PCA("mle").fit(normal(9, 1)).n_components_ == 1


def test_wide_data_is_refused():
    with pytest.raises(UserError, match="20 rows and 21 features"):
        choose(normal(20, 21))
