"""Links into the MLflow UI."""

import json
import re
from collections.abc import Sequence
from urllib.parse import quote

LOCAL_UI = "http://127.0.0.1:5000"


def ui_address(uri: str, local: str = LOCAL_UI) -> str:
    """A tracking server is its own UI; other stores are shown by `pcalab ui`."""
    return re.sub(r"://\S*@", "://", uri).rstrip("/") if uri.startswith("http") else local


def runs_table(address: str, experiment: str | None) -> str:
    # Without the workflow type, the UI opens on its pages for language models.
    page = f"/{experiment}/runs" if experiment else ""
    return f"{address}/#/experiments{page}?workflowType=machine_learning"


def compare_page(address: str, runs: Sequence[str], experiments: Sequence[str]) -> str:
    run_list, experiment_list = (
        quote(json.dumps(list(dict.fromkeys(ids)), separators=(",", ":")), safe=",")
        for ids in (runs, experiments)
    )
    return f"{address}/#/compare-runs?runs={run_list}&experiments={experiment_list}"
