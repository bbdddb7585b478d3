import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcalab.api import Message, percent


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.9997, "99.97%"), (0.0003, "0.03%"), (0.5, "50.0%"), (1, "100.0%"), (0, "0.0%")],
)
def test_a_percentage_has_the_digits_that_it_needs(share, text):
    assert percent(share) == text
    assert Message("test.share", "{share:percent}", share=share) == text


@given(st.floats(1e-11, 1 - 1e-11), st.integers(0, 2))
def test_a_part_never_reads_as_nothing_or_as_everything(share, decimals):
    shown = float(percent(share, decimals).strip("<>%"))
    assert 0 < shown < 100
    assert shown == pytest.approx(100 * share, abs=0.51 * 10**-decimals)
