"""The varimax rotation (Kaiser, 1958), as in R's `stats::varimax` run to convergence."""

import numpy as np

from pcalab.api import Array, warn


def varimax(loadings: Array, normalize: bool) -> Array:
    """Loadings rotated so that each feature loads on few factors; the largest factor first."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    real = lengths[:, 0] > 1e-9 * lengths.max()  # a constant column has no direction
    x = loadings[real] / (lengths[real] if normalize else lengths.max())
    rotation = np.eye(x.shape[1])
    for _ in range(5000):
        z = x @ rotation
        squares = z * z
        gradient = x.T @ (z * (squares - squares.mean(axis=0)))
        # Leaning on the present rotation stops the plain step from jumping to and fro.
        left, _, right = np.linalg.svd(gradient + 0.5 * np.linalg.norm(gradient, 2) * rotation)
        before, rotation = rotation, left @ right
        if np.abs(rotation - before).max() < 1e-11 or np.abs(gradient).max() < 1e-12:
            break
    else:
        warn("The varimax rotation did not converge; rotate fewer with loadings.components.")
    rotated = loadings @ rotation
    rotated = rotated[:, np.argsort(-np.square(rotated).sum(axis=0))]
    return rotated * np.sign(rotated[np.abs(rotated).argmax(axis=0), np.arange(x.shape[1])])
