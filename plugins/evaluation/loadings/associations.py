"""Find the components that go with the label, the groups or another column that is no feature."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from pcalab.api import Array, Dataset, Message, as_text, numbered

from ...library.continuous import is_continuous


class Association(NamedTuple):
    """A column has an R² with each component, and the p-value of that R² in an F test."""

    r2: Array
    p: Array


def associations(data: Dataset, scores: Array) -> tuple[dict[str, Any], list[str]]:
    """Return a table of R² by column and component, and a finding for each associated column."""
    roles = {data.label_name: data.labels, "groups": data.groups}
    if data.targets is not None:
        roles[data.target_name] = as_text(data.targets)
    weights = np.ones(len(data)) if data.weights is None else data.weights
    components = numbered("PC", scores.shape[1])
    table: dict[str, list[Any]] = {"column": [], "component": [], "r2": [], "p": []}
    findings: list[str] = []
    for name, values in {**roles, **data.annotations}.items():
        association = None if values is None else _association(values, scores, weights)
        if association is None:
            continue
        table["column"] += [name] * len(components)
        table["component"] += components
        table["r2"].extend(association.r2)
        table["p"].extend(association.p)
        if strongest := _strongest(association, components):
            template = "{column} goes with {components}."
            findings.append(Message("loadings.linked", template, column=name, components=strongest))
        elif name == data.label_name:
            template = "None of these components goes clearly with {column}."
            findings.append(Message("loadings.not_linked", template, column=name))
    return table, findings


def _strongest(association: Association, components: list[str]) -> str:
    """List up to three components whose R² is sizeable, and significant by Bonferroni's bound."""
    r2, p = association
    is_clear = (p < 0.05 / len(p)) & (r2 >= 0.1)
    largest = np.argsort(-r2)[:3]
    return ", ".join(f"{components[j]} (R² {r2[j]:.2f})" for j in largest if is_clear[j])


def _association(column: Array, scores: Array, weights: Array) -> Association | None:
    """Explain the scores by a line if the column is continuous, and otherwise by class means."""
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
        explained = (weights * x @ scores) ** 2 / (weights @ x**2)
        model_df = 1
    elif len(distinct) <= n / 2:
        sums = np.array([np.bincount(codes, weights * component) for component in scores.T])
        explained = (sums**2 / np.bincount(codes, weights)).sum(axis=1)
        model_df = len(distinct) - 1
    else:
        return None
    r2 = explained / np.maximum(weights @ np.square(scores), 1e-300)
    residual_df = weights.sum() - model_df - 1
    if residual_df <= 0:
        return None
    f = r2 / model_df / np.maximum((1 - r2) / residual_df, 1e-300)
    return Association(r2, scipy.special.fdtrc(model_df, residual_df, f))
