"""Divide each column by its standard deviation, so that no unit outweighs another."""

from dataclasses import dataclass

from pcalab.api import Dataset, Message, Rows, State

from ..library.column_scaling import ColumnScaling, scaling_state


@dataclass(frozen=True)
class Standardize(ColumnScaling):
    """Scale each column to unit variance (R's `scale.=TRUE`)."""

    name = "standardize"
    phrase = Message("standardize.phrase", "scaled to unit variance")
    scales = True
    automatic = "auto"
    reason = Message("standardize.reason", "units may differ")

    def for_data(self, data: Dataset) -> "Standardize | None":
        return None if data.shared_scale else self

    def fit(self, rows: Rows, ddof: int) -> State:
        return scaling_state(rows.moments.std(ddof))
