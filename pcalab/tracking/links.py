"""Links into the MLflow UI, on the port that `pcalab ui` has."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import psutil

from ..results.record import PICTURE, Record
from . import sqlite

PORT = 5000
# Without the workflow type, the UI opens on its pages for language models.
_WORKFLOW = "workflowType=machine_learning"


def ui_address(uri: str, port: int | None = None) -> str:
    """A tracking server is its own UI; other stores are shown by `pcalab ui`."""
    if uri.startswith("http"):
        # A link needs no user, password or query, and a query would swallow the page's path.
        parts = urlsplit(uri)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")
    return f"http://127.0.0.1:{port or port_in_use(uri) or PORT}"


def port_in_use(uri: str) -> int | None:
    """That of a `pcalab ui` that is showing this store now."""
    with suppress(OSError, ValueError, psutil.Error):
        if note := _note(uri):
            port, process = map(int, note.read_text().split())
            if psutil.Process(process).create_time() < note.stat().st_mtime + 2:
                return port
    return None


@contextmanager
def announcing(uri: str, port: int) -> Iterator[None]:
    """Leave a note of the port beside the store, for the commands that print links."""
    note, text = _note(uri), f"{port} {os.getpid()}"
    with suppress(OSError):  # the UI also serves a folder that is read-only
        if note:
            note.write_text(text)
    try:
        yield
    finally:
        with suppress(OSError):
            if note and note.read_text() == text:
                note.unlink()


def _note(uri: str) -> Path | None:
    path = sqlite.path_of(uri)
    return path and path.with_name(f"{path.name}.port")


def runs_table(address: str, experiment: str | None, view: str | None = None) -> str:
    page = f"/{experiment}/runs" if experiment else ""
    shared = f"&viewStateShareKey={view}" if view else ""
    return f"{address}/#/experiments{page}?{_WORKFLOW}{shared}"


def run_page(address: str, record: Record) -> str:
    """Opened on the run's picture, if it has one."""
    page = f"{address}/#/experiments/{quote(record.experiment_id)}/runs/{quote(str(record.run_id))}"
    return (
        f"{page}/artifacts/{PICTURE}?{_WORKFLOW}"
        if PICTURE in record.files
        else f"{page}?{_WORKFLOW}"
    )


def compare_page(address: str, records: Sequence[Record]) -> str:
    runs, experiments = (
        quote(json.dumps(list(dict.fromkeys(ids)), separators=(",", ":")), safe=",")
        for ids in ([x.run_id for x in records], [x.experiment_id for x in records])
    )
    return f"{address}/#/compare-runs?runs={runs}&experiments={experiments}"
