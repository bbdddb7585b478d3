"""The eigendecomposition of the covariance, or of the n × n inner products if that is smaller.

The fastest exact method, but it squares the data: an eigenvalue 1e-8 of the largest keeps about
7 digits, and one of 1e-16 none. Compare with R's `princomp`.
"""

from dataclasses import dataclass

from pcalab.api import Matrix, Solution

from .linalg import components_from_gram, top_eigenpairs


@dataclass(frozen=True)
class Eig:
    """Eigendecomposition of the covariance: exact and fast."""

    name = "eig"
    exact = True

    def solve(self, matrix: Matrix, rank: int) -> Solution:
        n, d = matrix.shape
        if n >= d:
            return Solution(*top_eigenpairs(matrix.covariance(), rank))
        values, vectors = top_eigenpairs(matrix.gram(), rank)
        return Solution(values[:rank], components_from_gram(matrix, vectors[:, :rank]))
