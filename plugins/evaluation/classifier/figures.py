"""What the classifier comparison says, with what matters most first."""

from typing import Any

import numpy as np

from pcalab.api import Array, Context, Dataset, Heatmap, Plot, Series, natural, plural

from ...library.comparison.chance import LEVEL, Chance
from ...library.comparison.scores import Comparison, how_held_out, in_points, winner
from ...library.method_names import baseline_name, is_supervised, method_name, unequal_counts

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
    context: Context, lead: Comparison, test: Chance, measure: str, model: str
) -> list[str]:
    method = method_name(context)
    baseline = baseline_name(context, "LDA")
    how = how_held_out(context, lead.sizes)
    advise = context.held_out != "test"
    pca, lda, raw, chance, _ = (f"{lead.score(arm):.1%}" for arm in NAMES)
    lines, arms = [], ["pca", "lda", "raw", *(["method"] if method else [])]
    if not test.beats():
        best = max(map(lead.score, arms))
        lines.append(
            f"{test.opening(context)}: the best {measure} is {best:.1%}, and the "
            f"commonest class alone gives {chance}."
        )
        advise = advise and test.least <= LEVEL  # else only more rows would help
        if method and advise and not is_supervised(context):
            lines[0] += " A larger k may help."
        elif model in ("logistic", "lda") and advise:
            lines[0] += " For a curved boundary, try classifier.model=svm or method=kernel_pca."
    if method:
        gap = lead.difference("method", "pca")
        lines.append(
            f"{winner(gap, method, 'PCA')}: {lead.score('method'):.1%} {measure} with {method}, "
            f"{pca} with PCA, a difference of {in_points(gap)}.{unequal_counts(context)}"
        )
        if gap.low > 0 and not test.beats("pca"):
            lines[-1] += " PCA does not beat chance."
    gap = lead.difference("pca", "lda")
    return [
        *lines,
        f"{winner(gap, 'PCA', baseline)}: {pca} {measure} with PCA, {lda} with {baseline}, a "
        f"difference of {in_points(gap)}.",
        f"All features give {raw}, and the commonest class {chance} ({model}, {how}). Against all "
        f"features, PCA with {plural(context.model.k, 'component')} changes it by "
        f"{in_points(lead.difference('pca', 'raw'))}.",
    ]


def accuracy_plot(lead: Comparison, measure: str, method: str) -> Plot:
    names = {"method": method, **NAMES} if method else NAMES
    mean, low, high = 100 * np.clip([lead.interval(arm) for arm in names], 0, 1).T
    series = Series(measure, list(names.values()), mean, "points", low=low, high=high)
    caption = "95% intervals. The paired difference in the text is the sharper comparison."
    return Plot(f"Held-out {measure}", "", f"{measure.capitalize()} (%)", [series], caption)


def confusion(
    data: Dataset, truth: Array, predicted: Array, arm: str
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
    figure = Heatmap(f"Confusion under {arm}", shown, shown, shares, caption)
    table = {"true class": shown, **dict(zip(shown, square.T, strict=True))}
    return table, [figure] if len(names) <= 30 else []
