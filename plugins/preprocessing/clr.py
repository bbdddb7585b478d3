"""The centred log-ratio, for compositions, in which only the ratios of the parts matter."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Block, Dataset, Message, Positive, Preprocessor, Rows, State, Symbol

from .amounts import refuse_negative
from .flat_rows import warn_of_zero_rows


@dataclass(frozen=True)
class Clr(Preprocessor):
    """Each value's logarithm, less the mean of those of its row.

    A zero counts as `zero`: by default, half the smallest positive value of the training rows.
    Unlike adding 1, that suits counts and shares alike, and changes no row that has no zero.
    """

    name = "clr"
    phrase = Message(
        "clr.phrase", "transformed to centred log-ratios, with any zero replaced by a small value"
    )
    weighted = True

    zero: Positive | None = None

    def warn_of_data(self, data: Dataset) -> None:
        warn_of_zero_rows(data, self.name)

    def fit(self, rows: Rows, ddof: int) -> State:
        if self.zero is not None:
            return {"zero": np.array(self.zero, float)}
        counted = rows if rows.weights is None else rows.under(rows.weights > 0)
        smallest = min(block.min(where=block > 0, initial=np.inf) for block in counted)
        return {"zero": np.array(smallest / 2 if np.isfinite(smallest) else 1.0)}

    def apply(self, block: Block, state: State) -> Block:
        refuse_negative(block, self.name)
        logs = np.log(np.where(block == 0, state["zero"], block))
        return logs - logs.mean(axis=1, keepdims=True)

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        logs = x.equals(0).where(state["zero"], x).log()
        return logs - logs.sum() / width
