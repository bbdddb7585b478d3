"""Savitzky-Golay smoothing or derivatives along each row. No inverse."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Count, Message, Preprocessor, Rows, State, Symbol, UserError, Whole


@dataclass(frozen=True)
class Savgol(Preprocessor):
    """Fit a polynomial of `order` in a sliding `window` of evenly spaced features."""

    name = "savgol"
    phrase = Message(
        "savgol.phrase",
        "filtered (Savitzky and Golay, 1964; window $window, order $order, derivative $derivative)",
    )
    learns = False
    window: Count = 11
    order: Whole = 2
    derivative: Whole = 0

    def __post_init__(self) -> None:
        if self.window % 2 == 0 or not self.derivative <= self.order < self.window:
            raise UserError(
                "savgol needs an odd savgol.window, and savgol.derivative <= savgol.order < "
                f"savgol.window; they are {self.derivative}, {self.order} and {self.window}."
            )

    def fit(self, rows: Rows, ddof: int) -> State:
        if self.window > rows.width:
            raise UserError(f"savgol.window={self.window} exceeds the {rows.width} features.")
        return {}

    def apply(self, block: Array, state: State) -> Array:
        from scipy.signal import savgol_filter

        return savgol_filter(block, self.window, self.order, self.derivative, axis=1)

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        # Row j of the filtered identity holds the weight of a window's j-th feature in each result.
        weights, features = self.apply(np.eye(self.window), state), np.arange(width)
        starts = np.clip(features - self.window // 2, 0, width - self.window)
        terms = [x.columns(starts + j) * row[features - starts] for j, row in enumerate(weights)]
        return sum(terms[1:], terms[0])
