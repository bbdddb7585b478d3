"""The figures of a regression, and its table of coefficients."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pcalab.api import (
    MOST_POINTS,
    Array,
    Context,
    Dataset,
    Model,
    Plot,
    Predictor,
    Series,
    feature_order,
    seeded_choice,
)

from ...library.column_scaling import ColumnScaling
from ...library.method_names import method_name

ARMS = {"pca": "PCA", "pls": "PLS"}
MOST_BARS = 30


def curve(table: Mapping[str, Array], raw: float, target: str) -> Plot:
    series = [Series(name, table["k"], table[arm]) for arm, name in ARMS.items()]
    series.append(Series("all features", table["k"][[0, -1]], [raw, raw], "dashes"))
    return Plot("Held-out error against k", "k", f"RMSE ({target})", series)


def fits(
    context: Context, truth: Array, predicted: Mapping[str, Array], names: Array, target: str
) -> list[Plot]:
    shown = seeded_choice(len(truth), MOST_POINTS // 2, context.seed)
    truth, names, ends = truth[shown], names[shown], [truth.min(), truth.max()]
    against, residuals = [], []
    arms = ARMS | {"method": method_name(context)} if "method" in predicted else ARMS
    for arm, name in arms.items():
        values = predicted[arm][shown]
        against.append(Series(name, truth, values, "points", text=names))
        residuals.append(Series(name, values, truth - values, "points", text=names))
    against.append(Series("exact", ends, ends, "dashes"))
    caption = "Each row is predicted by a model that did not see it."
    advice = "A curve or a funnel means that a straight line does not suit the target."
    return [
        Plot("Predicted against measured", f"Measured {target}", "Predicted", against, caption),
        Plot("Residuals", f"Predicted {target}", "Measured − predicted", residuals, advice),
    ]


def coefficients(
    data: Dataset, model: Model, predictors: Mapping[str, Predictor]
) -> tuple[dict[str, Any], Plot]:
    """Rows times these, plus the intercept, are the predictions.

    They are for the original units, or else those after the last step that is not a scaling.
    """
    steps = [step for step in model.steps if not step.plugin.imputer]
    scale = np.ones(len(model.mean))
    while steps and isinstance(steps[-1].plugin, ColumnScaling):
        scale = scale * steps.pop().state["scale"]
    after = " and ".join(step.plugin.name for step in steps if step.plugin.automatic != "first")
    table: dict[str, Any] = {"feature": ["(intercept)", *model.prepared_features]}
    if after:
        table["feature"][0] = f"(intercept, for rows after {after})"
    for arm, one in predictors.items():
        weights = one.state["weights"]
        table[arm] = np.append(one.state["intercept"] - model.mean @ weights, weights / scale)

    caption = "On the preprocessed features. coefficients.csv has them for the "
    caption += f"units after {after}." if after else "original units."
    if len(scale) <= MOST_BARS:
        x = list(model.prepared_features)
        series = [
            Series(name, x, predictors[arm].state["weights"], "bars") for arm, name in ARMS.items()
        ]
        return table, Plot("Coefficients", "", "Coefficient", series, caption)
    weights = np.array([predictors[arm].state["weights"] for arm in ARMS])
    if order := feature_order(data, model.components, model.prepared_features):
        curves = dict(zip(ARMS.values(), weights, strict=True))
        return table, order.plot("Coefficients", "Coefficient", curves, caption)
    shown = np.sort(np.argsort(-np.abs(weights).max(axis=0))[:MOST_POINTS])
    names = [model.prepared_features[i] for i in shown]
    series = [
        Series(name, shown + 1, values[shown], text=names)
        for name, values in zip(ARMS.values(), weights, strict=True)
    ]
    return table, Plot("Coefficients", "Feature, by its position", "Coefficient", series, caption)
