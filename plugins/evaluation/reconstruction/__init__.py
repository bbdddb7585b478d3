"""Measure how well the components reconstruct training rows and held-out rows."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Reconstruction

    return [Reconstruction]
