import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from helpers import normal
from pcalab_plugins.evaluation.classifier.logistic import Logistic


@pytest.mark.parametrize("classes", [2, 3, 12])
@pytest.mark.parametrize("shape", [(150, 8), (3000, 50)])
def test_logistic_regression_reaches_scikit_learn_s_optimum(classes, shape):
    y = np.arange(shape[0]) ** 2 % 97 % classes
    x = normal(*shape) @ normal(shape[1], shape[1], 1) + normal(classes, shape[1], 2)[y]
    x = StandardScaler().fit_transform(x)
    exact = LogisticRegression(solver="newton-cg", tol=1e-9, max_iter=500).fit(x, y)
    assert_allclose(Logistic().fit(x, y).predict_proba(x), exact.predict_proba(x), atol=0.02)
