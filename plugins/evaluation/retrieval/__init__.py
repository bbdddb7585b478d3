"""Measure how well the scores preserve each row's nearest neighbours."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Retrieval

    return [Retrieval]


@hookimpl
def pcalab_heads() -> list[type]:
    from .head import VectorIndex

    return [VectorIndex]
