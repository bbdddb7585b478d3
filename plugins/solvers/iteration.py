"""What the iterative solvers share: the matrix they multiply by, and when to stop."""

from collections.abc import Callable

import numpy as np

from pcalab.api import Array, Matrix, Solution, fits, plural, report_residual, warn

from .linalg import components_from_gram

ROUNDING = 1e-14  # of the largest eigenvalue: no residual gets reliably smaller


class Operator:
    """Multiplies by the covariance, scaled to a trace of 1 so that no square overflows.

    Wide data with few rows iterates on its n × n inner products instead: they cost about as much
    as a few passes, and have the same eigenvalues. Up to `formed` columns, the covariance is
    computed once and kept.
    """

    def __init__(self, matrix: Matrix, formed: int = 0):
        n, d = matrix.shape
        self.matrix, self.scale, self.products = matrix, matrix.total_variance, 0
        self.wide = n < d and n <= 1000 and fits(matrix.gram_bytes())
        self.size = n if self.wide else d
        self._times: Callable[[Array], Array] = matrix.times
        self._formed = None
        if self.wide or (d <= formed and fits(40 * d * d)):
            self._formed = matrix.gram() if self.wide else matrix.covariance()

    def use_float32(self, single: bool) -> None:
        rough = single and self._formed is None
        self._times = self.matrix.rough_times() if rough else self.matrix.times

    def __matmul__(self, vectors: Array) -> Array:
        self.products += 1
        if self._formed is None:
            return self._times(vectors) / self.scale
        return self._formed @ vectors / self.scale

    def solution(self, values: Array, vectors: Array) -> Solution:
        if self.wide:
            vectors = components_from_gram(self.matrix, vectors)
        return Solution(values * self.scale, vectors, note=plural(self.products, "iteration"))


def shortfall(values: Array, residuals: Array, tolerance: float) -> float:
    """How many times too large the worst residual is; at most 1 means converged.

    An eigenvalue's error is about residual² / gap, where the gap is its distance from the first
    unwanted one. So this test leaves a relative error of about tolerance².
    """
    rank = len(residuals)
    wanted = np.maximum(values[:rank], 0)
    gaps = wanted - (values[rank] if len(values) > rank else 0)
    allowed = tolerance * np.sqrt(wanted * np.maximum(gaps, 1e-6 * wanted))
    return float(np.max(residuals / np.maximum(allowed, ROUNDING * values[0])))


def report(values: Array, residuals: Array) -> None:
    if values[0] > 0:
        report_residual(residuals.max() / values[0])


def warn_unconverged(name: str, iterations: int, short: float) -> None:
    warn(
        f"{name} did not converge in {plural(iterations, 'iteration')}: a residual is "
        f"{short:.2g} times what {name}.tolerance allows. Raise {name}.max_iterations, or use "
        "solver=auto."
    )
