"""Does PCA help a classifier, or would LDA do better?

One classifier is trained on the same folds with k components, with LDA's axes, and with all the
features. See docs/evaluation.md.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from pcalab.api import (
    MOST_POINTS,
    Array,
    Context,
    Count,
    Evaluation,
    Evaluator,
    Figure,
    Fitted,
    Fold,
    Metric,
    Plot,
    Share,
    Skip,
    listing,
    progress,
    scatter,
    warn,
)

from ...library.comparison.chance import Chance, ChanceTest, FoldScores, can_refit
from ...library.comparison.estimators import check_model
from ...library.comparison.scores import Comparison, balanced, compare, folds_with, held_rows, leaks
from ...library.comparison.unsaved import unsaved_first
from ...library.method_names import (
    baseline_name,
    comparison_in_words,
    method_name,
    unsupervised_arms,
)
from ...library.threads import threads_for
from .arms import Arms, Learner, Outcome
from .figures import accuracy_plot, confusion, has_rare_class, verdict
from .labels import class_numbers, possible_labels
from .rebalancing import spare_rows
from .saving import saved_arms

PAIRS: tuple[tuple[str, str], ...] = ("pca", "lda"), ("pca", "raw")


@dataclass(frozen=True)
class Classifier(Evaluator):
    """Held-out accuracy with PCA, against LDA, all features and chance."""

    name = "classifier"
    weighted = True
    imports = ("model",)
    model: str = "logistic"
    shrinkage: Literal["auto"] | Share = "auto"
    max_rows: Count = 20_000
    params: dict[str, Any] = field(default_factory=dict)  # of a model given by its import path
    scores: tuple[str, ...] = ()  # scikit-learn's scorer names

    def __post_init__(self) -> None:
        check_model(self.name, self.model, self.params, ("logistic", "knn", "lda", "svm"))
        if self.scores:
            from .scorers import check_names

            check_names(self.scores)

    def applies(self, context: Context) -> bool:
        return context.data.labels is not None

    def suggestion(self, context: Context) -> str | None:
        data = context.data
        if data.labels is not None or data.targets is not None or data.rowless:
            return None
        if not (names := possible_labels(data)):
            return None
        others = f" (or {listing(names[1:], 3)})" if names[1:] else ""
        word = names[0] if names[0].isidentifier() else f"'{names[0]}'"
        key = f"data.label={word}" if word == names[0] else f'"data.label={word}"'
        return f"{key}{others} asks whether those groups can be told apart."

    def evaluate(self, context: Context) -> Evaluation:
        if context.data.labels is None and context.data.targets is not None:
            return Evaluation()
        context = self.sample(context)
        found = self._compare(context)
        found = replace(found, figures=[*self._projections(context), *found.figures])
        return self._with_heads(context, found)

    def evaluate_test(self, context: Context) -> Evaluation:
        if context.data.labels is None:
            return Evaluation()
        found = self._compare(self.sample(context))
        own = ("train_accuracy", "fit_seconds")
        metrics = {name: x for name, x in found.metrics.items() if not name.startswith(own)}
        return replace(found, metrics=metrics, tables={"confusion": found.tables["confusion"]})

    def sample(self, context: Context) -> Context:
        """The rows to classify. Raises if the labels are not classes."""
        if context.data.labels is None:
            class_numbers(context.data)
        return context.repeated(self.max_rows).sample(self.max_rows, outcome="labels")

    def folds(self, context: Context) -> Iterator[Arms]:
        classes = _classes(context)
        folds = folds_with(context, classes >= 0, "label")
        rotating = bool(np.any([fold.test for fold in context.folds], axis=0).all())
        spare = spare_rows(context, folds, classes) if rotating else None
        with threads_for(context):
            for i, fold in enumerate(progress(folds, "Cross-validating")):
                aside = spare[i] if spare else None
                yield Arms(context, fold, classes, self._learner, rotating, aside)

    @property
    def _learner(self) -> Learner:
        return Learner(self.model, self.params, self.shrinkage, bool(self.scores))

    def _with_heads(self, context: Context, found: Evaluation) -> Evaluation:
        """Adds what predicts new rows. Beside a target, which has `predicted`, only one arm."""
        learner = self._learner
        has_target = context.data.targets is not None
        if learner.is_own and has_target:
            warn(f"{self.model} cannot be saved, so the model gives no `predicted_class`.")
            return found
        saved = replace(learner, model="logistic", params={}) if learner.is_own else learner
        arms = saved_arms(context, _classes(context), saved)
        if has_target:
            first = next(iter(arms.values()))
            head = Fitted(replace(first.plugin, column="predicted_class"), first.state)
            return replace(found, heads={"classes": head})
        predictors = unsaved_first(self.model, arms) if learner.is_own else arms
        return replace(found, predictors=predictors)

    def _compare(self, context: Context) -> Evaluation:
        outcomes: dict[str, list[Outcome]] = {}
        method = method_name(context)
        pairs = (*PAIRS, ("method", "pca")) if method else PAIRS
        truths, masks = [], []
        for arms in self.folds(context):
            truths.append(arms.classes[arms.test])
            masks.append(Fold(arms.train, arms.test))
            for arm, outcome in arms.outcomes().items():
                outcomes.setdefault(arm, []).append(outcome)

        truth, sizes = np.concatenate(truths), np.array([len(part) for part in truths])
        said = {arm: np.concatenate([one.predicted for one in x]) for arm, x in outcomes.items()}
        hits = compare(context, {arm: 1.0 * (x == truth) for arm, x in said.items()}, masks)
        even, rare = balanced(hits, truth), has_rare_class(truth)
        metrics = hits.metrics("accuracy", *pairs) | even.metrics("balanced_accuracy", *pairs)
        for arm, found in outcomes.items():
            metrics[f"train_accuracy/{arm}"] = float(np.mean([x.train_accuracy for x in found]))
            metrics[f"fit_seconds/{arm}"] = float(np.mean([x.seconds for x in found]))
        test = self._against_chance(context, outcomes, masks, hits, is_balanced=False)
        metrics |= test.metrics("accuracy")
        if rare:
            test = self._against_chance(context, outcomes, masks, even, is_balanced=True)
            metrics |= test.metrics("balanced_accuracy")
        declared = _declared(metrics, hits, even if rare else None)
        for name, scores in self._scores(outcomes, truths).items():
            metrics[name], by_fold = float(np.mean(scores)), scores if len(scores) > 1 else []
            declared[name] = Metric(
                "higher", by_fold=by_fold, column=name.endswith(("/pca", "/method"))
            )

        lead, measure = (even, "balanced accuracy") if rare else (hits, "accuracy")
        findings = [*leaks(context), *verdict(context, lead, test, measure, self.model)]
        findings += self._score_lines(metrics, context)
        by_arm = {arm: hits.by_fold(arm) for arm in outcomes}
        predicted = said.get("method", said["pca"])
        table, heatmaps = confusion(context.data, truth, predicted, method or "PCA")
        return Evaluation(
            metrics,
            curves={"folds/accuracy_pca": by_arm["pca"], "folds/rows": sizes},
            tables={
                "classifier": {"fold": np.arange(len(sizes)) + 1, "rows": sizes, **by_arm},
                "confusion": table,
            },
            figures=[accuracy_plot(lead, measure, method), *heatmaps],
            findings=[*findings, *context.sample_note()],
            declared=declared,
            methods=comparison_in_words(context, context.data.label_name, self.model, "LDA"),
        )

    def _against_chance(
        self,
        context: Context,
        outcomes: Mapping[str, Sequence[Outcome]],
        folds: Sequence[Fold],
        scored: Comparison,
        is_balanced: bool,
    ) -> Chance:
        classes = _classes(context)
        held = held_rows(folds)
        counts = np.bincount(classes[held], minlength=classes.max() + 1)
        weights = (counts > 0) / np.maximum(counts, 1) if is_balanced else np.ones(len(counts))
        arms = [arm for arm in ("pca", "lda", "raw", "method") if arm in outcomes]
        said = {arm: np.concatenate([one.predicted for one in outcomes[arm]]) for arm in arms}
        refittable = {}
        is_linear = self.model in ("logistic", "lda")
        if is_linear and can_refit(len(classes), len(folds), context.model.k, len(counts)):
            for arm in unsupervised_arms(context):
                refittable[arm] = [
                    FoldScores(fold.train, fold.test, np.asarray(one.scores))
                    for fold, one in zip(folds, outcomes[arm], strict=True)
                ]
        ahead = {arm: scored.score(arm) > scored.score("chance") + 1e-12 for arm in arms}
        return ChanceTest(context, classes, held, said, refittable, weights).run(ahead)

    def _scores(
        self, outcomes: Mapping[str, Sequence[Outcome]], truths: Sequence[Array]
    ) -> dict[str, list[float]]:
        found: dict[str, list[float]] = {}
        for name in [name for name in self.scores if name not in ("accuracy", "balanced_accuracy")]:
            from .scorers import by_fold

            try:
                found |= {f"{name}/{arm}": by_fold(name, x, truths) for arm, x in outcomes.items()}
            except AttributeError:
                warn(f"{name} was not scored: it needs probabilities, and {self.model} gives none.")
            except ValueError as error:
                warn(f"{name} was not scored: {error}")
        return found

    def _score_lines(self, metrics: Mapping[str, float], context: Context) -> list[str]:
        lines = [
            f"{name}: {metrics[f'{name}/pca']:.3f} with PCA, {metrics[f'{name}/lda']:.3f} with "
            f"{baseline_name(context, 'LDA')}, {metrics[f'{name}/raw']:.3f} with all features."
            for name in self.scores
            if np.isfinite(metrics.get(f"{name}/pca", np.nan))
        ]
        if lines and len(names := sorted(set(context.data.labels) - {""})) == 2:
            lines[-1] += f" The positive class is {names[1]}."
        return lines

    def _projections(self, context: Context) -> list[Figure]:
        """Held-out rows only: on its own training rows, LDA separates even pure noise."""
        data, classes = context.data, _classes(context)
        fold = context.folds[-1]
        if np.count_nonzero(fold.test) < 50 and not context.held_out:  # too few to see: take half
            unit = np.argsort(np.argsort(classes, kind="stable"))
            if data.groups is not None:
                unit = np.unique(data.groups, return_inverse=True)[1]
            fold = Fold(unit % 2 == 0, unit % 2 == 1)
        try:
            with threads_for(context):
                arms = Arms(context, fold, classes, self._learner, False)
                pca, axes = context.refit(fold), arms.lda_coordinates()
                method = context.refit_method(fold) if context.method else None
        except Skip:
            return []
        shown = np.flatnonzero(arms.test)[:MOST_POINTS]
        prepared = pca.prepare(data.rows.load()[shown])
        views = [("PCA", "PC", pca.project(prepared)), ("LDA", "LD", axes[shown])]
        if method:
            views.append((method_name(context), method.prefix, method.project(prepared)))
        figures: list[Figure] = []
        for name, axis, points in views:
            plane, second = points[:, [0, min(1, points.shape[1] - 1)]], f"{axis}2"
            series = scatter(plane, data.row_names(shown), data.labels[shown])
            if points.shape[1] == 1:  # strips: against their numbers, sorted rows would look apart
                series = [replace(one, y=[one.name] * len(one.x)) for one in series]
                second = "True class"
            figures.append(Plot(f"Held-out rows under {name}", f"{axis}1", second, series))
        return figures


def _classes(context: Context) -> Array:
    return context.shared("classes", lambda: class_numbers(context.data), class_numbers)


def _declared(
    metrics: Mapping[str, float], hits: Comparison, even: Comparison | None
) -> dict[str, Metric]:
    """`even` is given if balanced accuracy should lead."""
    declared = {}
    lead = Metric("higher", "share", True, heading="PCA bal. acc.", title="balanced accuracy")
    if even:
        lead = replace(lead, chance_p="balanced_accuracy/chance_p_pca")
        declared["balanced_accuracy/pca"] = even.with_folds(lead, even.values["pca"])
    lead = replace(lead, pooled="hits", heading="PCA acc.", title="accuracy")
    lead = replace(lead, chance_p="accuracy/chance_p_pca")
    declared["accuracy/pca"] = hits.with_folds(lead, hits.values["pca"])
    for name, scored in (("balanced_accuracy", even), ("accuracy", hits)):
        if scored and "method" in scored.values:
            own = declared[f"{name}/pca"]
            own = replace(
                own, heading=own.heading.replace("PCA", "method"), stands_for=f"{name}/pca"
            )
            own = replace(own, chance_p=f"{name}/chance_p_method")
            declared[f"{name}/method"] = scored.with_folds(own, scored.values["method"])
    baseline = Metric("higher", "share", baseline_of="accuracy/pca")
    declared["accuracy/lda"] = replace(baseline, heading="LDA acc.", title="LDA baseline")
    declared["accuracy/raw"] = replace(baseline, heading="raw acc.", title="all-feature baseline")
    guess = replace(baseline, heading="chance acc.", title="commonest class")
    declared["accuracy/chance"] = guess
    if even:
        guess = replace(guess, heading="chance bal. acc.", baseline_of="balanced_accuracy/pca")
        declared["balanced_accuracy/chance"] = guess
    declared |= {name: Metric("lower", column=False) for name in metrics if "chance_p" in name}
    share, seconds = Metric("higher", "share", column=False), Metric("lower", "s", column=False)
    others = [name for name in metrics if name not in declared]
    return declared | {name: seconds if "seconds" in name else share for name in others}
