"""Load a sample of the rows, for the rules that need more than the eigenvalues."""

import numpy as np

from pcalab.api import Array, Matrix, Message, UserError, budget, dense, seeded_choice, warn

MOST_WORK = 3e10  # This limits the multiply-adds of a decomposition, which rules repeat often.


def centred_rows(matrix: Matrix, rule: str, seed: int) -> Array:
    """Return the varying columns of the centred matrix, scaled to a total variance of 1."""
    if matrix.rows.weights is not None:
        raise UserError(f"k={rule} cannot take data.weights. Give k=kaiser, a share or a count.")
    n, d = matrix.shape
    most_for_time = max(MOST_WORK / d**2, (MOST_WORK / d) ** 0.5)
    most_for_memory = budget() / (64 * d)
    size = int(max(20, min(most_for_time, most_for_memory)))
    rows = matrix.rows
    if size < n:
        template = "{rule} used a seeded sample of {size:,} of the {total:,} rows."
        warn(Message("rules.sample", template, rule=rule, size=size, total=n))
        rows = rows.take(seeded_choice(n, size, seed))
    z = (dense(rows.load()) - matrix.mean) / np.sqrt(matrix.total_variance)
    return z[:, ~matrix.moments.constant] if matrix.center else z
