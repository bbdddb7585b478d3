"""The varimax rotation (Kaiser, 1958), run to convergence from several starts.

R's `stats::varimax` starts only from the given axes, and can stay at a minimum or a local maximum.
"""

import numpy as np

from pcalab.api import Array, random_stream, warn

FEWEST_STARTS, MOST_STARTS = 3, 40
CELLS = 100_000  # the loadings of all the starts together, which sets their count


def varimax(loadings: Array, normalize: bool) -> Array:
    """Loadings rotated so that each feature loads on few factors; the largest factor first."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    real = lengths[:, 0] > 1e-9 * lengths.max()  # a constant column has no direction
    x = loadings[real] / (lengths[real] if normalize else lengths.max())
    k = x.shape[1]
    count = int(np.clip(CELLS // x.size, FEWEST_STARTS, MOST_STARTS))
    starts = np.linalg.qr(random_stream(0, "varimax").normal(size=(count, k, k)))[0]
    starts[0] = np.eye(k)
    rough, _ = _climb(x, starts, tolerance=1e-5, steps=300)
    criteria = np.square(x @ rough).var(axis=1).sum(axis=1)
    best = np.argmax(criteria >= criteria.max() * (1 - 1e-9))  # the first of equals
    (rotation,), converged = _climb(x, rough[[best]], tolerance=1e-12, steps=5000)
    if not converged:
        warn("The varimax rotation did not converge. Rotate fewer: lower k or loadings.components.")
    rotated = loadings @ rotation
    rotated = rotated[:, largest_first(np.square(rotated).sum(axis=0), rotated)]
    return rotated * np.sign(rotated[np.abs(rotated).argmax(axis=0), np.arange(k)])


def largest_first(variances: Array, loadings: Array) -> Array:
    """An order of the factors. Equal ones stand as their leading features do."""
    leaders = np.abs(loadings).argmax(axis=0)
    return np.lexsort((leaders, -np.round(variances / variances.max(), 8)))


def _climb(x: Array, starts: Array, tolerance: float, steps: int) -> tuple[Array, bool]:
    """From each of a stack of rotations uphill, and whether all came to rest."""
    rotations, moving = starts.copy(), np.arange(len(starts))
    for _ in range(steps):
        before = rotations[moving]
        z = x @ before
        squares = z * z
        gradient = x.T @ (z * (squares - squares.mean(axis=1, keepdims=True)))
        size = np.linalg.norm(gradient, 2, axis=(1, 2), keepdims=True)
        # Leaning on the present rotation stops the plain step from jumping to and fro.
        left, _, right = np.linalg.svd(gradient + (0.5 * size + 1e-12) * before)
        rotations[moving] = left @ right
        change = np.abs(rotations[moving] - before).max(axis=(1, 2))
        moving = moving[(change > tolerance) & (size.ravel() > 1e-12)]
        if not len(moving):
            break
    return rotations, not len(moving)
