"""A design's permutations, surrogates and resamples keep what the design says belongs together."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct

from helpers import normal
from pcalab.api import Design

ROWS = np.arange(60)
GROUPED = Design(60, ROWS % 20)
IN_TIME = Design(60, ordered=True)
DESIGNS = [Design(60), GROUPED, IN_TIME, Design(60, ROWS // 3, ordered=True)]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_permutations_keep_stretches_of_time_and_whole_groups(random):
    in_time = IN_TIME.permutations(20, random)
    assert (np.sort(in_time) == ROWS).all()
    assert (np.count_nonzero(np.diff(in_time) != 1, axis=1) <= 10).all()
    grouped = GROUPED.permutations(20, random)
    assert (np.sort(grouped) == ROWS).all()
    assert (grouped != ROWS).any()
    assert not np.ptp(grouped.reshape(20, 3, 20) % 20, axis=1).any()


def test_the_permutations_of_six_groups_are_listed_once_each():
    labels = np.repeat([0, 0, 0, 1, 1, 1], 4)
    every = Design(24, np.arange(24) // 4).all_permutations(labels, 999)
    assert len({tuple(row) for row in labels[every]}) == len(every) == 20


def test_surrogates_in_time_keep_the_mean_and_the_spectrum(random):
    walks = normal(60, 2).cumsum(axis=0)
    for copy in (*IN_TIME.surrogates(walks, 3, random), IN_TIME.shuffle_columns(walks, random)):
        assert not np.allclose(copy, walks)
        assert np.allclose(copy.mean(axis=0), walks.mean(axis=0))
        assert np.allclose(np.abs(dct(copy, axis=0)), np.abs(dct(walks, axis=0)))


@pytest.mark.parametrize("design", DESIGNS)
@given(st.integers(0, 999), st.sampled_from([1, 4, 90]))
def test_a_gaussian_table_has_the_same_covariance_within_and_between_units(design, seed, width):
    values = np.exp(normal(60, width, seed))
    table = design.gaussian_like(values, np.random.default_rng(seed + 1))
    assert np.allclose(np.cov(table.T), np.cov(values.T))
    assert np.allclose(np.cov(design.unit_means(table).T), np.cov(design.unit_means(values).T))


def test_a_bootstrap_and_the_folds_take_whole_units(random):
    for numbers in (GROUPED.bootstrap(random), GROUPED.fold_numbers(5, random)):
        assert np.ptp(numbers)
        assert not np.ptp(numbers.reshape(3, 20), axis=0).any()
    assert GROUPED.bootstrap(random).sum() == IN_TIME.bootstrap(random).sum() == 60
    assert np.array_equal(IN_TIME.fold_numbers(5, random), ROWS // 12)


def test_the_design_effect_of_replicates_is_kish_s():
    units = np.arange(20_000) // 5
    values = normal(4000, 1)[units] * [0, 1, 100] + normal(20_000, 3, 1)
    assert Design(20_000, units).variance_inflation(values) == pytest.approx([1, 3, 5], abs=0.1)


def test_some_rows_keep_their_units_unless_they_are_all_in_one():
    assert GROUPED.take(np.array([5, 21, 25, 41])).units.tolist() == [0, 1, 0, 1]
    assert GROUPED.take(np.array([5, 25, 45])).count == 3
