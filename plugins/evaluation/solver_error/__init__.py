"""Measure a solver's time and accuracy."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import SolverError

    return [SolverError]
