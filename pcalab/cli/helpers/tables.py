"""Print a table of runs, what it says, and where to see more."""

from collections.abc import Sequence
from typing import Any

from ...results import comparison
from ...results.answer import answer
from ...results.record import Record
from ...tracking import links
from .terminal import Terminal


def show_table(terminal: Terminal, records: Sequence[Record], rows: list[dict[str, Any]]) -> None:
    keys = comparison.varied_keys(comparison.settings(records))
    header, *cells = comparison.as_text(rows, records)
    terminal.table(header, cells, left=1 + len(keys))
    if any(cell.endswith("*") for own in cells for cell in own):
        terminal.line(comparison.CACHED)
    for note in comparison.unit_notes(records):
        terminal.line(note)
    for row in rows:
        if row["error"]:
            terminal.line(f"Failed: {(row['run_id'] or '-')[:8]} {row['error']}", "red")
    if lines := answer(records):
        terminal.line()
        for line in lines:
            terminal.line(line)


def show_link(
    terminal: Terminal, records: Sequence[Record], uri: str, port: int | None = None
) -> None:
    logged = [record for record in records if record.run_id]
    if logged:
        is_up = uri.startswith("http") or links.port_in_use(uri)
        start = "" if is_up else " (start `pcalab ui` first)"
        terminal.line(f"Compare in MLflow{start}: {compare_link(logged, uri, port)}")


def compare_link(records: Sequence[Record], uri: str, port: int | None) -> str:
    return links.compare_page(links.ui_address(uri, port), records)
