"""The rotations keep the fit, and their scores agree with their loadings."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pcalab
from helpers import columns, normal

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
COMMON_PARTS = normal(90, 2) @ np.kron(np.eye(2), [1, 0.8, 0.6]) + 0.4 * normal(90, 1, 7)
X = COMMON_PARTS + 0.5 * normal(90, 6, 1)
FRAME = pd.DataFrame(X, columns=list("abcdef"))


def factors(data=FRAME, **keys):
    return pcalab.analyze(data, **{"k": 2, "evaluate": ["factors"], **keys})


@pytest.mark.parametrize("rotation", ["varimax", "promax", "oblimin", "none"])
def test_rotations_keep_the_fit_and_their_scores_give_the_loadings(rotation):
    result = factors(factors={"rotation": rotation})
    pattern = columns(result.tables["factors"], "RC")
    table = result.tables["composite"]
    scores = columns(table, "RC")
    z = stats.zscore(X, ddof=1)
    assert_allclose(scores.std(axis=0, ddof=1), 1)
    assert_allclose(np.linalg.lstsq(scores, z)[0].T, pattern, atol=1e-10)
    assert_allclose(z @ columns(result.tables["score_coefficients"], "RC"), scores, atol=1e-10)
    assert list(table["rank"]) == list(stats.rankdata(-table.composite))
    if rotation in ("promax", "oblimin"):
        between = columns(result.tables["factor_correlations"], "RC")
        assert_allclose(between, np.corrcoef(scores.T))
        assert between[0, 1] > 0.05
        assert np.abs(pattern).min(axis=1).max() < 0.2


def test_lower_is_better_equals_reversing_the_columns():
    turned = factors(FRAME * [-1, -1, -1, 1, 1, 1], factors={"lower_is_better": list("abc")})
    assert_allclose(turned.tables["composite"].composite, factors().tables["composite"].composite)


def test_varimax_leaves_a_minimum():
    r = np.kron([[0.7, 0.3], [0.3, 0.7]], np.ones((3, 3))) + 0.3 * np.eye(6)
    table = factors(r, matrix="correlation", n=100).tables["factors"]
    high = (0.55**0.5 + 0.5) / 2**0.5
    low = (0.55**0.5 - 0.5) / 2**0.5
    assert_allclose(columns(table, "RC"), np.repeat([[high, low], [low, high]], 3, axis=0))
