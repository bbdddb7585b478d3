"""Measure the size and the quality of data that is stored as scores."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Compression

    return [Compression]
