"""Choose a solver."""

from dataclasses import dataclass, replace

from pcalab.api import Matrix, Solution, build, solve, trust_floor


@dataclass(frozen=True)
class Auto:
    """The fastest solver that is accurate for this data."""

    name = "auto"
    delegates = True

    def solve(self, matrix: Matrix, rank: int) -> Solution:
        first = solve(build("eig"), matrix, rank)
        if first.values[min(rank, matrix.max_rank) - 1] >= trust_floor(first) * first.values[0]:
            return first
        second = solve(build("svd"), matrix, rank)
        return replace(second, seconds=first.seconds + second.seconds)
