"""Compare the rules for the number of components."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_evaluators() -> list[type]:
    from .evaluator import ChooseK

    return [ChooseK]
