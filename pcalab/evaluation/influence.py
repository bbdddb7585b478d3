"""Find out whether a few rows shape a PCA so much that holding them out changes its error."""

from functools import partial

import numpy as np

from ..data.blocks import Block
from ..data.matrix import Matrix
from ..fitting.axes import Axes

OWN_SHARE = 0.2  # A component with this share of its variance from one row depends on that row.
MATTERS = 0.02  # of the residual sum of squares


def has_influential_rows(axes: Axes, matrix: Matrix) -> bool:
    """Return whether the error of one fold depends much on which rows it happens to hold out.

    The model fits a row well if the row has made its own component. Held out, the row loses that
    score. Those possible losses add up like a standard error, which is set against the residual.
    """
    spread = np.sqrt(matrix.rows.reduce(partial(_squared_losses, axes, matrix.divisor)))
    return bool(spread > MATTERS * (1 - axes.explained_variance.sum() / axes.total_variance))


def _squared_losses(axes: Axes, divisor: float, block: Block) -> float:
    """Return the sum of the rows' squared losses, in units of the total sum of squares."""
    variances = axes.explained_variance[: axes.rank]
    shares = np.square(axes.scores(block)[:, : axes.rank]) / (divisor * variances)
    shares *= np.square(np.minimum(shares / OWN_SHARE, 1))
    return float(np.square(shares @ (variances / axes.total_variance)).sum())
