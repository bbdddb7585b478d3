"""A run's tables as an Excel workbook."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_outputs() -> list[type]:
    from .output import Workbook

    return [Workbook]
