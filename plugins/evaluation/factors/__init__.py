"""Rotate the factors, and make the tables that SPSS's users hand in."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Factors

    return [Factors]


@hookimpl
def pcalab_heads() -> list[type]:
    from .head import RotatedScores

    return [RotatedScores]
