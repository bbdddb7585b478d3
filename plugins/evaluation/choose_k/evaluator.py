"""How many components? Every rule side by side, since they often disagree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import (
    Context,
    Evaluation,
    Evaluator,
    Figure,
    Metric,
    Plot,
    Series,
    Skip,
    listing,
    plural,
    spread_counts,
)

from ...library.rule_assumptions import choose_and_listen
from ...library.scree import marks_of, scree_plot

RULES = ("elbow", "kaiser", "parallel", "gavish_donoho", "holdout")
SHARES = (90, 95, 99)


@dataclass(frozen=True)
class ChooseK(Evaluator):
    """The k of each rule and of 90%, 95% and 99% of the variance, and accuracy against k."""

    name = "choose_k"
    rowless = True
    uses = (*RULES, "classifier")

    def suggestion(self, context: Context) -> str | None:
        if context.model.k <= 10 or context.large or context.data.rows.sparse:
            return None
        return '"also=[choose_k]" shows whether fewer components would do.'

    def evaluate(self, context: Context) -> Evaluation:
        usable = [name for name in RULES if name != "holdout" or not context.data.rowless]
        heard = {name: choose_and_listen(context, context.plugin(name)) for name in usable}
        rules = {name: k for name, (k, _) in heard.items()}
        suited = {name: k for name, (k, suits) in heard.items() if suits}
        if context.data.levels:  # the others take each level for a feature
            suited = {"elbow": rules["elbow"]}
        shares = {f"{share}%": context.choose(share / 100) for share in SHARES}
        metrics: dict[str, float] = {
            f"choose_k/{name.replace('%', '_percent')}": k for name, k in (rules | shares).items()
        }
        findings = [
            "Rules: " + ", ".join(f"{name} {k}" for name, k in rules.items()) + ".",
            "Variance: " + ", ".join(f"{name} needs {k}" for name, k in shares.items()) + ".",
            _verdict(suited),
        ]
        if unsuited := [name for name in rules if name not in suited]:
            findings[-1] += f" Left out, as unsuited to this data: {listing(unsuited)}."
        marks = marks_of(suited | shares)
        figures: list[Figure] = [scree_plot(context, "Scree plot with the rules' marks", marks)]
        tables: dict[str, Any] = {
            "choose_k": {"rule": [*rules, *shares], "k": [*rules.values(), *shares.values()]}
        }
        if context.data.labels is not None:
            marked = [k for k in (rules | shares).values() if k]
            try:
                curve = self._accuracy(context, marked, shares["99%"])
            except Skip as reason:
                findings.append(f"There is no accuracy against k: {reason}.")
            else:
                tables["accuracy_by_k"] = curve
                best = int(np.argmax(curve["pca"]))
                metrics["choose_k/accuracy"] = curve["k"][best]
                findings.append(
                    f"PCA's accuracy peaks at k={curve['k'][best]} ({curve['pca'][best]:.1%}), an "
                    "optimistic figure, as it is the best of many."
                )
                series = [
                    Series("PCA", curve["k"], 100 * curve["pca"]),
                    Series("LDA", curve["k"], 100 * curve["lda"], "dashes"),
                ]
                figures.append(Plot("Accuracy against k", "k", "Held-out accuracy (%)", series))
        declared = dict.fromkeys(metrics, Metric(column=False))
        return Evaluation(metrics, {}, tables, figures, findings, declared=declared)

    def _accuracy(self, context: Context, marked: list[int], most: int) -> dict[str, Any]:
        classifier, most = (
            context.plugin("classifier"),
            max(most, *marked, min(8, context.matrix.max_rank)),
        )
        counts = sorted({*marked, *spread_counts(most, 10).tolist()})
        right, rows = np.zeros((2, len(counts))), 0
        for arms in classifier.folds(classifier.sample(context)):
            truth = arms.classes[arms.test]
            rows += len(truth)
            for i, k in enumerate(counts):
                right[:, i] += [
                    np.sum(arm.predicted == truth) for arm in (arms.pca(k, most), arms.lda(k))
                ]
        return {"k": counts, "pca": right[0] / rows, "lda": right[1] / rows}


def _verdict(rules: dict[str, int]) -> str:
    low, high = min(rules.values()), max(rules.values())
    if not high:
        return "No rule finds any structure above noise."
    if len(rules) == 1:
        return f"{listing(rules)} keeps {plural(low, 'component')}."
    if low == high:
        return f"The rules agree on {plural(low, 'component')}."
    text = f"The rules disagree, from {low} to {high}."
    if none := [name for name, k in rules.items() if not k]:
        text += f" No structure is found by {listing(none)}."
    return (
        f"{text} parallel counts the components that stand above noise, and holdout all that help "
        "to predict the data."
    )
