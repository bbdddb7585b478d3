from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from helpers import planted
from pcalab.api import Part, Rows, slices
from pcalab.data.fingerprint import digest_of_rows

X = planted(9000, 12, 0.7 ** np.arange(12)) + 1000


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@given(cuts=st.lists(st.integers(0, len(X)), max_size=5), row=st.integers(1, len(X) - 1))
def test_the_digest_goes_by_the_values_and_their_order_alone(form, cuts, row):
    def cut(x):
        pieces = [form(piece) for piece in np.split(x, sorted(cuts))]
        parts = [Part(partial(slices, piece), piece.shape[0]) for piece in pieces]
        return digest_of_rows(Rows(parts, 12, sparse=form is not np.asarray))

    changed = X.copy()
    changed[row, 5] = np.nextafter(changed[row, 5], 0)
    assert cut(X) == digest_of_rows(Rows.of(form(X)))
    assert len({cut(X), cut(changed), cut(np.roll(X, row, axis=0))}) == 3
