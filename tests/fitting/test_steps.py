"""What the host asks of a preprocessing step."""

from dataclasses import dataclass

import numpy as np
import pytest

from helpers import normal, streamed
from pcalab.api import Failure, Preprocessor, Rows
from pcalab.fitting.steps import fit_steps


@dataclass(frozen=True)
class Zeroing(Preprocessor):
    name = "zeroing"
    selects = True

    def fit(self, rows, ddof):
        return {"kept": np.arange(rows.width) < 2}

    def apply(self, block, state):
        return block * state["kept"]


@pytest.mark.parametrize("form", [Rows.of, lambda x: streamed(x, [7])])
def test_a_step_that_selects_must_drop_the_other_columns(form):
    with pytest.raises(Failure, match="zeroing sets `selects`.*or remove `selects`"):
        fit_steps([Zeroing()], form(normal(20, 4)), 1)
