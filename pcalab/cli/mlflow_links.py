"""Word the links to views of runs in MLflow."""

from collections.abc import Sequence

from ..tracking import links
from ..tracking.view import View


def link_lines(uri: str, views: Sequence[View], port: int | None = None) -> list[str]:
    """Return a line with a link for each view. The lines name the views if there are several."""
    address = links.ui_address(uri, port)
    start = "" if links.is_shown(uri) else " (start `pcalab ui` first)"
    return [
        f"Compare {f'{view.name} ' if views[1:] else ''}in MLflow{start}: {address}{view.page}"
        for view in views
    ]
