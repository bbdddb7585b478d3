"""The conversions that avoid pandas give what Arrow's own do."""

import numpy as np
import pyarrow as pa
import pytest

from pcalab.api import from_arrow, to_arrow

TEXT = ["a", "", "产量", "é\0😀"]


@pytest.mark.parametrize("values", [[], TEXT, np.array(TEXT, object), ["a", None]])
def test_text_goes_to_arrow(values):
    assert to_arrow(values).equals(pa.array(values, pa.large_string()))


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "f4", "i8", "u1"])
def test_numbers_go_to_arrow(dtype):
    assert to_arrow(np.arange(6).astype(dtype)[::2]).to_pylist() == [0, 2, 4]


@pytest.mark.parametrize("start", [0, 1, 3])
@pytest.mark.parametrize(
    "cells",
    [[1.5, 2, 3], [1.5, None, 3], [1, 2, -3], [1, None, 3], [True, False, True], ["a", None, "产"]],
)
def test_arrays_come_from_arrow(cells, start):
    part = pa.array(cells)[start:]
    for values in (part, pa.chunked_array([part, part])):
        expected = values.to_numpy(zero_copy_only=False)
        np.testing.assert_array_equal(from_arrow(values), expected, strict=True)
