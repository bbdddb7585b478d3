"""Place the supplementary columns among the components."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Supplementary

    return [Supplementary]
