"""What the column scalers share."""

import numpy as np

from pcalab.api import Array, Block, Preprocessor, State, Symbol, is_sparse, with_values

from .threads import side_by_side

MANY_CELLS = 2**25  # more than a streamed block has, so the other cores are idle


class ColumnScaling(Preprocessor):
    """Divides each column by `state["scale"]`."""

    sparse = True

    def apply(self, block: Block, state: State) -> Block:
        scale = state["scale"]
        if is_sparse(block):
            return with_values(block, block.data / scale.take(block.indices))
        if block.size < MANY_CELLS:
            return block / scale
        result = np.empty_like(block, np.result_type(block, scale))
        parts = list(zip(np.array_split(block, 16), np.array_split(result, 16), strict=True))
        side_by_side(lambda part: np.divide(part[0], scale, part[1]), parts, block.size // 16)
        return result

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        return x / state["scale"]

    def invert(self, block: Array, state: State) -> Array:
        return block * state["scale"]


def divisors(spread: Array) -> State:
    """A column with no spread is left as it is: scaling would blow up its rounding noise."""
    return {"scale": np.where(spread > 0, spread, 1.0)}
