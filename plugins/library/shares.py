"""What a run's shares are shares of."""

from pcalab.api import Context, variance_in_words

DECIDING_KEYS = ("preprocess", "center", "missing")


def total_in_words(context: Context) -> str:
    selected = context.model.selected_from and len(context.model.prepared_features)
    return variance_in_words(context.matrix.center, selected)
