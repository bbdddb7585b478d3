"""Find the components along which the classes or the target show."""

import numpy as np

from pcalab.api import Array, Context, seeded_choice

MOST_ROWS = 500


def explained_by_classes(scores: Array, classes: Array) -> Array:
    """Return the share of each column's variance that lies between the classes."""
    centred = scores - scores.mean(axis=0)
    between = sum(
        np.square(centred[classes == name].sum(axis=0)) / np.count_nonzero(classes == name)
        for name in np.unique(classes)
    )
    return between / np.maximum(np.square(centred).sum(axis=0), 1e-300)


def explained_by_target(scores: Array, target: Array) -> Array:
    """Return each column's squared correlation with the target."""
    centred = scores - scores.mean(axis=0)
    deviations = target - target.mean()
    squares = np.square(centred).sum(axis=0) * np.square(deviations).sum()
    return np.square(deviations @ centred) / np.maximum(squares, 1e-300)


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
    explained_by = explained_by_target if outcome.dtype.kind == "f" else explained_by_classes
    best, second = np.argsort(-explained_by(scores, outcome[rows]), kind="stable")[:2] + 1
    return sorted([int(best), int(second)]) if best > 2 else []
