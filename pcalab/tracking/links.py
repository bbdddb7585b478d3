"""Links into the MLflow UI, on the port that `pcalab ui` has."""

import json
from collections.abc import Mapping, Sequence
from urllib.parse import quote, urlencode, urlsplit

from ..results.record import Record
from . import ports

# Without the workflow type, the UI opens on its pages for language models.
_WORKFLOW = "workflowType=machine_learning"
EXPERIMENTS = f"/#/experiments?{_WORKFLOW}"


def ui_address(uri: str, port: int | None = None) -> str:
    """Find the address of the MLflow UI that shows a store.

    Args:
        uri: The store's URI.
        port: The port of `pcalab ui`. By default, it is the port that the store's links use.

    Returns:
        A tracking server's own address without its credentials, or else the address of `pcalab ui`.
    """
    if uri.startswith("http"):
        # A link needs no user, password or query, and a query would swallow the page's path.
        parts = urlsplit(uri)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")
    return f"http://{ports.HOST}:{port or ports.port_for_links(uri)}"


def is_shown(uri: str) -> bool:
    """Return whether a tracking server, or a `pcalab ui` that is running now, shows the store."""
    return uri.startswith("http") or ports.is_running(uri)


def runs_table(experiment: str, query: Mapping[str, str]) -> str:
    """Return what follows the UI's address in a link to an experiment's runs."""
    return f"/#/experiments/{quote(experiment)}/runs?{_WORKFLOW}&{urlencode(query)}"


def run_page(address: str, record: Record) -> str:
    """Link to a run's page in MLflow, opened on the run's first SVG picture if it has one.

    Args:
        address: The address of the UI, from `ui_address`.
        record: The run's record.

    Returns:
        The URL.
    """
    page = f"{address}/#/experiments/{quote(record.experiment_id)}/runs/{quote(str(record.run_id))}"
    if pictures := [name for name in record.files if name.endswith(".svg")]:
        page += f"/artifacts/{quote(pictures[0])}"
    return f"{page}?{_WORKFLOW}"


def compare_page(address: str, records: Sequence[Record]) -> str:
    runs, experiments = (
        quote(json.dumps(list(dict.fromkeys(ids)), separators=(",", ":")), safe=",")
        for ids in ([x.run_id for x in records], [x.experiment_id for x in records])
    )
    return f"{address}/#/compare-runs?runs={runs}&experiments={experiments}"
