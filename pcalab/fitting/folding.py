"""Prepare a training fold from shared sums, where the steps and the solver allow it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..data.blocks import Array
from ..data.rows import Rows
from ..data.sums import MOST_COLUMN_LOSS, MOST_LOSS, FoldMatrix, Sums, worth_sharing
from .fit import Recipe
from .steps import Step, is_imputer


def common_steps(recipe: Recipe, rows: Rows) -> int | None:
    """How many leading steps are the same in every fold, if the rest only scale columns."""
    if not (
        recipe.center and getattr(recipe.solver, "from_products", False) and worth_sharing(rows)
    ):
        return None
    if rows.moments.count.min() < len(rows):
        return None  # each fold fills the gaps in its own way
    same = [is_imputer(step) or not getattr(step, "learns", True) for step in recipe.steps]
    count = [*same, False].index(False)
    scalers = recipe.steps[count:]
    if scalers and (
        len(rows) < rows.width or not all(getattr(x, "scales", False) for x in scalers)
    ):
        return None
    return count


def prepare_from_sums(
    sums: Sums, train: Array, scalers: Sequence[Any], ddof: int
) -> tuple[list[Step], FoldMatrix] | None:
    """None if the rows that are left out would take too many digits with them."""
    if 2 * np.count_nonzero(train) < len(train) or not (found := sums.without(~train)):
        return None
    (moments, before), rows = found, sums.rows.under(train)
    varies = ~sums.whole.moments.constant
    if scalers and np.any((before > MOST_COLUMN_LOSS * moments.scatter) & varies):
        return None
    steps, scale = [], None
    vars(rows)["moments"] = moments
    for plugin in scalers:
        steps.append(Step(plugin, plugin.fit(rows, ddof)))
        by = steps[-1].state["scale"]
        scale, rows = by if scale is None else scale * by, rows.map(steps[-1].apply)
        moments = vars(rows)["moments"] = replace(
            moments,
            shift=moments.shift / by,
            remainder=moments.remainder / by,
            scatter=moments.scatter / by**2,
        )
    if scale is not None and np.sum(before / scale**2) > MOST_LOSS * moments.scatter.sum():
        return None
    return steps, FoldMatrix(sums, ~train, rows, scale)
