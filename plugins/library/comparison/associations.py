"""Find the components along which the classes or the target show."""

import numpy as np

from pcalab.api import Array, Context, seeded_choice

from ..r_squared import unweighted_r_squared

MOST_ROWS = 500


def telling_axes(context: Context, outcome: Array, known: Array) -> list[int]:
    """Return the two components that follow the outcome best, counted from 1.

    The list is empty if the best component is one of the first two, which every view opens on.

    Args:
        context: The fitted run.
        outcome: Each row's class number, or as floats each row's target.
        known: A mask of the rows that have an outcome.
    """
    model = context.final
    if model.k <= 2:
        return []
    rows = np.flatnonzero(known)[seeded_choice(int(known.sum()), MOST_ROWS, context.seed)]
    scores = model.project(model.prepare(context.data.rows.load()[rows]))
    explained = unweighted_r_squared(outcome[rows], scores)
    best, second = np.argsort(-explained, kind="stable")[:2] + 1
    return sorted([int(best), int(second)]) if best > 2 else []
