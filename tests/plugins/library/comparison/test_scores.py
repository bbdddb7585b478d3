import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pcalab.api import corrected_interval
from pcalab_plugins.library.comparison.scores import Comparison, in_points


def test_the_interval_is_nadeau_and_bengio_s():
    scores = np.array([0.02, -0.01, 0.05, 0.0, 0.04])
    half = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * scores.var(ddof=1))
    assert_allclose(
        corrected_interval(scores, np.ones(5), 1 / 4), 0.02 + np.array([0, -half, half])
    )
    assert corrected_interval(np.full(5, 0.1), np.ones(5), 1 / 4, 1e-4).low < 0.09


def test_an_interval_s_end_shows_its_side_of_zero():
    assert in_points((-0.009, -0.017, -0.0002)) == "-0.9 points (95% interval -1.7 to -0.02)"
    assert in_points((-1e-17, -0.011, 0.011)) == "+0.0 points (95% interval -1.1 to +1.1)"


def test_copies_of_rows_do_not_narrow_an_interval():
    hits = 1.0 * (np.arange(100) % 3 > 0)
    units = np.repeat(np.arange(100), 5)
    once = Comparison({"a": hits}, np.array([100]), [100]).interval("a")
    copied = Comparison({"a": hits[units]}, np.array([500]), [500], units=units).interval("a")
    assert copied == pytest.approx(once, abs=0.005)
    assert once.high - once.mean == pytest.approx(1.96 * hits.std() / 10, rel=0.05)
