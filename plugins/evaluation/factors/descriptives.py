"""The tables that come before any factor: means, correlations and all the eigenvalues."""

from typing import Any

import numpy as np

from pcalab.api import Array, Context

from .evidence import only_scales

MOST_CORRELATED = 200  # features in the table of correlations


def descriptives(context: Context, used: Array, names: list[str]) -> dict[str, Any]:
    """Of the observed cells, in the original units; or as prepared, if a step does more."""
    data, model = context.training.data, context.model
    rows = data.rows if only_scales(context) else data.rows.map(model.prepare)
    moments = rows.moments
    counts = moments.mass[used]
    deviations = np.sqrt(moments.scatter[used] / np.maximum(counts - 1, 1e-300))
    means = np.full(len(used), np.nan) if data.rowless else moments.mean[used]
    return {"feature": names, "mean": means, "sd": deviations, "n": counts}


def correlation_table(names: list[str], correlation: Array) -> dict[str, Any]:
    headings = [f"{name} (2)" if name == "feature" else name for name in names]
    return {"feature": names, **dict(zip(headings, correlation.T, strict=True))}


def eigenvalue_table(values: Array, total: float) -> dict[str, Any]:
    """`values` may stand in any order."""
    values = np.maximum(np.sort(values)[::-1], 0)
    return {
        "component": np.arange(1, len(values) + 1),
        "eigenvalue": values,
        "share": values / total,
        "cumulative": np.cumsum(values) / total,
    }
