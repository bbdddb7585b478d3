"""The output `report`."""

from dataclasses import dataclass
from pathlib import Path

from pcalab.api import Output, Result, Results
from pcalab.api.outputs import write_text


@dataclass(frozen=True)
class Report(Output):
    """Writes report.html for a run, or one report for a whole sweep."""

    name = "report"

    def write(self, result: Result, folder: Path) -> None:
        if result.record.sweep:  # A page takes megabytes, and a sweep may have a thousand jobs.
            return
        from .page import run_page

        write_text(folder / "report.html", run_page(result.record))

    def write_sweep(self, results: Results, folder: Path) -> None:
        from .sweep_page import sweep_page

        write_text(folder / "report.html", sweep_page(results))
