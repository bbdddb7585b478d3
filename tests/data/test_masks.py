import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from pcalab.data.masks import OneIn


@given(st.integers(2, 7), st.integers(7, 60), st.sampled_from([None, 0, 1]), st.data())
def test_any_piece_of_a_split_can_be_made_alone(count, size, seed, data):
    start, stop = sorted(data.draw(st.integers(0, size)) for _ in range(2))
    test = OneIn(count, size, seed)
    assert np.asarray(test).sum() == size // count
    for mask, whole in (test, np.asarray(test)), (~test, ~np.asarray(test)):
        assert_array_equal(mask.between(start, stop), whole[start:stop])
        assert mask.before(stop) == whole[:stop].sum()
