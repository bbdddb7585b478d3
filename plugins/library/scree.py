"""The scree plot."""

from collections.abc import Mapping

import numpy as np

from pcalab.api import Context, Model, Plot, Series

from .method_names import method_name
from .shares import total_in_words


def marks_of(counts: Mapping[str, int]) -> dict[str, int]:
    """One mark for the rules that agree, and none for a rule that keeps nothing."""
    names: dict[int, list[str]] = {}
    for name, k in counts.items():
        names.setdefault(k, []).append(name)
    return {", ".join(agreeing): k for k, agreeing in names.items() if k}


def scree_plot(
    context: Context, title: str, marks: Mapping[str, float], method: Model | None = None
) -> Plot:
    """The shares of variance, to somewhat past the last mark."""
    shown = min(2000, max(20, int(1.5 * max(marks.values(), default=0))))
    share = 100 * context.solution.values[:shown] / context.model.total_variance
    index = np.arange(1, len(share) + 1)
    series = [Series("each", index, share, "bars"), Series("cumulative", index, np.cumsum(share))]
    if method:
        name = f"{method_name(context)}, cumulative"
        theirs = 100 * np.cumsum(method.explained_variance_ratio)
        series = [Series(f"PCA, {one.name}", one.x, one.y, one.style) for one in series]
        series.append(Series(name, np.arange(1, method.k + 1), theirs))
    return Plot(title, "Component", f"Share of {total_in_words(context)} (%)", series, marks=marks)
