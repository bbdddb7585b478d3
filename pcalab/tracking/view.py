"""A view of MLflow's runs table that shows the answer.

A URL cannot name columns. As MLflow's own Share button does, we keep them in a tag of the
experiment, and name that in the link. It filters nothing, so that later runs show up in it.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..base.errors import Failure, UserError
from ..evaluation.metrics import Metric
from ..results import comparison
from ..results.record import Record
from . import history
from .store import Store, as_key

VIEW = "pcalab"  # one for each experiment, which the next replaces
MOST_RUNS, MOST_KEYS, MOST_METRICS = 30, 6, 3
# MLflow 3.11 fills in no defaults, and its page breaks without these.
BLANK: dict[str, Any] = {
    "orderByKey": "attributes.start_time",
    "orderByAsc": False,
    "runsExpanded": {},
    "runsPinned": [],
    "runsHidden": [],
    "runsVisibilityMap": {},
    "runsHiddenMode": "FIRST_10_RUNS",
    "groupBy": None,
    "groupsExpanded": {},
    "autoRefreshEnabled": True,
}


def save_view(store: Store, experiment: str) -> str | None:
    """The view's name, unless the store refuses it: one may be allowed to look, and not write."""
    with suppress(Failure, UserError), store.talking():
        runs = store.search("attributes.status = 'FINISHED'", [experiment], MOST_RUNS)
        if records := [history.record(store, run).slim() for run in runs]:
            state = json.dumps(_state(records))
            store.client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{VIEW}", state)
            return VIEW
    return None


def _state(newest: Sequence[Record]) -> dict[str, Any]:
    """What varied in the last sweep or the last runs, and their metric. A sweep's is sorted by."""
    sweep = [record for record in newest if record.sweep and record.sweep == newest[0].sweep]
    keys = dict.fromkeys([*newest[0].varied, *comparison.varied_keys(sweep or newest)])
    judged = comparison.judged_metrics(sweep or newest[:1])
    metrics = judged or comparison.main_metrics(newest[:1])
    columns = [f"metrics.`{as_key(name)}`" for name in metrics[:MOST_METRICS]]
    state = BLANK | {
        "selectedColumns": [*columns, *(f"params.`{as_key(x)}`" for x in list(keys)[:MOST_KEYS])]
    }
    if sweep and judged:
        better = comparison.declarations(sweep).get(judged[0], Metric()).better
        state |= {"orderByKey": columns[0], "orderByAsc": better == "lower"}
    return state
