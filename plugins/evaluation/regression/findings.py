"""Word the findings of the regression comparison."""

from collections.abc import Mapping

from pcalab.api import Context, Interval, Message

from ...library.comparison.scores import Comparison
from ...library.comparison.verdict import Wording


def wording(
    context: Context, rmse: Comparison, metrics: Mapping[str, float], model: str
) -> Wording:
    """Return the words for the verdict on the RMSE."""
    measure = Message("regression.measure", "RMSE for {target}", target=context.data.target_name)

    def with_measure(score: str) -> Message:
        template = "the {measure} is {score}"
        return Message("regression.with_measure", template, measure=measure, score=score)

    scores = {}
    for arm in rmse.values:
        error = rmse.score(arm)
        scores[arm] = f"{error:,.0f}" if error >= 9999 else f"{error:.4g}"
        if arm != "chance" and f"r2/{arm}" in metrics:
            scores[arm] += f" (R² {metrics[f'r2/{arm}']:.3f})"
    return Wording(
        measure=measure,
        better="lower",
        scores=scores,
        with_measure=with_measure,
        difference=_in_units,
        baseline="pls",
        guess=Message("regression.guess", "predicting the mean"),
        model=Message("regression.ridge", "ridge") if model == "linear" else model,
        advice_on_k=_advice_on_k(context, rmse),
    )


def _in_units(difference: Interval) -> Message:
    mean, low, high = (f"{x:+,.0f}" if abs(x) >= 999 else f"{x:+.3g}" for x in difference)
    template = "{mean} (95% interval {low} to {high})"
    return Message("regression.difference", template, mean=mean, low=low, high=high)


def _advice_on_k(context: Context, rmse: Comparison) -> str:
    is_worse_than_raw = rmse.difference("pca", "raw").low > 0
    can_grow = context.model.k < context.matrix.max_rank
    if is_worse_than_raw and can_grow and context.held_out != "test":
        advice = "A larger k may help: regression.csv shows every k up to the run's."
        return Message("regression.try_larger_k", advice)
    return ""
