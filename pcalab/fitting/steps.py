"""Preprocessing steps, fitted and applied in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.errors import Failure
from ..base.resources import require
from ..data import blocks
from ..data.blocks import Block
from ..data.rows import Rows
from .contracts import State


@dataclass(frozen=True)
class Step:
    plugin: Any
    state: State

    def apply(self, block: Block) -> Block:
        if not getattr(self.plugin, "sparse", False):
            block = blocks.dense(block)
        result = self.plugin.apply(block, self.state)
        if result.shape != block.shape:
            raise Failure(f"Preprocessor {self.plugin.name} must keep the shape of its input.")
        return result


def is_imputer(plugin: Any) -> bool:
    return getattr(plugin, "imputer", False)


def fit_steps(plugins: Sequence[Any], rows: Rows, ddof: int) -> tuple[list[Step], Rows]:
    """Fit each preprocessor to the output of the one before. Returns the steps and the result."""
    steps = []
    for plugin in plugins:
        if rows.sparse and not getattr(plugin, "sparse", False):
            require(
                16 * len(rows) * rows.width,
                f"{plugin.name} makes sparse data dense, which",
                "Leave that step out",
            )
            rows = rows.map(blocks.dense)
        state = {key: np.asarray(value) for key, value in (plugin.fit(rows, ddof) or {}).items()}
        steps.append(Step(plugin, state))
        if not is_imputer(plugin) or rows.moments.count.min() < len(rows):
            rows = rows.map(steps[-1].apply)
    return steps, rows


def apply_steps(steps: Sequence[Step], block: Block) -> Block:
    block = blocks.as_float(block)
    for step in steps:
        block = step.apply(block)
    return block


def one_way(steps: Sequence[Step]) -> int:
    """How many leading steps cannot be undone: all up to the last that has no inverse."""
    lossy = [not is_imputer(s.plugin) and not hasattr(s.plugin, "invert") for s in steps]
    return max((i + 1 for i, lost in enumerate(lossy) if lost), default=0)
