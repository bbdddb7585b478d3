"""Principal components and common factors in one form, before any rotation."""

from typing import Any, NamedTuple

import numpy as np

from pcalab.api import Array, Context

from ...library.method_names import only_for_pca


class Extraction(NamedTuple):
    loadings: Array  # d × k, of standardized features
    coefficients: Array  # from standardized features to scores
    uniqueness: Array | None  # only common factors have a fitted one


def extracted(context: Context, used: Array) -> Extraction:
    """Of the `used` features. A method has common factors if its state has `uniqueness`."""
    model, state = context.final, context.final.method.state
    if "uniqueness" in state:
        axes: Any = model.axes
        turn = axes.turn[:, : model.rank]  # to the order and signs of the run's scores
        loadings = state["components"].T[used] @ turn
        uniqueness = state["uniqueness"][used]
        weighted = loadings / uniqueness[:, np.newaxis]
        regression = np.linalg.solve(np.eye(model.rank) + weighted.T @ loadings, weighted.T)
        return Extraction(loadings, regression.T, uniqueness)
    only_for_pca(context, "it rotates principal components or common factors")
    spread = np.sqrt(context.matrix.variances[used])[:, np.newaxis]
    roots = np.sqrt(model.explained_variance[: model.rank])
    components = model.components[: model.rank, used].T
    return Extraction(components * roots / spread, components / roots * spread, None)
