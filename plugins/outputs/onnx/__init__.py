"""The export of a model to ONNX."""

from pcalab.api import hookimpl


@hookimpl
def pcalab_commands() -> list[type]:
    from .command import Export

    return [Export]
