"""Preprocessing steps, fitted and applied in order."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

from ..base.errors import Failure
from ..base.resources import require
from ..data import blocks
from ..data.blocks import Block
from ..data.rows import Rows
from .contracts import Fitted, Preprocessor

Step: TypeAlias = Fitted[Preprocessor]


def fit_steps(plugins: Sequence[Preprocessor], rows: Rows, ddof: int) -> tuple[list[Step], Rows]:
    """Fit each preprocessor to the output of the one before. Returns the steps and the result."""
    steps = []
    for plugin in plugins:
        if rows.sparse and not plugin.sparse:
            what = f"{plugin.name} makes sparse data dense, which"
            require(16 * len(rows) * rows.width, what, "Leave that step out")
            rows = rows.map(blocks.dense)
        steps.append(step := Fitted(plugin, plugin.fit(rows, ddof)))
        if not plugin.imputer or rows.has_gaps:
            rows = rows.map(partial(apply_steps, [step]))
    return steps, rows


def apply_steps(steps: Sequence[Step], block: Block) -> Block:
    block = blocks.as_float(block)
    for step in steps:
        result = step.plugin.apply(block if step.plugin.sparse else blocks.dense(block), step.state)
        if result.ndim != 2 or result.shape[0] != block.shape[0]:
            raise Failure(f"Preprocessor {step.plugin.name} must give a row for each row.")
        block = result
    return block


def names_after(steps: Sequence[Step], names: Sequence[str]) -> list[str]:
    for step in steps:
        names = step.plugin.names(names, step.state)
    return list(names)


def one_way(steps: Sequence[Step]) -> int:
    """How many leading steps cannot be undone: all up to the last that has no inverse."""
    lossy = [not (step.plugin.imputer or step.plugin.inverts) for step in steps]
    return max((i + 1 for i, lost in enumerate(lossy) if lost), default=0)
