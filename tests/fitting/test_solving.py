"""An outside solver's variances are measured from its vectors and the data."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import normal, planted, reference
from pcalab.api import Matrix, Rows, Solution, Solver, build, solve
from pcalab.fitting.fit import Recipe, fit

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


def test_the_measurement_is_no_part_of_the_solver_s_cost():
    assert solve(Boaster(), Matrix(Rows.of(X)), 3).passes == 1


class Turner(Boaster):
    def solve(self, matrix, rank):
        turn = np.linalg.qr(normal(rank, rank))[0]
        return Solution(VALUES[:rank], AXES[:rank].T @ turn)


def test_whitened_scores_are_white_whatever_the_solver_says():
    axes = fit(Recipe(Turner(), 3, whiten="pca"), Matrix(Rows.of(X))).axes
    assert_allclose(np.cov(axes.whitened(axes.scores(X)).T), np.eye(3), atol=1e-10)


def test_one_direction_does_not_count_twice():
    solution = solve(Repeater(), Matrix(Rows.of(X)), 3)
    assert_allclose(solution.values, (X @ solution.vectors).var(axis=0, ddof=1))
    assert solution.values.sum() <= VALUES[:3].sum()
