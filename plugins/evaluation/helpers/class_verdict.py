"""What the classifier comparison says, with what matters most first."""

from typing import Any

import numpy as np

from pcalab.api import Array, Dataset, Heatmap, Plot, Series, natural, plural

from .comparison import Comparison, in_points, winner

RARE = 3  # a class is rare if the commonest is this many times as large
MOST_CLASSES = 300  # in a square confusion table
NAMES = {
    "pca": "PCA",
    "lda": "LDA axes",
    "raw": "All features",
    "chance": "Commonest class",
    "lda_classifier": "LDA alone",
}


def has_rare_class(truth: Array) -> bool:
    counts = np.unique(truth, return_counts=True)[1]
    return bool(counts.max() >= RARE * counts.min())


def verdict(
    lead: Comparison, measure: str, model: str, k: int, how: str, advise: bool
) -> list[str]:
    pca, lda, raw, chance, _ = (f"{lead.score(arm):.1%}" for arm in NAMES)
    lines = []
    if all(lead.difference(arm, "chance").low <= 0 for arm in ("pca", "lda", "raw")):
        best = max(lead.score(arm) for arm in ("pca", "lda", "raw"))
        lines.append(
            f"{lead.opening_on_chance()}: the best {measure} is {best:.1%}, and the "
            f"commonest class alone gives {chance}."
        )
        if model in ("logistic", "lda") and advise:
            lines[0] += " If no straight line parts the classes, try classifier.model=svm."
    gap = lead.difference("pca", "lda")
    return [
        *lines,
        f"{winner(gap, 'PCA', 'LDA')}: {pca} {measure} with PCA, {lda} with LDA, a difference of "
        f"{in_points(gap)}.",
        f"All features give {raw}, and the commonest class {chance} ({model}, {how}). Against all "
        f"features, keeping {plural(k, 'component')} changes it by "
        f"{in_points(lead.difference('pca', 'raw'))}.",
    ]


def accuracy_plot(lead: Comparison, measure: str) -> Plot:
    mean, low, high = 100 * np.clip([lead.interval(arm) for arm in NAMES], 0, 1).T
    series = Series(measure, list(NAMES.values()), mean, "points", low=low, high=high)
    caption = "95% intervals. The paired difference in the text is the sharper comparison."
    return Plot(f"Held-out {measure}", "", f"{measure.capitalize()} (%)", [series], caption)


def confusion(
    data: Dataset, truth: Array, predicted: Array
) -> tuple[dict[str, Any], list[Heatmap]]:
    """How often each class was taken for each: a square table, or with many classes a list."""
    names = np.unique(data.labels[data.labels != ""])
    pairs, counts = np.unique([truth, predicted], axis=1, return_counts=True)
    if len(names) > MOST_CLASSES:
        return {"true class": names[pairs[0]], "predicted": names[pairs[1]], "rows": counts}, []
    square = np.zeros((len(names), len(names)), int)
    square[pairs[0], pairs[1]] = counts
    order = sorted(range(len(names)), key=lambda i: natural(names[i]))
    shown, square = list(names[order]), square[np.ix_(order, order)]
    shares = square / np.maximum(square.sum(axis=1, keepdims=True), 1)
    caption = "Of each true class (a row), the share that was taken for each class (a column)."
    figure = Heatmap("Confusion with PCA", shown, shown, shares, caption)
    table = {"true class": shown, **dict(zip(shown, square.T, strict=True))}
    return table, [figure] if len(names) <= 30 else []
