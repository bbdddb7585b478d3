"""Print a table of runs, the answer that it gives, and links to MLflow."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..results import comparison, tabulation
from ..results.answer import answer
from ..results.record import Record
from .mlflow_links import link_lines
from .run_answer import files_line, short_path
from .terminal import Terminal

if TYPE_CHECKING:
    from ..lab.sweep.execute import Finished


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


def show_sweep(terminal: Terminal, finished: "Finished") -> None:
    records = finished.records
    show_table(terminal, records, tabulation.table(records))
    terminal.line()
    terminal.line(f"Sweep:  {next((record.sweep for record in records if record.sweep), '-')}")
    terminal.line(files_line(short_path(finished.sweep_dir or ""), finished.sweep_files))
    for line in link_lines(finished.uri, finished.views):
        terminal.line(line)
