"""Which components go with the label, the groups or another column that is not a feature."""

from typing import Any

import numpy as np
import scipy

from pcalab.api import Array, Dataset, as_text, numbered

from ...library.continuous import is_continuous


def associations(data: Dataset, scores: Array) -> tuple[dict[str, Any], list[str]]:
    """A table of R² for each column and component, and a sentence for each column with a link."""
    roles = {data.label_name: data.labels, "groups": data.groups}
    if data.targets is not None:
        roles[data.target_name] = as_text(data.targets)
    columns = {name: x for name, x in {**roles, **data.annotations}.items() if x is not None}
    weights = np.ones(len(data)) if data.weights is None else data.weights
    found = {name: fit for name, x in columns.items() if (fit := _explained(x, scores, weights))}
    names, lines = numbered("PC", scores.shape[1]), []
    for name, (r2, p) in found.items():
        linked = [j for j in np.argsort(-r2)[:3].tolist() if p[j] < 0.05 / len(p) and r2[j] >= 0.1]
        if linked:
            lines.append(
                f"{name} goes with "
                + ", ".join(f"{names[j]} (R² {r2[j]:.2f})" for j in linked)
                + "."
            )
        elif name == data.label_name:
            lines.append(f"None of these components goes clearly with {name}.")
    table = {
        "column": [name for name in found for _ in names],
        "component": names * len(found),
        "r2": [value for r2, _ in found.values() for value in r2],
        "p": [value for _, p in found.values() for value in p],
    }
    return table, lines


def _explained(column: Array, scores: Array, weights: Array) -> tuple[Array, Array] | None:
    """R² and its F test's p: by a line for a column of measurements, else by the class means."""
    known = ~np.isin(column, ["", "NA", "NaN", "?"]) & (weights > 0)
    distinct, codes = np.unique(column[known], return_inverse=True)
    n = len(codes)
    if len(distinct) < 2 or n < 4:
        return None
    weights = weights[known]
    scores = scores[known] - np.average(scores[known], axis=0, weights=weights)
    if is_continuous(distinct, n):
        x = np.array([text.replace(",", ".") for text in distinct], float)[codes]
        x -= np.average(x, weights=weights)
        between, freedom = (weights * x @ scores) ** 2 / (weights @ x**2), 1
    elif len(distinct) <= n / 2:
        sums = np.array([np.bincount(codes, weights * one) for one in scores.T])
        between, freedom = (sums**2 / np.bincount(codes, weights)).sum(axis=1), len(distinct) - 1
    else:
        return None
    r2 = between / np.maximum(weights @ np.square(scores), 1e-300)
    rest = weights.sum() - freedom - 1
    if rest <= 0:
        return None
    return r2, scipy.special.fdtrc(
        freedom, rest, r2 / freedom / np.maximum((1 - r2) / rest, 1e-300)
    )
