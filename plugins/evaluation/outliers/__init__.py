"""Find outliers by T² and Q, and monitor new rows for drift."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Outliers

    return [Outliers]


@hookimpl
def pcalab_heads() -> list[type]:
    from .head import Limits

    return [Limits]
