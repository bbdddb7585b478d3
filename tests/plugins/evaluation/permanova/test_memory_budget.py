"""PERMANOVA refuses work that would exceed the memory budget."""

import numpy as np
import pandas as pd
import pytest

import pcalab
from helpers import normal
from pcalab.api import UserError

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


def test_adjusting_for_two_columns_of_many_levels_is_refused():
    rows = np.arange(4000)
    frame = pd.DataFrame(normal(4000, 3), columns=list("abc"))
    frame["kind"] = rows % 2
    frame["rater"] = [f"r{row // 4}" for row in rows]
    frame["item"] = [f"i{row % 999}" for row in rows]
    keys = {"label": "kind", "permanova": {"adjust": ["rater", "item"]}, "evaluate": ["permanova"]}
    with pytest.raises(UserError, match="Adjusting for 999 levels needs about"):
        pcalab.analyze(frame, memory="32MB", **keys)
