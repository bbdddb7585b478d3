"""An outside solver's variances are measured from its vectors and the data."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import planted, reference
from pcalab.api import Matrix, Rows, Solution, Solver, build, solve

X = planted(200, 6, [5, 4, 3, 2], noise=0.5)
VALUES, AXES = reference(X)


@dataclass(frozen=True)
class Boaster(Solver):
    name = "boaster"
    exact = True
    factor: float = 1.05

    def solve(self, matrix, rank):
        return Solution(self.factor * VALUES[:rank], AXES[:rank].T)


class Delegator(Boaster):
    delegates = True

    def solve(self, matrix, rank):
        honest = solve(build("svd"), matrix, rank)
        return Solution(self.factor * honest.values, honest.vectors)


class Repeater(Boaster):
    def solve(self, matrix, rank):
        return Solution(np.full(rank, VALUES[0]), AXES[[0] * rank].T)


@pytest.mark.parametrize("solver", [Boaster(), Boaster(0.8), Delegator()])
def test_the_variances_are_those_along_the_vectors(solver):
    solution = solve(solver, Matrix(Rows.of(X)), 3)
    assert_allclose(solution.values[:3], VALUES[:3])
    assert solution.passes == 1  # the measurement is no part of the solver's cost


def test_one_direction_does_not_count_twice():
    solution = solve(Repeater(), Matrix(Rows.of(X)), 3)
    assert_allclose(solution.values, (X @ solution.vectors).var(axis=0, ddof=1))
    assert solution.values.sum() <= VALUES[:3].sum()
