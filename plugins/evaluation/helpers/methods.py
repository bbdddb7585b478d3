"""What evaluators need when a run has another method beside PCA."""

from pcalab.api import Context, Skip


def method_name(context: Context) -> str:
    """Empty for a run of plain PCA."""
    return context.method.method.plugin.name if context.method else ""


def only_for_pca(context: Context, reason: str) -> None:
    if context.method:
        raise Skip(f"{reason}, which those of {method_name(context)} are not")
