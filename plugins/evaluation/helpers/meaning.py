"""What each axis means, in a line."""

from typing import Any

import numpy as np

from pcalab.api import Array, Dataset, Model, feature_order, listing


def axis_lines(data: Dataset, model: Model, count: int) -> list[str]:
    """Such as `PC1, 62%: high Assault, Rape, Murder`, for the first few axes."""
    names = model.prepared_features
    order = feature_order(data, model.components, names)
    shares = model.explained_variance_ratio
    return [
        f"{model.prefix}{j + 1}, {shares[j]:.0%}: {_meaning(model.components[j], names, order)}"
        for j in range(min(count, model.rank))
    ]


def _meaning(axis: Array, features: Any, order: Any) -> str:
    """The features that weigh more than their equal share would, by sign."""
    heaviest = np.argsort(-np.abs(axis), kind="stable")
    least = max(0.8 / np.sqrt(len(axis)), 0.4 * abs(axis[heaviest[0]]))
    strong = heaviest[np.abs(axis[heaviest]) >= least]
    sides = {"high": strong[axis[strong] > 0], "low": strong[axis[strong] < 0]}

    def named(found: Array) -> str:
        if order:
            return order.bands(features, axis * np.isin(np.arange(len(axis)), found))
        return listing((features[i] for i in found), 5)

    return "; ".join(f"{side} {named(found)}" for side, found in sides.items() if len(found))
