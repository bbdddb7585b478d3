"""Keep the features with the most variance, as genomics does before PCA. No inverse."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Block, Count, Rows, State, Symbol, is_sparse, warn


@dataclass(frozen=True)
class TopVariable:
    """Keep the `count` features that vary most in the training rows, and set the others to zero."""

    name = "top_variable"
    sparse = True
    selects = True
    count: Count = 500

    def fit(self, rows: Rows, ddof: int) -> State:
        spread, kept = rows.moments.std(), np.zeros(rows.width, bool)
        if (
            self.count < np.count_nonzero(spread)
            and np.ptp(spread[spread > 0]) < 1e-9 * spread.max()
        ):
            warn("All features vary alike, so top_variable picks by chance. Put it before scaling.")
        kept[np.argsort(-spread, kind="stable")[: self.count]] = True
        return {"kept": kept}

    def apply(self, block: Block, state: State) -> Block:
        if not is_sparse(block):
            return block * state["kept"]
        block = block.copy()
        block.data *= state["kept"][block.indices]
        block.eliminate_zeros()
        return block

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        return x * state["kept"]
