"""Map the levels of categorical features among the components."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import Levels

    return [Levels]
