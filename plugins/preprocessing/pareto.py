"""Pareto scaling, usual in metabolomics: between no scaling and standardizing."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Rows, State

from ..library.column_scaling import ColumnScaling, divisors


@dataclass(frozen=True)
class Pareto(ColumnScaling):
    """Divide each column by the square root of its standard deviation."""

    name = "pareto"
    phrase = "divided by the root of their standard deviation (Pareto scaling)"
    scales = True

    def fit(self, rows: Rows, ddof: int) -> State:
        return divisors(np.sqrt(rows.moments.std(ddof)))
