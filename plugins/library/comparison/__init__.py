"""Compare arms on held-out rows. The classifier and the regression share this package."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_heads() -> list[type]:
    from pcalab.api import Linear

    from .unsaved import Unsaved

    return [Linear, Unsaved]
