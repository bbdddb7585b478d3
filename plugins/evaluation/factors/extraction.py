"""Put principal components and common factors into the same form, before any rotation."""

from typing import Any, NamedTuple

import numpy as np

from pcalab.api import Array, Context, Message

from ...library.method_names import only_for_pca


class Extraction(NamedTuple):
    loadings: Array  # d × k, of standardized features
    coefficients: Array  # Standardized features times these give the scores.
    uniqueness: Array | None  # Only common factors have a fitted uniqueness.


def has_common_factors(context: Context) -> bool:
    return context.final.method.plugin.common_factors


def extract(context: Context, used: Array) -> Extraction:
    """Return the unrotated solution for the features at the positions `used`."""
    model = context.final
    if has_common_factors(context):
        axes: Any = model.axes
        to_run_axes = axes.turn[:, : model.rank]  # It gives the order and signs of the scores.
        loadings = model.method.state["components"].T[used] @ to_run_axes
        uniqueness = model.method.state["uniqueness"][used]
        weighted = loadings / uniqueness[:, np.newaxis]
        regression = np.linalg.solve(np.eye(model.rank) + weighted.T @ loadings, weighted.T)
        return Extraction(loadings, regression.T, uniqueness)
    reason = "it rotates principal components or common factors"
    only_for_pca(context, Message("factors.needs_pca", reason))
    deviations = np.sqrt(context.matrix.variances[used])[:, np.newaxis]
    roots = np.sqrt(model.explained_variance[: model.rank])
    components = model.components[: model.rank, used].T
    return Extraction(components * roots / deviations, components / roots * deviations, None)
