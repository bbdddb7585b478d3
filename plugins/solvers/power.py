"""The power method with deflation: the textbook's account of PCA.

Multiply a vector by the covariance until it stops turning. That is the direction of most
variance. Remove it, and find the next in what is left. Each step shrinks the error by the ratio
of neighbouring eigenvalues, so close ones take long: it is here to be read, not to be fast.
"""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Count, Matrix, Positive, Solution, Solver, Whole, random_stream

from .iteration import ROUNDING, Operator, report_progress, warn_unconverged


@dataclass(frozen=True)
class Power(Solver):
    """One direction at a time, removing its variance before the next."""

    name = "power"
    tolerance: Positive = 1e-10  # of the residual, relative to the eigenvalue
    max_iterations: Count = 10_000  # for each direction
    seed: Whole = 0

    def solve(self, matrix: Matrix, rank: int) -> Solution:
        covariance = Operator(matrix, stored_width=2000)
        random = random_stream(self.seed, self.name)
        values = np.zeros(rank)
        found = np.zeros((rank, covariance.size))
        worst = 0.0
        residuals = np.zeros(rank)
        for j in range(rank):
            image = _without(found[:j], random.standard_normal(covariance.size))
            for _ in range(self.max_iterations):
                vector = image / np.linalg.norm(image)
                image = _without(found[:j], (covariance @ vector[:, np.newaxis])[:, 0])
                values[j] = vector @ image
                residuals[j] = residual = float(np.linalg.norm(image - values[j] * vector))
                if j == rank - 1:  # before that, some directions have no estimate at all
                    report_progress(values, residuals)
                ratio = residual / max(self.tolerance * values[j], ROUNDING * values[0], 1e-300)
                if ratio <= 1:
                    break
            found[j] = vector
            worst = max(worst, ratio)
        if worst > 1:
            warn_unconverged(self.name, self.max_iterations, worst)
        return covariance.solution(values, found.T)


def _without(directions: Array, vector: Array) -> Array:
    for _ in range(2):  # once leaves rounding behind, which the iteration would amplify
        vector = vector - (directions @ vector) @ directions
    return vector
