"""Report each component's share of the variance."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Variance

    return [Variance]
