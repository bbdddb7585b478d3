"""Large and collinear rows take quicker routes to the same fits."""

import numpy as np
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import RidgeCV

from helpers import normal
from pcalab_plugins.evaluation.regression.least_squares import PENALTIES, PrincipalAxes, Problem


def check(x, y):
    chosen = np.arange(len(x)) % 5 > 0
    axes = PrincipalAxes.for_target(x, chosen, y[chosen], 0)
    problem = Problem(axes, y[chosen], np.empty(0, int))
    x = x[chosen] - x[chosen].mean(axis=0)
    ridge = RidgeCV(PENALTIES * np.square(x).sum()).fit(x, y[chosen])
    assert_allclose(axes.vectors @ problem.ridge(None), ridge.coef_, atol=1e-9)
    pls = PLSRegression(3, scale=False).fit(x, y[chosen])
    assert_allclose(axes.vectors @ problem.pls(3).weights[:, -1], pls.coef_[0], atol=1e-9)
    return axes


def test_rounded_scores_leave_the_weights_exact():
    x = normal(60_000, 50) * np.linspace(1, 3, 50) + 1e4
    axes = check(x, x[:, 0] + 30 * normal(60_000, 1, 1)[:, 0])
    assert axes.scores.dtype == np.float32


def test_collinear_and_constant_columns_add_no_axis():
    x = normal(300, 6)
    x = np.column_stack([x, x[:, :3].sum(axis=1), np.full(300, 7)])
    assert check(x, x[:, 0] + 3 * normal(300, 1, 1)[:, 0]).vectors.shape == (8, 6)
