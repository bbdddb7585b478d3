"""Report how much of the total variance each component holds."""

from dataclasses import dataclass, replace

import numpy as np

from pcalab.api import (
    Context,
    Evaluation,
    Evaluator,
    Message,
    Metric,
    Plot,
    Spectrum,
    build,
    join_messages,
)

from ...library.axis_meaning import axis_lines
from ...library.method_names import is_supervised, method_name, unequal_counts
from ...library.rule_assumptions import choose_quietly
from ...library.scree import marks_of, scree_plot
from ...library.shares import DECIDING_KEYS, total_in_words

MOST_DESCRIBED = 3  # components that get a finding


@dataclass(frozen=True)
class Variance(Evaluator):
    """Each component's share of the total variance."""

    name = "variance"
    rowless = True
    weighted = True
    uses = ("elbow",)

    def evaluate(self, context: Context) -> Evaluation:
        model = context.final
        ratio = model.explained_variance_ratio
        table = {
            "component": model.axis_names,
            "variance": model.explained_variance,
            "ratio": ratio,
            "cumulative": np.cumsum(ratio),
        }
        share = Metric("higher", "share", depends_on=DECIDING_KEYS)
        heading = "variance" if context.matrix.center else "sum of squares"
        metrics = {"variance/retained": min(float(ratio.sum()), 1.0)}
        declared = {"variance/retained": replace(share, heading=heading)}
        if context.method:
            metrics["variance/retained_pca"] = min(context.model.explained_variance_ratio.sum(), 1)
            declared["variance/retained_pca"] = replace(share, column=False)
        return Evaluation(
            metrics,
            declared=declared,
            curves={"variance/ratio": ratio, "variance/cumulative": table["cumulative"]},
            tables={"variance": table},
            figures=[_scree(context)],
            findings=_findings(context, metrics),
        )


def _findings(context: Context, metrics: dict[str, float]) -> list[str]:
    model = context.final
    retained: str = Message(
        "variance.retained",
        "With {k:,} component{k:plural} for {features:,} feature{features:plural}, "
        "{share:.1%} of {total} is kept.",
        k=model.k,
        features=model.selected_from or len(model.mean),
        share=metrics["variance/retained"],
        total=total_in_words(context),
    )
    if model.method.plugin.common_factors:
        template = (
            "With {k:,} common factor{k:plural} for {features:,} features, {share:.1%} of the "
            "variance is explained."
        )
        features = model.selected_from or len(model.mean)
        share = metrics["variance/retained"]
        retained = Message("variance.common", template, k=model.k, features=features, share=share)
    elif context.method:
        recovered = Message(
            "variance.recovered",
            "That is what least squares recovers from the scores of {method}; "
            "PCA keeps {share:.1%}.",
            method=method_name(context),
            share=metrics["variance/retained_pca"],
        )
        retained = join_messages([retained, recovered, unequal_counts(context)])
    findings = [retained]
    if not context.data.image_shape:
        correlations = model.axes.correlations(context.matrix.variances) if context.method else None
        findings += axis_lines(context.data, model, MOST_DESCRIBED, correlations)
    if is_supervised(context):
        template = (
            "As {method} saw the training rows' outcomes, their scores would follow those even in "
            "pure noise. Judge it by held-out rows, not by the plot of scores."
        )
        findings.append(Message("variance.supervised", template, method=method_name(context)))
    return findings


def _scree(context: Context) -> Plot:
    counts = _quick_rules(context)
    sentences = []
    if "kaiser" in counts:
        template = (
            "Kaiser's rule, which asks for more variance than an average feature has, keeps "
            "{k:,} component{k:plural}."
        )
        sentences.append(Message("variance.kaiser", template, k=counts["kaiser"]))
    if "elbow" in counts:
        template = "The elbow rule, which stops before the bend, keeps {k:,} component{k:plural}."
        sentences.append(Message("variance.elbow", template, k=counts["elbow"]))
    if counts and context.method:
        sentences.append(Message("variance.rules_judge_pca", "The rules judge PCA's components."))
    marks = marks_of({f"k = {context.final.k}": context.final.k, **counts})
    title = Message("variance.scree_plot", "Scree plot")
    plot = scree_plot(context, "scree_plot", title, marks, context.method)
    return replace(plot, caption=join_messages(sentences))


def _quick_rules(context: Context) -> dict[str, int]:
    """Return the k of each rule that can answer from the eigenvalues that are already solved."""
    matrix = context.matrix
    values = context.solution.values
    nonzero = values[values > 1e-12 * values[0]]
    if not matrix.center or len(nonzero) <= 2:
        return {}
    is_complete = len(nonzero) < len(values) or len(nonzero) >= matrix.max_rank
    spectrum = Spectrum(nonzero, is_complete, matrix)
    rules = [context.plugin("elbow")]
    if not context.data.levels:  # Kaiser's rule would take each level for a feature.
        rules.insert(0, build("kaiser"))
    return {rule.name: k for rule in rules if (k := choose_quietly(rule, spectrum))}
