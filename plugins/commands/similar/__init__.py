"""The search for similar rows or images."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_commands() -> list[type]:
    from .command import Similar

    return [Similar]
