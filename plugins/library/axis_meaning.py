"""What each axis means, in a line."""

from typing import Any

import numpy as np

from pcalab.api import Array, Dataset, Model, feature_order, listing

WEAK = 0.3  # a correlation below which a feature says little of an axis


def axis_lines(
    data: Dataset, model: Model, count: int, correlations: Array | None = None
) -> list[str]:
    """Such as `PC1, 62%: high Assault, Rape, Murder`, for the first few axes."""
    names = model.prepared_features
    order = feature_order(data, model.components, names)
    shares = model.explained_variance_ratio
    sides = ("toward", "away from") if data.levels else ("high", "low")  # no answer is high or low
    lines = []
    for j in range(min(count, model.rank)):
        if correlations is None:
            meaning = _meaning(model.components[j], names, order, sides)
        else:
            meaning = _correlates(correlations[j], names)
        lines.append(f"{model.prefix}{j + 1}, {shares[j]:.0%}: {meaning}")
    return lines


def _correlates(correlations: Array, features: Any) -> str:
    strongest = np.argsort(-np.abs(correlations), kind="stable")[:4]
    said = [f"{features[i]} ({correlations[i]:+.2f})" for i in strongest]
    if strong := int(np.sum(np.abs(correlations[strongest]) >= WEAK)):
        return f"correlates most with {', '.join(said[:strong])}"
    return f"correlates little with any feature, and most with {said[0]}"


def _meaning(axis: Array, features: Any, order: Any, words: tuple[str, str]) -> str:
    """The features that weigh more than their equal share would, by sign."""
    heaviest = np.argsort(-np.abs(axis), kind="stable")
    least = max(0.8 / np.sqrt(len(axis)), 0.4 * abs(axis[heaviest[0]]))
    strong = heaviest[np.abs(axis[heaviest]) >= least]
    sides = {words[0]: strong[axis[strong] > 0], words[1]: strong[axis[strong] < 0]}

    def named(found: Array) -> str:
        if order:
            return order.bands(features, axis * np.isin(np.arange(len(axis)), found))
        return listing((features[i] for i in found), 5)

    return "; ".join(f"{side} {named(found)}" for side, found in sides.items() if len(found))
