"""Draw the figures of the classifier comparison, and make its confusion table."""

from dataclasses import replace
from typing import Any

import numpy as np

from pcalab.api import (
    MOST_POINTS,
    Array,
    Context,
    Dataset,
    Fold,
    Heatmap,
    Message,
    Plot,
    Series,
    Skip,
    natural,
    scatter,
)

from ...library.comparison.names import model_names
from ...library.comparison.scores import Comparison
from ...library.method_names import method_name
from ...library.threads import threads_for
from .arms import Arms, Learner
from .findings import MEASURES

MOST_CLASSES = 300  # in a square confusion table
MOST_DRAWN_CLASSES = 30
FEWEST_DRAWN_ROWS = 50
ARM_NAMES = {
    "pca": "PCA",
    "lda": Message("classifier.lda_axes", "LDA axes"),
    "raw": Message("classifier.all_features", "All features"),
    "chance": Message("classifier.commonest_class", "Commonest class"),
    "lda_classifier": Message("classifier.lda_alone", "LDA alone"),
}
AXIS_TITLES = {
    "accuracy": Message("classifier.accuracy_axis", "Accuracy (%)"),
    "balanced_accuracy": Message("classifier.balanced_accuracy_axis", "Balanced accuracy (%)"),
}


def accuracy_plot(context: Context, measure: str, comparison: Comparison) -> Plot:
    names = {"method": method_name(context), **ARM_NAMES} if context.method else ARM_NAMES
    mean, low, high = 100 * np.clip([comparison.interval(arm) for arm in names], 0, 1).T
    series = Series(MEASURES[measure], list(names.values()), mean, "points", low=low, high=high)
    title = Message("classifier.accuracy_title", "Held-out {measure}", measure=MEASURES[measure])
    caption = Message(
        "classifier.accuracy_caption",
        "95% intervals. The paired difference in the text is the sharper comparison.",
    )
    return Plot(title, "", AXIS_TITLES[measure], [series], caption, id=f"held_out_{measure}")


def confusion(
    data: Dataset, truth: Array, predicted: Array, method: str
) -> tuple[dict[str, Any], list[Heatmap]]:
    """Count how often each class was predicted as each class.

    Returns:
        The table, which is square unless there are very many classes, and its heatmap if any.
    """
    names = np.unique(data.labels[data.labels != ""])
    pairs, counts = np.unique([truth, predicted], axis=1, return_counts=True)
    if len(names) > MOST_CLASSES:
        return {"true class": names[pairs[0]], "predicted": names[pairs[1]], "rows": counts}, []
    square = np.zeros((len(names), len(names)), int)
    square[pairs[0], pairs[1]] = counts
    order = sorted(range(len(names)), key=lambda i: natural(names[i]))
    classes = list(names[order])
    square = square[np.ix_(order, order)]
    table = {"true class": classes, **dict(zip(classes, square.T, strict=True))}
    if len(classes) > MOST_DRAWN_CLASSES:
        return table, []
    shares = square / np.maximum(square.sum(axis=1, keepdims=True), 1)
    title = Message("classifier.confusion_title", "Confusion under {method}", method=method)
    caption = Message(
        "classifier.confusion_caption",
        "Of each true class (a row), the share that was taken for each class (a column).",
    )
    heatmap = Heatmap(title, classes, classes, shares, caption, id=f"confusion_under_{method}")
    return table, [heatmap]


def projections(context: Context, classes: Array, learner: Learner) -> list[Plot]:
    """Draw held-out rows under each arm. On its own training rows, LDA separates even noise."""
    fold = _fold_to_draw(context, classes)
    try:
        with threads_for(context):
            arms = Arms(context, fold, classes, learner, rotating=False)
            lda_coordinates = arms.lda_coordinates()
            models = context.refits(fold)
    except Skip:
        return []
    data = context.data
    shown = np.flatnonzero(arms.test)[:MOST_POINTS]
    prepared = models["pca"].prepare(data.rows.load()[shown])
    plots = [
        _projection(data, shown, name, models[arm].prefix, models[arm].project(prepared))
        for arm, name in model_names(context).items()
    ]
    plots.insert(1, _projection(data, shown, "LDA", "LD", lda_coordinates[shown]))
    return plots


def _fold_to_draw(context: Context, classes: Array) -> Fold:
    """Return the last fold, or hold out half of the rows if that fold is too small to see."""
    fold = context.folds[-1]
    if context.held_out or np.count_nonzero(fold.test) >= FEWEST_DRAWN_ROWS:
        return fold
    if context.data.groups is None:
        units = np.argsort(np.argsort(classes, kind="stable"))
    else:
        units = np.unique(context.data.groups, return_inverse=True)[1]
    return Fold(units % 2 == 0, units % 2 == 1)


def _projection(data: Dataset, shown: Array, method: str, prefix: str, points: Array) -> Plot:
    has_one_axis = points.shape[1] == 1
    plane = points[:, [0, 0 if has_one_axis else 1]]
    series = scatter(plane, data.row_names(shown), data.labels[shown])
    y_title = f"{prefix}2"
    if has_one_axis:
        # Each class gets a strip. Against their row numbers, sorted classes would seem separated.
        series = [replace(strip, y=[strip.name] * len(strip.x)) for strip in series]
        y_title = Message("classifier.true_class", "True class")
    title = Message("classifier.projection_title", "Held-out rows under {method}", method=method)
    return Plot(title, f"{prefix}1", y_title, series, id=f"held_out_rows_under_{method}")
