"""The features that make a row unusual.

For PCA these are reconstruction-based contributions (Alcala and Qin, 2009): how far the index
T² ÷ its limit + Q ÷ its limit would fall if that feature alone were set to its best value. A fault
in one sensor then always has that sensor first, which the plain terms of T² or Q do not promise.
"""

from typing import Any

import numpy as np

from pcalab.api import Array, Model, State, Symbol

MOST = 3
LEAST_SHARE = 0.55  # of the first one's signed root, which is about 30% of its contribution


def drivers_of(model: Model, limits: State, prepared: Array) -> list[str]:
    """For each prepared row, the features most responsible, high or low, the largest first."""
    names = _names(model)
    roots = _true_roots(model, limits, prepared, model.project(prepared))
    both = np.hstack([roots, -roots])
    leading = np.argsort(-both, axis=1, kind="stable")[:, :MOST]
    return [
        "; ".join(names[top[row[top] > LEAST_SHARE * row[top[0]]]])
        for row, top in zip(both, leading, strict=True)
    ]


def express_drivers(
    model: Model, limits: State, prepared: Symbol, scores: Symbol, within: Symbol
) -> Symbol:
    width = len(model.mean)
    roots = _true_roots(model, limits, prepared, scores)
    both = roots.columns(np.tile(np.arange(width), 2)) * np.repeat([1, -1], width)
    leading = (both > both.max() * LEAST_SHARE).where(both, 0)
    return within.where(0, leading).listed(_names(model), MOST)


def _names(model: Model) -> Array:
    features = list(zip(model.prepared_features, _are_levels(model), strict=True))
    high = [name if is_level else f"high {name}" for name, is_level in features]
    low = [f"{'not' if is_level else 'low'} {name}" for name, is_level in features]
    return np.array([*high, *low])


def _are_levels(model: Model) -> Array:
    names, levels = list(model.inputs.names), set[str]()
    for step in model.steps:
        before, names = names, list(step.plugin.names(names, step.state))
        if step.plugin.automatic == "first":
            levels = set(names) - set(before)
    return np.array([name in levels for name in names])


def _true_roots(model: Model, limits: State, prepared: Any, scores: Any) -> Any:
    """A level can be high only in a row that has it, and low only in one that has not."""
    roots = _signed_roots(model, limits, prepared, scores)
    if not (levels := _are_levels(model)).any():
        return roots
    has = prepared - model.mean - 1e-6
    return roots + (abs(roots) * has / abs(has) - roots) * (levels / 2)


def _signed_roots(model: Model, limits: State, prepared: Any, scores: Any) -> Any:
    """The root of each feature's contribution, negative where it is low. Of arrays or symbols."""
    z = prepared - model.mean
    per_t2, per_q = 1 / limits["t2"], 1 / limits.get("q", np.inf)
    if not model.method.plugin.principal:
        if not (model.axes.inverts and per_q):
            return z
        # Each part of the row counts in the unit of its own limit.
        residual = prepared - model.axes.rebuilt(scores)
        per_square = per_t2 * model.rank / model.explained_variance.sum()
        return residual * per_q + (z - residual) * per_square
    weights = np.zeros(model.k)
    weights[: model.rank] = per_t2 / model.explained_variance[: model.rank] - per_q
    gradient = z * per_q + (scores * weights) @ model.components
    curvature = per_q + weights @ np.square(model.components)
    return gradient / np.sqrt(np.where(curvature > 0, curvature, np.inf))
