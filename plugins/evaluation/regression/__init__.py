"""Compare a regression's error with PCA, with PLS and with all the features."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Regression

    return [Regression]
