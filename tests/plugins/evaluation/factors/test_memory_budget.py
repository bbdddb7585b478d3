"""The evaluator `factors` refuses work that would exceed the memory budget."""

import numpy as np
import pytest

import pcalab
from helpers import normal
from pcalab.api import UserError

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


def test_the_correlations_of_columns_with_missing_values_are_refused():
    x = normal(700, 600)
    x[0, 0] = np.nan
    with pytest.raises(UserError, match="correlations of 600 features needs about"):
        pcalab.analyze(x, k=2, missing="mean", evaluate=["factors"], memory="32MB")
