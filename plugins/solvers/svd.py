"""The singular value decomposition of the centred data.

Nothing is squared, so it keeps twice the digits of `eig` in small eigenvalues, at several times
the cost. Tall data is first reduced to the triangle of a QR factorisation, block by block.
Compare with R's `prcomp`.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from pcalab.api import Matrix, Solution, Solver, require


@dataclass(frozen=True)
class Svd(Solver):
    """Singular value decomposition: the most accurate."""

    name = "svd"
    exact = True

    def solve(self, matrix: Matrix, rank: int) -> Solution:
        n, d = matrix.shape
        if n < d:
            require(40 * n * d, f"An SVD of {n:,} × {d:,} values", "Use solver=eig")
        z = matrix.triangle() if n >= d else matrix.dense()
        try:
            vectors, singular, _ = np.linalg.svd(z.T, full_matrices=False)
        except np.linalg.LinAlgError:  # divide and conquer fails to converge on rare inputs
            vectors, singular, _ = scipy.linalg.svd(z.T, False, lapack_driver="gesvd")
        return Solution(singular**2 / matrix.divisor, vectors, squared=False)
