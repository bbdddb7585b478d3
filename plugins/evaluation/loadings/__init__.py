"""Describe the components by their loadings and contributions."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Loadings

    return [Loadings]
