"""Choose a solver by shape, sparsity, rank, memory and conditioning. docs/solvers.md has the rules.

The promise: every kept eigenvalue down to 1e-18 of the largest is right to 1e-6 (for float32
input, down to 1e-8 and right to 1e-5), or there is a warning.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from pcalab.api import (
    Matrix,
    Message,
    Solution,
    Solver,
    Whole,
    build,
    fits,
    solve,
    trust_floor,
)

from .costs import eig_cost, pass_cost
from .lanczos import default_block

SMALL = 1000  # up to this many rows or columns, `eig` is never beaten by much
MANY = 12  # For more than one component in this many, Lanczos spends too long on its own basis.
TOLERANCE = 5e-4  # for `lanczos`: leaves eigenvalues right to 2.5e-7
TYPICAL_VECTORS = 6  # times k, plus a few blocks: what `lanczos` multiplies before it converges


@dataclass(frozen=True)
class Auto(Solver):
    """The fastest solver that is accurate for this data."""

    name = "auto"
    delegates = True
    from_products = True
    seed: Whole = 0

    def solve(self, matrix: Matrix, rank: int) -> Solution:
        solution = self._fast(matrix, rank)
        smallest = solution.values[min(rank, matrix.max_rank) - 1] / solution.values[0]
        if smallest < trust_floor(solution) and fits(matrix.svd_bytes()) and _may_densify(matrix):
            note = Message("auto.tiny_eigenvalue", "an eigenvalue is too small for a faster method")
            return replace(solve(build("svd"), matrix, rank), note=note)
        return solution

    def _fast(self, matrix: Matrix, rank: int) -> Solution:
        n, d = matrix.shape
        # Where solves are cached, one exact solve for every k is worth more than a fast one.
        single = (
            matrix.memo is None
            and not matrix.summed
            and n * d * min(n, d) > 1e10
            and _may_round(matrix)
        )
        eig = build("eig", single=single)
        room = fits(matrix.eig_bytes())
        if room and (min(n, d) <= max(SMALL, MANY * rank) or matrix.summed):
            return solve(eig, matrix, rank)
        block = default_block(matrix, rank)
        affordable = int(eig_cost(matrix, single) / pass_cost(matrix, block))
        if room and affordable < 1.5 * (TYPICAL_VECTORS * rank / block + 3) / 2:
            return solve(eig, matrix, rank)

        lanczos = build(
            "lanczos", tolerance=TOLERANCE, single=not matrix.rows.sparse, seed=self.seed
        )
        if not room:
            return solve(lanczos, matrix, rank)
        # A flat spectrum converges slowly. Give up once `eig` would have finished twice.
        with warnings.catch_warnings(record=True) as unconverged:
            warnings.simplefilter("always")
            solution = solve(replace(lanczos, max_iterations=2 * affordable), matrix, rank)
        if not unconverged:
            return solution
        note = Message("auto.slow_lanczos", "lanczos was too slow")
        return replace(solve(eig, matrix, rank), note=note)


def _may_round(matrix: Matrix) -> bool:
    """Whether `eig` keeps the promise with float32 products. It refines them on wide data only."""
    n, d = matrix.shape
    return matrix.rows.dtype == np.float32 or (n < d and matrix.rows.array is not None)


def _may_densify(matrix: Matrix) -> bool:
    """`svd` makes sparse blocks dense, so its time no longer falls with the sparsity."""
    n, d = matrix.shape
    return not matrix.rows.sparse or n * d * min(n, d) < 1e11
