import numpy as np
from numpy.testing import assert_allclose

from helpers import normal
from pcalab.data.downdate import without_one


def test_a_downdate_is_right_or_declines():
    lost = 0.1 * normal(1, 50)[0]
    for values in (np.geomspace(9, 1, 50), np.ones(50)):
        downdated = without_one(values, lost, 5)
        assert (downdated is None) == (values[0] == 1)
        if downdated:
            expected = np.linalg.eigvalsh(np.diag(values) - np.outer(lost, lost))[::-1]
            assert_allclose(downdated[0], expected[:5], 1e-13)
