"""Measure how much added noise the components remove."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Denoise

    return [Denoise]
