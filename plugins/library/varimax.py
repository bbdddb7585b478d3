"""Run the varimax rotation (Kaiser, 1958) to convergence, from several starts.

R's `stats::varimax` starts only from the given axes, and can stay at a minimum or a local maximum.
"""

import numpy as np

from pcalab.api import Array, Message, random_stream, warn

FEWEST_STARTS = 3
MOST_STARTS = 40
MOST_CELLS = 100_000  # This limit on the loadings of all the starts sets the number of starts.


def varimax(loadings: Array, normalize: bool) -> Array:
    """Rotate the loadings so that each feature loads on few factors, and sort the factors."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    varies = lengths[:, 0] > 1e-9 * lengths.max()  # A constant column has no direction.
    x = loadings[varies] / (lengths[varies] if normalize else lengths.max())
    k = x.shape[1]
    count = int(np.clip(MOST_CELLS // x.size, FEWEST_STARTS, MOST_STARTS))
    starts = np.linalg.qr(random_stream(0, "varimax").normal(size=(count, k, k)))[0]
    starts[0] = np.eye(k)
    rough, _ = _climb(x, starts, tolerance=1e-5, steps=300)
    criteria = np.square(x @ rough).var(axis=1).sum(axis=1)
    best = np.argmax(criteria >= criteria.max() * (1 - 1e-9))  # The first start wins a tie.
    (rotation,), converged = _climb(x, rough[[best]], tolerance=1e-12, steps=5000)
    if not converged:
        text = (
            "The varimax rotation did not converge. Rotate fewer: lower k or loadings.components."
        )
        warn(Message("varimax.not_converged", text))
    rotated = loadings @ rotation
    rotated = rotated[:, largest_first(np.square(rotated).sum(axis=0), rotated)]
    return rotated * np.sign(rotated[np.abs(rotated).argmax(axis=0), np.arange(k)])


def largest_first(variances: Array, loadings: Array) -> Array:
    """Return the factors' order by variance. Ties follow the order of their leading features."""
    leaders = np.abs(loadings).argmax(axis=0)
    return np.lexsort((leaders, -np.round(variances / variances.max(), 8)))


def _climb(x: Array, starts: Array, tolerance: float, steps: int) -> tuple[Array, bool]:
    """Climb from each rotation in a stack. Return the rotations, and whether all converged."""
    rotations = starts.copy()
    moving = np.arange(len(starts))
    for _ in range(steps):
        before = rotations[moving]
        z = x @ before
        squares = z * z
        gradient = x.T @ (z * (squares - squares.mean(axis=1, keepdims=True)))
        size = np.linalg.norm(gradient, 2, axis=(1, 2), keepdims=True)
        # Adding a multiple of the current rotation damps the step, which would otherwise oscillate.
        left, _, right = np.linalg.svd(gradient + (0.5 * size + 1e-12) * before)
        rotations[moving] = left @ right
        change = np.abs(rotations[moving] - before).max(axis=(1, 2))
        moving = moving[(change > tolerance) & (size.ravel() > 1e-12)]
        if not len(moving):
            break
    return rotations, not len(moving)
