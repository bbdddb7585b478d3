"""Divide each column by its standard deviation, so that no unit outweighs another."""

from dataclasses import dataclass

from pcalab.api import Rows, State

from .helpers.scaling import ColumnScaling, divisors


@dataclass(frozen=True)
class Standardize(ColumnScaling):
    """Scale each column to unit variance (R's `scale.=TRUE`)."""

    name = "standardize"
    scales = True

    def fit(self, rows: Rows, ddof: int) -> State:
        return divisors(rows.moments.std(ddof))
