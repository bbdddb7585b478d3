"""Does PCA help a classifier, or would LDA do better?

One classifier is trained on the same folds with k components, with LDA's axes, and with all the
features. See docs/evaluation.md.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from pcalab.api import (
    MOST_POINTS,
    Array,
    Context,
    Count,
    Evaluation,
    Figure,
    Fold,
    Interval,
    Metric,
    Plot,
    Series,
    Share,
    Skip,
    corrected_interval,
    one_blas_thread,
    plural,
    progress,
    scatter,
)

from .helpers.arms import Arms, Outcome
from .helpers.labels import class_numbers

ARMS = ("pca", "lda", "raw", "chance", "lda_classifier")


@dataclass(frozen=True)
class Classifier:
    """Cross-validated accuracy with PCA, against LDA, all features and chance."""

    name = "classifier"
    model: Literal["logistic", "knn", "lda", "svm"] = "logistic"
    shrinkage: Literal["auto"] | Share = "auto"
    max_rows: Count = 20_000

    def evaluate(self, context: Context) -> Evaluation:
        context = self.sample(context)
        outcomes: dict[str, list[Outcome]] = {arm: [] for arm in ARMS}
        truths, trained = [], []
        for arms in self.folds(context):
            truths.append(arms.classes[arms.test])
            trained.append(len(arms.y))
            for arm in ARMS:
                outcomes[arm].append(getattr(arms, arm)())

        truth, sizes = np.concatenate(truths), np.array([len(part) for part in truths])
        right = {
            arm: np.concatenate([outcome.predicted for outcome in found]) == truth
            for arm, found in outcomes.items()
        }
        by_fold = {
            arm: np.add.reduceat(right[arm], np.cumsum(sizes) - sizes) / sizes for arm in ARMS
        }
        metrics = {}
        for arm, found in outcomes.items():
            recall = [right[arm][truth == value].mean() for value in np.unique(truth)]
            metrics[f"accuracy/{arm}"] = right[arm].mean()
            metrics[f"balanced_accuracy/{arm}"] = np.mean(recall)
            metrics[f"train_accuracy/{arm}"] = np.mean([one.train_accuracy for one in found])
            metrics[f"fit_seconds/{arm}"] = np.mean([one.seconds for one in found])

        ratio = sizes.mean() / np.mean(trained)
        rows = min(len(truth), int(sizes[-1] + trained[-1]))  # repeats test no new rows

        def interval(per_fold: Array, per_row: Array) -> Interval:
            variance = per_row.var() + 1 / rows  # one more row might differ, though none yet has
            return corrected_interval(per_fold, sizes, ratio, float(variance / rows))

        gap = interval(by_fold["pca"] - by_fold["lda"], 1.0 * right["pca"] - right["lda"])
        metrics["accuracy/pca_minus_lda"] = gap.mean
        metrics["accuracy/pca_minus_lda_low"] = gap.low
        metrics["accuracy/pca_minus_lda_high"] = gap.high
        intervals = {arm: interval(by_fold[arm], right[arm]) for arm in ARMS}
        return Evaluation(
            metrics,
            curves={"folds/accuracy_pca": by_fold["pca"], "folds/rows": sizes},
            tables={"classifier": {"fold": np.arange(len(sizes)) + 1, "rows": sizes, **by_fold}},
            figures=[*self._projections(context), _accuracy_plot(intervals)],
            findings=[*self._verdict(metrics, gap, len(sizes)), *context.sample_note()],
            declared=_declared(metrics, by_fold["pca"], sizes),
        )

    def sample(self, context: Context) -> Context:
        """The rows to classify. Raises if the labels are not classes."""
        if context.data.labels is None:
            class_numbers(context.data)
        return context.sample(self.max_rows)

    def folds(self, context: Context) -> Iterator[Arms]:
        classes = class_numbers(context.data)
        folds = [fold for fold in context.folds if (classes[fold.test] >= 0).any()]
        if not folds:
            raise Skip("no held-out row has a label")
        with _threads(context):
            for fold in progress(folds, "Cross-validating"):
                yield Arms(context, fold, classes, self.model, self.shrinkage)

    def _verdict(self, metrics: dict[str, Any], gap: Interval, folds: int) -> list[str]:
        pca, lda, raw, chance, _ = (f"{metrics[f'accuracy/{arm}']:.1%}" for arm in ARMS)
        verdict = "PCA and LDA cannot be told apart"
        if gap.low > 0 or gap.high < 0:
            verdict = "PCA does better than LDA" if gap.low > 0 else "LDA does better than PCA"
        return [
            f"{verdict}: {pca} accuracy with PCA, {lda} with LDA, a difference of "
            f"{100 * gap.mean:+.1f} points (95% interval {100 * gap.low:+.1f} to "
            f"{100 * gap.high:+.1f}).",
            f"All features give {raw}, and the commonest class {chance} ({self.model}, "
            f"{plural(folds, 'fold')}).",
        ]

    def _projections(self, context: Context) -> list[Figure]:
        """Held-out rows only: on its own training rows, LDA separates even pure noise."""
        data, classes = context.data, class_numbers(context.data)
        fold = context.folds[-1]
        if np.count_nonzero(fold.test) < 50:  # too few to see: hold out half of each class
            unit = np.argsort(np.argsort(classes, kind="stable"))
            if data.groups is not None:
                unit = np.unique(data.groups, return_inverse=True)[1]
            fold = Fold(unit % 2 == 0, unit % 2 == 1)
        try:
            with _threads(context):
                arms = Arms(context, fold, classes, self.model, self.shrinkage)
                pca, axes = context.refit(fold), arms.lda_coordinates()
        except Skip:
            return []
        shown = np.flatnonzero(arms.test)[:MOST_POINTS]
        scores = pca.project(pca.prepare(data.rows.load()[shown]))
        figures: list[Figure] = []
        for method, axis, points in (("PCA", "PC", scores), ("LDA", "LD", axes[shown])):
            flat = points.shape[1] == 1
            points = np.column_stack([points, shown + 1]) if flat else points[:, :2]
            series = scatter(points, data.row_names(shown), data.labels[shown])
            second = "Row" if flat else f"{axis}2"
            figures.append(Plot(f"Held-out rows under {method}", f"{axis}1", second, series))
        return figures


def _declared(metrics: dict[str, Any], by_fold: Array, sizes: Array) -> dict[str, Metric]:
    share, seconds = Metric("higher", "share", column=False), Metric("lower", "s", column=False)
    declared = {name: seconds if "seconds" in name else share for name in metrics}
    declared["accuracy/pca"] = Metric(
        "higher",
        "share",
        True,
        list(by_fold),
        list(sizes),
        "hits",
        heading="PCA acc.",
        title="accuracy",
    )
    baseline = Metric("higher", "share", baseline_of="accuracy/pca")
    declared["accuracy/lda"] = replace(baseline, heading="LDA acc.", title="LDA baseline")
    declared["accuracy/raw"] = replace(baseline, heading="raw acc.", title="all-feature baseline")
    return declared


def _threads(context: Context) -> Any:
    """Small products are several times slower when shared between threads."""
    return one_blas_thread() if len(context.data) * context.data.rows.width < 2e7 else nullcontext()


def _accuracy_plot(intervals: dict[str, Interval]) -> Plot:
    names = ["PCA", "LDA axes", "All features", "Commonest class", "LDA alone"]
    mean, low, high = 100 * np.clip(list(intervals.values()), 0, 1).T
    series = Series("accuracy", names, mean, "points", low=low, high=high)
    caption = "95% intervals. The paired difference in the text is the sharper comparison."
    return Plot("Held-out accuracy", "", "Accuracy (%)", [series], caption)
