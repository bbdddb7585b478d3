"""Test whether groups of rows differ, by PERMANOVA."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Permanova

    return [Permanova]
