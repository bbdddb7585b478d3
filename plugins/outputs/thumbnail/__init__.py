"""The small picture of a run for MLflow."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_outputs() -> list[type]:
    from .output import Thumbnail

    return [Thumbnail]
