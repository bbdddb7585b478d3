"""Training sets that do not lean against their held-out rows.

Holding a row out makes its class rarer in training, so on noise a classifier is mostly wrong.
The cure is to give every fold the same mix of classes.
"""

from collections.abc import Sequence

import numpy as np

from pcalab.api import Array, Context, Fold, random_stream

LEANS = 0.25  # on a scale where stratified folds have 0, and leave-one-out has 1


def spare_rows(context: Context, folds: Sequence[Fold], classes: Array) -> list[Array] | None:
    """For each rotating fold, the training rows to set aside; None if the folds do not lean."""
    known = classes >= 0
    totals = np.bincount(classes[known])
    held = np.array([np.bincount(classes[x.test & known], minlength=len(totals)) for x in folds])
    # Blocks of time also leave out the rows beside them, so this is not `totals - held`.
    trained = np.array(
        [np.bincount(classes[x.train & known], minlength=len(totals)) for x in folds]
    )
    fewest = trained.min(axis=0)
    can_spare = fewest >= 2
    if not can_spare.any() or _lean(held, totals) < LEANS:
        return None

    units, random = context.data.group_numbers(), random_stream(context.seed, "leaning")
    spare = []
    for fold, counts in zip(folds, trained, strict=True):
        scale = np.min(counts[can_spare] / fewest[can_spare])
        surplus = np.where(can_spare, counts - np.round(scale * fewest).astype(int), 0)
        turn = random.permutation(units.max() + 1)[units]  # a group's rows go together
        rows = np.flatnonzero(fold.train & known)
        rows = rows[np.lexsort((turn[rows], classes[rows]))]
        place_in_class = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
        spare.append(rows[place_in_class < surplus[classes[rows]]])
    return spare


def _lean(held: Array, totals: Array) -> float:
    """How much rarer a held-out row's class is in training than in all the rows."""
    shares = totals / totals.sum()
    trained = totals - held
    in_training = trained / np.maximum(trained.sum(axis=1, keepdims=True), 1)
    shortfall = np.sum(held * (shares - in_training)) / held.sum()
    return float(shortfall * (totals.sum() - 1) / ((1 - shares @ shares) or 1))
