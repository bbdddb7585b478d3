"""Each factor as a scale: its items, those that are reversed, and Cronbach's alpha."""

from typing import Any

import numpy as np

from pcalab.api import Array, listing

from .evidence import Evidence

LEAST_LOADING = 0.3


def reliability(
    evidence: Evidence, pattern: Array, names: list[str], factors: list[str]
) -> dict[str, list[Any]]:
    """An item belongs to the factor on which it loads most, unless that loading is slight."""
    sizes = np.abs(pattern)
    homes = np.where(sizes.max(axis=1) >= LEAST_LOADING, sizes.argmax(axis=1), -1)
    columns = "factor", "items", "reversed", "alpha", "standardized_alpha"
    table: dict[str, list[Any]] = {column: [] for column in columns}
    for j, factor in enumerate(factors):
        items = np.flatnonzero(homes == j)
        signs = np.sign(pattern[items, j])
        among = np.ix_(items, items)
        table["factor"].append(factor)
        table["items"].append(", ".join(names[i] for i in items))
        table["reversed"].append(", ".join(names[i] for i in items[signs < 0]))
        table["alpha"].append(_alpha(evidence.covariance[among], signs))
        table["standardized_alpha"].append(_alpha(evidence.correlation[among], signs))
    return table


def reliability_findings(table: dict[str, list[Any]]) -> list[str]:
    scales = zip(table["factor"], table["alpha"], table["standardized_alpha"], strict=True)
    known = [scale for scale in scales if np.isfinite(scale[1])]
    if not known:
        return []
    if any(abs(raw - standardized) > 0.1 for _, raw, standardized in known):
        alphas = listing((f"{alpha:.2f} for {name}" for name, _, alpha in known), 6)
        return [f"The items differ in spread. Standardized, Cronbach's alpha is {alphas}."]
    alphas = listing((f"{alpha:.2f} for {name}" for name, alpha, _ in known), 6)
    return [f"Cronbach's alpha is {alphas}."]


def _alpha(covariance: Array, signs: Array) -> float:
    count, of_sum = len(signs), signs @ covariance @ signs
    if count < 2 or not of_sum > 0:
        return np.nan
    return float(count / (count - 1) * (1 - covariance.trace() / of_sum))
