"""The rows that a rule works on, when it needs more than the eigenvalues."""

import numpy as np

from pcalab.api import Array, Matrix, UserError, budget, dense, seeded_choice, warn

MOST_WORK = 3e10  # multiply-adds in one decomposition; rules repeat it dozens of times


def centred_rows(matrix: Matrix, rule: str, seed: int) -> Array:
    """The varying columns of the centred matrix, scaled to a total variance of 1."""
    if matrix.rows.weights is not None:
        raise UserError(f"k={rule} cannot take data.weights. Give k=kaiser, a share or a count.")
    n, d = matrix.shape
    size = int(max(20, min(max(MOST_WORK / d**2, (MOST_WORK / d) ** 0.5), budget() / (64 * d))))
    if size < n:
        warn(f"{rule} used a seeded sample of {size:,} of the {n:,} rows.")
    rows = matrix.rows.take(seeded_choice(n, size, seed)) if size < n else matrix.rows
    z = (dense(rows.load()) - matrix.mean) / np.sqrt(matrix.total_variance)
    return z[:, ~matrix.moments.constant] if matrix.center else z


def squared_singular_values(z: Array) -> Array:
    """Largest first."""
    return np.linalg.eigvalsh(z.T @ z if len(z) >= z.shape[1] else z @ z.T)[::-1]
