"""A large table is scaled in threads, to the same bits."""

import numpy as np
import pytest

from pcalab.api import build
from pcalab_plugins.library import column_scaling as scaling


@pytest.mark.parametrize("order", ["C", "F"])
def test_parts_give_the_plain_quotient(order, monkeypatch):
    monkeypatch.setattr(scaling, "MANY_CELLS", 10)
    block, scale = np.arange(111.0).reshape(37, 3).copy(order), np.array([1, 3, 0.7])
    found = build("standardize").apply(block, {"scale": scale})
    np.testing.assert_array_equal(found, block / scale)
