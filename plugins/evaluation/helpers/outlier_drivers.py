"""The features that make a row unusual."""

import numpy as np

from pcalab.api import Array, Model


def drivers_of(model: Model, prepared: Array, by_q: Array) -> list[str]:
    """For each prepared row: the features with the largest terms in its Q or T², high or low."""
    z = prepared - model.mean
    by_q = by_q[:, np.newaxis]
    if model.method.plugin.principal:
        axes = model.components[: model.rank]
        scores = z @ axes.T
        directions = np.where(by_q, z - scores @ axes, z)
        weights = scores / model.explained_variance[: model.rank] @ axes
        terms = np.where(by_q, directions**2, z * weights)
    else:
        directions = z
        if model.axes.inverts:
            residuals = prepared - model.axes.rebuilt(model.project(prepared))
            directions = np.where(by_q, residuals, z)
        terms = directions**2
    return [_in_words(model, *row) for row in zip(terms, directions, strict=True)]


def _in_words(model: Model, terms: Array, direction: Array) -> str:
    top = [i for i in np.argsort(-terms)[:3].tolist() if terms[i] >= 0.3 * terms.max()]
    return "; ".join(
        f"{'high' if direction[i] > 0 else 'low'} {model.prepared_features[i]}" for i in top
    )
