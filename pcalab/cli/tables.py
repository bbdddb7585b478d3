"""Print a table of runs, what it says, and where to see more."""

from collections.abc import Sequence
from typing import Any

from .. import comparison
from ..record import Record
from ..tracking import links
from .terminal import Terminal

HEADINGS = {
    "run_id": "run",
    "components": "kept",
    "variance/retained": "variance",
    "reconstruction/test_mse": "test MSE",
    "accuracy/pca": "PCA acc.",
    "accuracy/lda": "LDA acc.",
    "solver/seconds": "solve s",
    "solver/eigenvalue_error": "eig. error",
    "retrieval/recall": "recall",
    "denoise/gain_db": "gain dB",
    "outliers/flagged": "flagged",
    "compression/ratio": "compression",
    "angle": "angle °",
}
SHARES = ("variance/retained", "accuracy/", "retrieval/recall")


def show_table(terminal: Terminal, records: Sequence[Record], rows: list[dict[str, Any]]) -> None:
    keys = comparison.varied_keys(records)
    columns = [name for name in rows[0] if name not in ("cached", "error")]
    if "k" in keys and all(row["components"] in (row["k"], None) for row in rows):
        columns.remove("components")
    cells = [[_cell(name, row, name in keys) for name in columns] for row in rows]
    terminal.table([HEADINGS.get(name, name) for name in columns], cells, left=1 + len(keys))
    if "solver/seconds" in columns and any(row["cached"] for row in rows):
        terminal.line("* From the cache: the seconds are those of the solve that was reused.")
    for row in rows:
        if row["error"]:
            terminal.line(f"Failed: {_cell('run_id', row, False)} {row['error']}", "red")
    if lines := comparison.answer(records):
        terminal.line()
        for line in lines:
            terminal.line(line)


def show_link(terminal: Terminal, records: Sequence[Record], uri: str, port: int = 5000) -> None:
    logged = [record for record in records if record["run_id"]]
    if logged:
        start = "" if uri.startswith("http") else " (start `pcalab ui` first)"
        terminal.line(f"Compare in MLflow{start}: {compare_link(logged, uri, port)}")


def compare_link(records: Sequence[Record], uri: str, port: int) -> str:
    address = links.ui_address(uri, f"http://127.0.0.1:{port}")
    runs, experiments = ([r[key] for r in records] for key in ("run_id", "experiment_id"))
    return links.compare_page(address, runs, experiments)


def _cell(name: str, row: dict[str, Any], is_param: bool) -> str:
    value = row[name]
    if value is None:
        return "failed" if row["error"] and not is_param and name != "run_id" else "-"
    if name == "run_id":
        return value[:8]
    if is_param or isinstance(value, int):
        return comparison.as_override(value)
    if name == "angle":
        return f"{value:.2f}"
    if name.startswith(SHARES):
        return f"{value:.1%}"
    return f"{value:.2g}{'*' * row['cached']}" if name == "solver/seconds" else f"{value:.4g}"
