"""How much of the total variance each component holds."""

from dataclasses import dataclass, replace

import numpy as np

from pcalab.api import Context, Evaluation, Evaluator, Metric, Plot, Spectrum, build, plural

from ...library.axis_meaning import axis_lines
from ...library.method_names import is_supervised, method_name, unequal_counts
from ...library.rule_assumptions import choose_quietly
from ...library.scree import marks_of, scree_plot
from ...library.shares import DECIDING_KEYS, total_in_words

MOST_LINES = 3
CHEAP_RULES = {
    "kaiser": "Kaiser's rule, which asks for more variance than an average feature has, keeps",
    "elbow": "The elbow rule, which stops before the bend, keeps",
}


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
        retained = min(float(ratio.sum()), 1.0)
        table = {
            "component": model.axis_names,
            "variance": model.explained_variance,
            "ratio": ratio,
            "cumulative": np.cumsum(ratio),
        }
        metrics = {"variance/retained": retained}
        share = Metric("higher", "share", depends_on=DECIDING_KEYS)
        heading = "variance" if context.matrix.center else "sum of squares"
        declared = {"variance/retained": replace(share, heading=heading)}
        features = model.selected_from or len(model.mean)
        text = (
            f"With {plural(model.k, 'component')} for {plural(features, 'feature')}, "
            f"{retained:.1%} of {total_in_words(context)} is kept."
        )
        if context.method:
            metrics["variance/retained_pca"] = min(context.model.explained_variance_ratio.sum(), 1)
            declared["variance/retained_pca"] = replace(share, column=False)
            text += (
                f" That is what least squares recovers from the scores of {method_name(context)}; "
                f"PCA keeps {metrics['variance/retained_pca']:.1%}.{unequal_counts(context)}"
            )
        findings = [text]
        if not context.data.image_shape:
            curved = model.axes.correlations(context.matrix.variances) if context.method else None
            findings += axis_lines(context.data, model, MOST_LINES, curved)
        if is_supervised(context):
            findings.append(
                f"As {method_name(context)} saw the training rows' outcomes, their scores would "
                "follow those even in pure noise. Judge it by held-out rows, not by the plot of "
                "scores."
            )
        return Evaluation(
            metrics,
            declared=declared,
            curves={"variance/ratio": ratio, "variance/cumulative": table["cumulative"]},
            tables={"variance": table},
            figures=[self._scree(context)],
            findings=findings,
        )

    def _scree(self, context: Context) -> Plot:
        """With the rules that can answer from the eigenvalues at hand, so with no more solving."""
        matrix, values = context.matrix, context.solution.values
        real = values[values > 1e-12 * values[0]]
        spectrum = Spectrum(real, len(real) < len(values) or len(real) >= matrix.max_rank, matrix)
        asked = [context.plugin("elbow")]
        if not context.data.levels:  # it would take each level for a feature
            asked.insert(0, build("kaiser"))
        answers = {rule.name: choose_quietly(rule, spectrum) for rule in asked}
        rules = {name: k for name, k in answers.items() if k and matrix.center and len(real) > 2}
        said = [f"{CHEAP_RULES[name]} {plural(k, 'component')}." for name, k in rules.items()]
        if said and context.method:
            said.append("The rules judge PCA's components.")
        marks = marks_of({f"k = {context.final.k}": context.final.k, **rules})
        plot = scree_plot(context, "Scree plot", marks, context.method)
        return replace(plot, caption=" ".join(said))
