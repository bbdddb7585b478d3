"""Describe each component in one line, by the features that matter most to it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pcalab.api import Array, Dataset, Message, Model, feature_order, join_messages, listing

WEAK = 0.3  # A feature with a weaker correlation says little about a component.


def axis_lines(
    data: Dataset, model: Model, count: int, correlations: Array | None = None
) -> list[str]:
    """Return a line such as `PC1, 62%: high Assault, Rape, Murder` for the first `count` axes.

    A non-linear method has no weights, so its lines use its scores' `correlations` with the
    features.
    """
    names = model.prepared_features
    order = feature_order(data, model.components, names)
    lines: list[str] = []
    for j, share in enumerate(model.explained_variance_ratio[: min(count, model.rank)]):
        if correlations is None:
            meaning = _by_weights(model.components[j], names, order, bool(data.levels))
        else:
            meaning = _by_correlations(correlations[j], names)
        axis = f"{model.prefix}{j + 1}"
        template = "{axis}, {share:.0%}: {meaning}"
        lines.append(
            Message("axis_meaning.line", template, axis=axis, share=share, meaning=meaning)
        )
    return lines


def _by_correlations(correlations: Array, names: Sequence[str]) -> str:
    strongest = np.argsort(-np.abs(correlations), kind="stable")[:4]
    described = [f"{names[i]} ({correlations[i]:+.2f})" for i in strongest]
    if count := int(np.sum(np.abs(correlations[strongest]) >= WEAK)):
        template = "correlates most with {features}"
        return Message("axis_meaning.correlates", template, features=", ".join(described[:count]))
    template = "correlates little with any feature, and most with {feature}"
    return Message("axis_meaning.correlates_little", template, feature=described[0])


def _by_weights(weights: Array, names: Sequence[str], order: Any, has_levels: bool) -> str:
    """Name the features that weigh about an equal share or more, with the positive ones first."""
    heaviest = np.argsort(-np.abs(weights), kind="stable")
    threshold = max(0.8 / np.sqrt(len(weights)), 0.4 * abs(weights[heaviest[0]]))
    heavy = heaviest[np.abs(weights[heaviest]) >= threshold]
    sides = []
    for sign in (1, -1):
        positions = heavy[sign * weights[heavy] > 0]
        if not len(positions):
            continue
        if order:
            features = order.bands(names, weights * np.isin(np.arange(len(weights)), positions))
        else:
            features = listing((names[i] for i in positions), 5)
        sides.append(_with_direction(features, sign > 0, has_levels))
    return join_messages(sides, Message("axis_meaning.separator", "; "))


def _with_direction(features: str, is_positive: bool, has_levels: bool) -> str:
    # A level of a categorical column cannot be high or low.
    if has_levels and is_positive:
        return Message("axis_meaning.toward", "toward {features}", features=features)
    if has_levels:
        return Message("axis_meaning.away", "away from {features}", features=features)
    if is_positive:
        return Message("axis_meaning.high", "high {features}", features=features)
    return Message("axis_meaning.low", "low {features}", features=features)
