"""Print a table of runs, the answer that it gives, and links to MLflow."""

from collections.abc import Sequence
from typing import Any

from ..results import comparison, tabulation
from ..results.answer import answer
from ..results.record import Record
from ..tracking import links
from ..tracking.view import View
from .terminal import Terminal


def show_table(
    terminal: Terminal,
    records: Sequence[Record],
    rows: list[dict[str, Any]],
    with_answer: bool = True,
) -> None:
    keys = comparison.varied_keys(comparison.settings(records))
    header, *cells = tabulation.as_text(rows, records)
    terminal.table(header, cells, left=1 + len(keys))
    if any(cell.endswith("*") for row in cells for cell in row):
        terminal.line(tabulation.CACHED)
    for note in tabulation.unit_notes(records):
        terminal.line(note)
    for row in rows:
        if row["error"]:
            terminal.line(f"Failed: {(row['run_id'] or '-')[:8]} {row['error']}", "red")
    if with_answer and (lines := answer(records)):
        terminal.line()
        for line in lines:
            terminal.line(line)


def link_lines(uri: str, views: Sequence[View], port: int | None = None) -> list[str]:
    """Return a line with a link for each view. The lines name the views if there are several."""
    address = links.ui_address(uri, port)
    start = "" if links.is_shown(uri) else " (start `pcalab ui` first)"
    return [
        f"Compare {f'{view.name} ' if views[1:] else ''}in MLflow{start}: {address}{view.page}"
        for view in views
    ]
