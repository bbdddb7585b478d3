"""What a run's shares are shares of."""

from pcalab.api import Context

DECIDING_KEYS = ("preprocess", "center", "missing")


def total_in_words(context: Context) -> str:
    """Such as "the variance", or "the sum of squares of the 2 selected features"."""
    total = "the variance" if context.matrix.center else "the sum of squares"
    if features_before_selection(context):
        count = len(context.model.mean)
        total += f" of the {count:,} selected features" if count > 1 else " of the selected feature"
    return total


def features_before_selection(context: Context) -> int | None:
    """How many there were, if the steps left some out."""
    names = list(context.model.inputs.names)
    most = len(names)
    for step in context.model.steps:
        names = list(step.plugin.names(names, step.state))
        most = max(most, len(names))
    return most if len(names) < most else None
