"""Rotations that let factors correlate. Each gives the pattern loadings."""

import numpy as np

from pcalab.api import Array, warn

from ...library.varimax import varimax


def promax(loadings: Array, normalize: bool) -> Array:
    """R's `stats::promax`: varimax, and then toward its fourth powers."""
    start = varimax(loadings, normalize)
    turn = np.linalg.lstsq(start, start * np.abs(start) ** 3)[0]
    return start @ turn * np.sqrt(np.linalg.inv(turn.T @ turn).diagonal())


def oblimin(loadings: Array, normalize: bool) -> Array:
    """Direct quartimin, by Jennrich's gradient projection."""
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    weights = np.maximum(lengths, 1e-9) if normalize else np.ones_like(lengths)
    start = varimax(loadings, normalize) / weights

    def measure(turn: Array) -> tuple[float, Array, Array]:
        pattern = start @ (inverse := np.linalg.inv(turn)).T
        squares = np.square(pattern)
        others = squares.sum(axis=1, keepdims=True) - squares
        gradient = -(pattern.T @ (pattern * others) @ inverse).T
        return (
            np.vdot(squares, others) / 4,
            gradient - turn * (turn * gradient).sum(axis=0),
            pattern,
        )

    turn, step = np.eye(start.shape[1]), 1.0
    value, gradient, pattern = measure(turn)
    for _ in range(5000):
        if (size := np.vdot(gradient, gradient)) < 1e-14 * max(1, value**2):
            break
        step *= 2
        for _ in range(30):
            tried = turn - step * gradient
            found = measure(tried := tried / np.linalg.norm(tried, axis=0))
            if value - found[0] > step * size / 2:
                break
            step /= 2
        else:
            break  # rounding hides any further gain
        turn, (value, gradient, pattern) = tried, found
    else:
        warn("The oblimin rotation did not converge. Lower k, or use factors.rotation=promax.")
    return pattern * weights
