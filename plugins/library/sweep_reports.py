"""Find the reports that sweeps wrote, and keep their links to the MLflow UI up to date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pcalab.api.outputs import write_text
from pcalab.api.tracking import Store, sweep_folders

REPORT = "report.html"


def sweep_reports(store: Store, sweep: str | None = None) -> Iterator[Path]:
    """Yield the report of one sweep, or of each of the user's sweeps, if it is still there."""
    for token, folders in sweep_folders(store, sweep).items():
        for report in (folder / REPORT for folder in folders):
            with suppress(OSError):
                if f"-{token}".encode() in report.read_bytes():
                    yield report
                    break


def relink_reports(store: Store, address: str) -> None:
    """Point the links in the user's sweep reports at the UI's address."""
    for report in sweep_reports(store):
        with suppress(OSError):  # the UI also serves a folder that is read-only
            old = report.read_text("utf-8")
            new = re.sub(r'(?<=href=")http://127\.0\.0\.1:\d+(?=/#/experiments/)', address, old)
            if new != old:
                write_text(report, new)
