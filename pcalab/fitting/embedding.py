"""A fitted method, with its scores in the standard order and signs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.errors import Failure, UserError
from ..data import blocks
from ..data.blocks import Array, Block
from .contracts import State

ARRAYS = ("turn", "centre", "sphering", "back")


def raw_scores(plugin: Any, state: State, prepared: Block) -> Array:
    rows = blocks.dense(prepared)
    if getattr(plugin, "nonnegative", False) and rows.min(initial=0) < 0:
        row, column = divmod(int(rows.argmin()), rows.shape[1])
        raise UserError(
            f"method={plugin.name} takes no negative value, but feature {column + 1} has one "
            f"({rows[row, column]:g}, after preprocessing)."
        )
    scores = np.asarray(plugin.transform(rows, state), float)
    if scores.ndim != 2 or len(scores) != len(rows) or not np.isfinite(scores).all():
        raise Failure(f"Method {plugin.name} must give a row of finite scores for each row.")
    return scores


@dataclass(frozen=True)
class Embedding:
    plugin: Any
    state: State
    turn: Array  # k × k: reorders the plugin's scores, and flips some
    centre: Array  # of the training rows' scores
    sphering: Array  # k × k: makes the centred scores uncorrelated, with variance 1
    back: Array  # k × d: from centred scores to centred rows, by least squares

    @property
    def inverts(self) -> bool:
        return hasattr(self.plugin, "invert") or getattr(self.plugin, "linear", False)

    def scores(self, prepared: Block) -> Array:
        return raw_scores(self.plugin, self.state, prepared) @ self.turn

    def rebuilt(self, scores: Array, mean: Array) -> Array:
        """Prepared rows from all the scores: by the method's inverse, or else by least squares."""
        if hasattr(self.plugin, "invert"):
            return self.plugin.invert(scores @ self.turn.T, self.state)
        return (scores - self.centre) @ self.back + mean

    def distances(self, prepared: Block, mean: Array) -> tuple[Array, Array]:
        rows = blocks.dense(prepared)
        if hasattr(self.plugin, "distances"):
            return self.plugin.distances(rows, self.state)
        scores = self.scores(rows)
        t2 = np.square((scores - self.centre) @ self.sphering).sum(axis=1)
        return t2, np.square(rows - self.rebuilt(scores, mean)).sum(axis=1)
