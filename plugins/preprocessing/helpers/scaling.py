"""What the column scalers share."""

import numpy as np

from pcalab.api import Array, Block, Preprocessor, State, Symbol, is_sparse, with_values


class ColumnScaling(Preprocessor):
    """Divides each column by `state["scale"]`."""

    sparse = True

    def apply(self, block: Block, state: State) -> Block:
        if not is_sparse(block):
            return block / state["scale"]
        return with_values(block, block.data / state["scale"].take(block.indices))

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        return x / state["scale"]

    def invert(self, block: Array, state: State) -> Array:
        return block * state["scale"]


def divisors(spread: Array) -> State:
    """A column with no spread is left as it is: scaling would blow up its rounding noise."""
    return {"scale": np.where(spread > 0, spread, 1.0)}
