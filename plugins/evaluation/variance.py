"""How much of the total variance each component holds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pcalab.api import Context, Evaluation, Plot, Series, numbered, plural


@dataclass(frozen=True)
class Variance:
    """Each component's share of the total variance."""

    name = "variance"

    def evaluate(self, context: Context) -> Evaluation:
        model = context.model
        ratio = model.explained_variance_ratio
        retained = min(float(ratio.sum()), 1.0)
        table = {
            "component": numbered("PC", model.k),
            "variance": model.explained_variance,
            "ratio": ratio,
            "cumulative": np.cumsum(ratio),
        }
        return Evaluation(
            metrics={"variance/retained": retained},
            curves={"variance/ratio": ratio, "variance/cumulative": table["cumulative"]},
            tables={"variance": table},
            figures=[scree_plot(context, "Scree plot", {f"k = {model.k}": model.k})],
            findings=[
                f"With {plural(model.k, 'component')} for {plural(len(model.mean), 'feature')}, "
                f"{retained:.1%} of the variance is kept."
            ],
        )


def scree_plot(context: Context, title: str, marks: Mapping[str, float]) -> Plot:
    """The shares of variance, to somewhat past the last mark."""
    shown = min(2000, max(20, int(1.5 * max(marks.values(), default=0))))
    share = 100 * context.solution.values[:shown] / context.model.total_variance
    index = np.arange(1, len(share) + 1)
    series = [Series("each", index, share, "bars"), Series("cumulative", index, np.cumsum(share))]
    return Plot(title, "Component", "Share of the variance (%)", series, marks=marks)
