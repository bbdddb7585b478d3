"""Compare a classifier's accuracy with PCA, with LDA and with all the features."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Classifier

    return [Classifier]


@hookimpl
def pcalab_heads() -> list[type]:
    from .heads import Neighbours, Softmax, SupportVectors

    return [Softmax, Neighbours, SupportVectors]
