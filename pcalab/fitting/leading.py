"""A PCA's first components whatever k is, so that a figure can look past those that are kept."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..base.errors import collect_warnings
from ..data.matrix import Matrix
from ..registry.host import installed
from .contracts import Solution
from .model import Model
from .solving import rank_of, solve, trust_floor

LEADING = 5
CHEAP = 5 * 10**9  # products in a second solve: a few tenths of a second


def with_leading(
    model: Model, matrix: Matrix, solution: Solution, once: Callable[..., Solution]
) -> Model:
    """Return the model with further components that hold variance, up to LEADING in all.

    Most solvers have found them already. `once` keeps a second solve for other jobs.
    """
    k = model.k
    wanted = min(LEADING, matrix.max_rank)
    if k >= wanted or model.rank < k:
        return model
    if len(solution.values) < wanted and math.prod(matrix.shape) * min(matrix.shape) <= CHEAP:
        solution = once(lambda: _solved_aside(matrix, wanted))
    trusted = int(np.sum(solution.values >= trust_floor(solution) * solution.values[0]))
    count = max(k, min(wanted, trusted, rank_of(solution, matrix)))
    axes = replace(
        model.axes,
        components=np.vstack([model.components, solution.vectors[:, k:count].T]),
        explained_variance=np.append(model.explained_variance, solution.values[k:count]),
        rank=count,
    )
    return replace(model, axes=axes)


def _solved_aside(matrix: Matrix, rank: int) -> Solution:
    """Solve with the automatic solver, outside the cache, so that no job's timing gains by it."""
    own = copy.copy(matrix)
    own.memo = None
    with collect_warnings():
        return solve(installed().find_built_in("solver", lambda cls: cls.delegates)(), own, rank)
