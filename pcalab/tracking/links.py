"""Links into the MLflow UI, on the port that `pcalab ui` has."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import psutil

from ..base.files import write_text
from ..results.record import PICTURE, Record
from . import sqlite

PORT = 5000
# Without the workflow type, the UI opens on its pages for language models.
_WORKFLOW = "workflowType=machine_learning"
EXPERIMENTS = f"/#/experiments?{_WORKFLOW}"


def ui_address(uri: str, port: int | None = None) -> str:
    """A tracking server is its own UI; other stores are shown by `pcalab ui`."""
    if uri.startswith("http"):
        # A link needs no user, password or query, and a query would swallow the page's path.
        parts = urlsplit(uri)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")
    return f"http://127.0.0.1:{port or last_port(uri)}"


def last_port(uri: str) -> int:
    """That of the last `pcalab ui` on this store."""
    with suppress(OSError, ValueError, IndexError):
        if note := _note(uri):
            return int(note.read_text().split()[0])
    return PORT


def is_shown(uri: str) -> bool:
    """By a tracking server, or by a `pcalab ui` that is running now."""
    with suppress(OSError, ValueError, psutil.Error):
        if note := _note(uri):
            _, process = map(int, note.read_text().split())
            return psutil.Process(process).create_time() < note.stat().st_mtime + 2
    return uri.startswith("http")


@contextmanager
def announcing(uri: str, port: int) -> Iterator[None]:
    """Leave a note beside the store: the port for good, and this process while it serves."""
    note, text = _note(uri), f"{port} {os.getpid()}"
    with suppress(OSError):  # the UI also serves a folder that is read-only
        if note:
            note.write_text(text)
    try:
        yield
    finally:
        with suppress(OSError):
            if note and note.read_text() == text:
                note.write_text(str(port))


def _note(uri: str) -> Path | None:
    path = sqlite.path_of(uri)
    return path and path.with_name(f"{path.name}.port")


def relink(report: Path, address: str) -> None:
    """Point a report's links to runs at the UI's new address."""
    old = report.read_text("utf-8")
    new = re.sub(r'(?<=href=")http://127\.0\.0\.1:\d+(?=/#/experiments/)', address, old)
    if new != old:
        write_text(report, new)


def runs_table(experiment: str, view: str | None, state: Mapping[str, Any]) -> str:
    """What follows the address. With no saved view, it has the state's filter and order itself."""
    query = {key: state[key] for key in ("searchFilter", "orderByKey")}
    query["orderByAsc"] = json.dumps(state["orderByAsc"])
    if view:
        query = {"viewStateShareKey": view}
        if "compareRunCharts" in state:
            query["compareRunsMode"] = "CHART"
    return f"/#/experiments/{quote(experiment)}/runs?{_WORKFLOW}&{urlencode(query)}"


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
