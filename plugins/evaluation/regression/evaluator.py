"""Do k components predict a number as well as PLS, or all the features? See docs/evaluation.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Count,
    Evaluation,
    Evaluator,
    Fitted,
    Fold,
    Metric,
    Skip,
    UserError,
    plural,
    progress,
    spread_counts,
)

from ...library.comparison.chance import Chance, ChanceTest, FoldScores, can_refit
from ...library.comparison.estimators import check_model
from ...library.comparison.scores import (
    Comparison,
    amount,
    compare,
    folds_with,
    held_rows,
    how_held_out,
    in_units,
    leaks,
    root_mean_square,
    winner,
)
from ...library.comparison.unsaved import unsaved_first
from ...library.method_names import (
    baseline_name,
    comparison_in_words,
    method_name,
    unequal_counts,
    unsupervised_arms,
)
from ...library.threads import threads_for
from . import figures
from .regressors import Predictions, Regressors

MOST_OWN_COUNTS = 20  # points of the curve, when each costs a fit of the user's model


@dataclass(frozen=True)
class Regression(Evaluator):
    """Held-out error on data.target with PCA, against PLS, ridge and the mean."""

    name = "regression"
    rowless = True
    weighted = True
    imports = ("model",)
    model: str = "linear"
    params: dict[str, Any] = field(default_factory=dict)  # of a model given by its import path
    max_rows: Count = 100_000

    def __post_init__(self) -> None:
        check_model(self.name, self.model, self.params, ["linear"])

    def evaluate(self, context: Context) -> Evaluation:
        if context.data.targets is None:
            return Evaluation()
        _check_targets(context.training.data.targets, context.data.target_name)
        found = self.evaluate_test(context)
        training = context.repeated(self.max_rows).training.sample(self.max_rows, outcome="targets")
        every = np.ones(len(training.data), bool)
        arms = Regressors(training, Fold(every, ~every), context.model)
        linear = arms.predictors()
        table, figure = figures.coefficients(context.data, context.model, linear)
        predictors: dict[str, Fitted] = {**linear}
        if context.method:  # the one that the run is about comes first
            predictors = {"method": arms.method_predictor(context.method), **predictors}
        if self.model != "linear":
            predictors = unsaved_first(self.model, predictors)
        return replace(
            found,
            tables={**found.tables, "coefficients": table},
            figures=[*found.figures, figure],
            predictors=predictors,
        )

    def evaluate_test(self, context: Context) -> Evaluation:
        """The comparison on whatever rows the context holds out."""
        if context.data.targets is None:
            return Evaluation()
        context = context.repeated(self.max_rows).sample(self.max_rows, outcome="targets")
        data, k = context.data, context.model.k
        counts = np.arange(1, k + 1)
        if self.model != "linear" and k > MOST_OWN_COUNTS:
            counts = spread_counts(k, MOST_OWN_COUNTS)
        parts, by_method, masks = [], [], []
        folds = folds_with(context, ~np.isnan(data.targets), "target")
        refittable: dict[str, list[FoldScores]] = {}
        if self.model == "linear" and can_refit(len(data), len(folds), k):
            refittable = {arm: [] for arm in unsupervised_arms(context)}
        with threads_for(context):
            for fold in progress(folds, "Cross-validating"):
                # A share or a rule chooses the fold's own k. That is scored, after the curve.
                own = context.refit(fold)
                arms = Regressors(context, fold, own if own.k >= k else context.refit(fold, k))
                wanted = np.append(counts, own.k)
                if self.model == "linear":
                    parts.append(arms.linear(wanted))
                else:
                    parts.append(arms.own(wanted, self.model, self.params))
                if context.method:
                    by_method.append(arms.method(self.model, self.params))
                for arm, kept in refittable.items():
                    scores = arms.pca_scores(own.k) if arm == "pca" else arms.method_scores
                    kept.append(FoldScores(arms.train, arms.test, scores))
                masks.append(Fold(arms.train, arms.test))

        which = held_rows(masks)
        said, truth = (
            Predictions(*map(np.concatenate, zip(*parts, strict=True))),
            data.targets[which],
        )
        predicted = said._replace(pca=said.pca[:, -1], pls=said.pls[:, -1])._asdict()
        pairs = [("pca", "pls"), ("pca", "raw")]
        if by_method:
            predicted["method"] = np.concatenate(by_method)
            pairs.append(("method", "pca"))
        errors = {arm: values - truth for arm, values in predicted.items()}
        values = {arm: root_mean_square(error) for arm, error in errors.items()}
        rmse = compare(context, values, masks, step=None)
        metrics = rmse.metrics("rmse", *pairs)
        rivals = {arm: values for arm, values in predicted.items() if arm != "chance"}
        ahead = {arm: rmse.score(arm) < rmse.score("chance") for arm in rivals}
        test = ChanceTest(context, data.targets, which, rivals, refittable).run(ahead)
        metrics |= test.metrics("rmse")
        if np.ptp(truth):
            metrics |= {f"r2/{arm}": 1 - rmse.score(arm) ** 2 / truth.var() for arm in errors}
        curve = {"k": counts}
        for arm, by_count in (("pca", said.pca), ("pls", said.pls)):
            curve[arm] = np.sqrt(np.mean(np.square(by_count[:, :-1].T - truth), axis=1))
        names, findings = data.row_names(which), self._verdict(context, rmse, test, metrics)
        return Evaluation(
            metrics,
            tables={
                "regression": curve,
                "predictions": {"id": names, "measured": truth, **predicted},
            },
            figures=[
                figures.curve(curve, rmse.score("raw"), data.target_name),
                *figures.fits(context, truth, predicted, names, data.target_name),
            ],
            findings=[*leaks(context), *findings, *context.sample_note()],
            methods=comparison_in_words(context, data.target_name, self.model, "PLS"),
            declared=_declared(metrics, rmse, errors, data.target_name),
        )

    def _verdict(
        self, context: Context, rmse: Comparison, test: Chance, metrics: Mapping[str, float]
    ) -> list[str]:
        def shown(arm: str) -> str:
            share = f" (R² {metrics[f'r2/{arm}']:.3f})" if f"r2/{arm}" in metrics else ""
            return amount(rmse.score(arm)) + share

        lines, target, k = [], context.data.target_name, context.model.k
        chance = amount(rmse.score("chance"))
        arms = [arm for arm in rmse.values if arm != "chance"]
        if not test.beats():
            best = min(arms, key=rmse.score)
            lines.append(
                f"{test.opening(context)}: the best RMSE for {target} is "
                f"{shown(best)}, and always predicting the mean gives {chance}."
            )
        if method := method_name(context):
            gap = rmse.difference("method", "pca")
            lines.append(
                f"{winner(gap, method, 'PCA', 'lower')}: the RMSE is {shown('method')} with "
                f"{method} and {shown('pca')} with PCA, a difference of {in_units(gap)}."
                + unequal_counts(context)
            )
        gap, cost = rmse.difference("pca", "pls"), rmse.difference("pca", "raw")
        model = "ridge" if self.model == "linear" else self.model
        pls = baseline_name(context, "PLS")
        lines += [
            f"{winner(gap, 'PCA', pls, 'lower')}: the RMSE for {target} is {shown('pca')} with "
            f"PCA and {shown('pls')} with {pls}, a difference of {in_units(gap)}.",
            f"All features give {shown('raw')}, and predicting the mean {chance} ({model}, "
            f"{how_held_out(context, rmse.sizes)}). Against all features, PCA with "
            f"{plural(k, 'component')} changes it by {in_units(cost)}.",
        ]
        if cost.low > 0 and k < context.matrix.max_rank and context.held_out != "test":
            lines[-1] += " A larger k may help: regression.csv shows every k up to the run's."
        return lines


def _check_targets(targets: Array, name: str) -> None:
    known = targets[~np.isnan(targets)]
    if len(known) < 4:
        raise Skip(f"{plural(len(known), 'training row')} with a value for {name} is too few")
    if not np.ptp(known):
        raise UserError(f"The target {name} is always {known[0]:g}. Choose another data.target.")


def _declared(
    metrics: Mapping[str, float], rmse: Comparison, errors: Mapping[str, Array], target: str
) -> dict[str, Metric]:
    error, share = Metric("lower", f"in {target}", column=False), Metric("higher", column=False)
    declared = {name: share if name.startswith("r2/") else error for name in metrics}
    declared |= {name: Metric("lower", column=False) for name in metrics if "chance_p" in name}
    shown = replace(error, column=True)
    for arm in ("pca", "pls"):
        title = f"{arm.upper()} RMSE"
        lead = replace(shown, headline=True, pooled="root_mean_square", heading=title)
        lead = replace(lead, chance_p=f"rmse/chance_p_{arm}")
        declared[f"rmse/{arm}"] = rmse.with_folds(lead, np.square(errors[arm]))
    if "method" in errors:
        lead = replace(
            declared["rmse/pca"], heading="method RMSE", title="RMSE", stands_for="rmse/pca"
        )
        lead = replace(lead, chance_p="rmse/chance_p_method")
        declared["rmse/method"] = rmse.with_folds(lead, np.square(errors["method"]))
    declared["rmse/raw"] = replace(
        shown, heading="raw RMSE", title="all-feature baseline", baseline_of="rmse/pca"
    )
    declared["rmse/chance"] = replace(
        shown, heading="chance RMSE", title="mean alone", baseline_of="rmse/pca"
    )
    return declared
