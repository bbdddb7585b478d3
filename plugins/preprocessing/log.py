"""The logarithm of 1 + x, for counts and other skewed amounts. Zeros stay zeros."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import (
    Array,
    Block,
    Message,
    Preprocessor,
    Rows,
    State,
    Symbol,
    UserError,
    is_sparse,
    with_values,
)


@dataclass(frozen=True)
class Log(Preprocessor):
    """log(1 + x)."""

    name = "log"
    phrase = Message("log.phrase", "transformed by log(1 + x)")
    sparse = True
    learns = False

    def fit(self, rows: Rows, ddof: int) -> State:
        return {}

    def apply(self, block: Block, state: State) -> Block:
        if (block.data if is_sparse(block) else block).min(initial=0) <= -1:
            row, column = divmod(int(block.argmin()), block.shape[1])
            raise UserError(
                f"log takes log(1 + x), which needs values above -1, but feature {column + 1} has "
                f"the value {block[row, column]:g}. Put log before other steps, or leave it out."
            )
        return with_values(block, np.log1p(block.data)) if is_sparse(block) else np.log1p(block)

    def invert(self, block: Array, state: State) -> Array:
        return np.expm1(block)

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        return x.log1p()
