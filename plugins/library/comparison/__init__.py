"""The held-out comparison of arms, which the classifier and the regression share."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_heads() -> list[type]:
    from pcalab.api import Linear

    from .unsaved import Unsaved

    return [Linear, Unsaved]
