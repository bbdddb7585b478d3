"""Find out whether a few rows shape a model so much that holding them out changes its error."""

from functools import partial

import numpy as np

from ..data import blocks
from ..data.blocks import Array, Block
from ..data.matrix import Matrix
from ..data.moments import Extremes
from ..fitting.axes import Axes
from ..fitting.model import Model

OWN_SHARE = 0.2  # A component or a column depends on a row that gives this share of its variance.
MATTERS = 0.02  # A possible error matters past this share of the residual sum of squares.


def has_influential_rows(model: Model, matrix: Matrix) -> bool:
    """Return whether single rows decide a column's scale, or components that matter."""
    is_scaled = any(step.plugin.scales for step in model.steps)
    if is_scaled and _has_a_dominant_cell(matrix):
        return True
    axes = model.axes
    # A component that one row has made disappears when that row is held out, so the row's squared
    # score turns into error. The root of the sum of those errors' squares says roughly how much
    # the folds differ by chance.
    spread = np.sqrt(matrix.rows.reduce(partial(_squared_errors, axes, matrix.divisor)))
    return bool(spread > MATTERS * (1 - axes.explained_variance.sum() / axes.total_variance))


def _has_a_dominant_cell(matrix: Matrix) -> bool:
    moments = matrix.moments
    ends = matrix.rows.reduce(_extremes).ends
    largest = np.square(ends - moments.mean).max(axis=0)
    return bool(np.any((largest > OWN_SHARE * moments.scatter) & ~moments.constant))


def _extremes(block: Block) -> Extremes:
    if not blocks.is_sparse(block):
        return Extremes.of(block)
    ends: list[Array] = [pick(axis=0).toarray().ravel() for pick in (block.min, block.max)]
    return Extremes(np.array(ends))


def _squared_errors(axes: Axes, divisor: float, block: Block) -> float:
    """Return the sum of the squares of the rows' possible errors, as shares of the total."""
    variances = axes.explained_variance[: axes.rank]
    shares = np.square(axes.scores(block)[:, : axes.rank]) / (divisor * variances)
    shares *= np.square(np.minimum(shares / OWN_SHARE, 1))
    return float(np.square(shares @ (variances / axes.total_variance)).sum())
