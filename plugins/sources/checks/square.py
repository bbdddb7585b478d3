"""A matrix of correlations, covariances or distances, which is no table of samples."""

import numpy as np

from pcalab.api import Dataset, UserError

from ..decisions import NO_GUESSING
from ..formats.cells import are_whole
from .preview import DataPreview

MOST_COLUMNS = 3000


def refuse_square_matrix(preview: DataPreview) -> Dataset:
    data = preview.data
    n, d = data.rows.shape
    if n != d or not 3 <= n <= MOST_COLUMNS or data.levels:
        return data
    corner = preview.sample
    if not preview.is_whole:
        corner = np.asarray(data.rows.take(np.arange(min(n, 50))).load()[:, :50], float)
    is_gap = np.isnan(corner) | np.isnan(corner.T)
    if not (np.isclose(corner, corner.T, rtol=1e-3, atol=0) | is_gap).all():
        return data

    diagonal = corner.diagonal()
    pairs = corner[~is_gap & ~np.eye(len(corner), dtype=bool)]
    has_same_names = data.ids is not None and list(data.ids) == list(data.features)
    is_no_chance = len(np.unique(pairs)) > (5 if are_whole(pairs) else 2)
    is_correlation = np.allclose(diagonal, 1) and np.nanmax(np.abs(corner)) <= 1.001
    is_triangle = is_correlation and not len(pairs)
    if not (has_same_names or is_no_chance or is_triangle):
        return data
    otherwise = f"If its rows are samples, add {NO_GUESSING}."
    if not diagonal.any():
        raise UserError(
            "The table is symmetric with a diagonal of zeros, like a matrix of distances. PCA "
            f"needs the measurements behind them: give that table. {otherwise}"
        )
    kind = "correlation" if is_correlation else "covariance"
    raise UserError(
        f"The table is symmetric, like a {kind} matrix. If it is one, add data.matrix={kind} and "
        f"the count of samples behind it, as in data.n=120. {otherwise}"
    )
