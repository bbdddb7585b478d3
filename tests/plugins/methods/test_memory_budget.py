"""PLS refuses work that would exceed the memory budget."""

import numpy as np
import pytest

import pcalab
from helpers import normal
from pcalab.api import UserError

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


def test_a_class_for_every_few_rows_is_refused_before_it_allocates():
    keys = {"label": np.arange(4000) % 1000, "k": 2, "memory": "32MB"}
    with pytest.raises(
        UserError, match="PLS on 1,000 classes needs about .* memory budget is 32 MB"
    ):
        pcalab.analyze(normal(4000, 4), method="pls", evaluate=[], **keys)
