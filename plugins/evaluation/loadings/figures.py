"""Loadings in the data's own shape."""

from collections.abc import Sequence
from typing import Any

from pcalab.api import Array, Heatmap, Plot

MOST_NAMED = 30


def loading_figure(
    title: str, measure: str, prefix: str, values: Array, names: Sequence[str], order: Any
) -> Plot | Heatmap:
    """Curves if there are many features and `order` is their `feature_order`; else a heat map."""
    if order and len(names) > MOST_NAMED:
        return order.curves(title, measure, prefix, values)
    return Heatmap.of_largest(title, names, prefix, values)
