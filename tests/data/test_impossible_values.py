"""A schema finds the codes for a missing value that its training columns cannot hold."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcalab.data.conventions import Conventions
from pcalab.data.schema import Schema

CODES = {-9999, -99, -9, 99, 9999}
# Each training range is listed with the codes that the manual's rule makes impossible in it.
IMPOSSIBLE = {
    (1, 5): CODES,
    (0.5, 120.5): {-9999, -99, 9999},
    (0.5, 5000.5): {-9999, -99},
    (-3.5, 3.5): {-9999, 9999},
    (-2000.5, -1900.5): {-9999, 9999},
    (-20_000.5, 20_000.5): set(),
    None: set(),
}
cells = st.sampled_from([*sorted(CODES), 2, -12_345, 12_345, np.nan])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@given(
    ranges=st.tuples(*[st.sampled_from(list(IMPOSSIBLE))] * 2),
    rows=st.lists(st.tuples(cells, cells), max_size=3),
)
def test_each_column_is_judged_by_its_own_range(dtype, ranges, rows):
    of_column = dict(zip("ab", ranges, strict=True))
    known = {name: span for name, span in of_column.items() if span}
    schema = Schema(["a", "b"], conventions=Conventions(ranges=known))
    expected = {
        (name, value)
        for row in rows
        for name, value in zip("ab", row, strict=True)
        if value in IMPOSSIBLE[of_column[name]]
    }
    assert schema.impossible_values(np.array(rows, dtype).reshape(-1, 2)) == expected
