"""Read logged runs back."""

import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..base.errors import UserError
from ..fitting.model import Model, read_model
from ..results.record import Record
from .store import SWEPT_AT, Store

_SWEEP_TAG = re.compile(r"([\w.-]*-\d{8}-\d{6}-)?[0-9a-f]{6}")


def records(store: Store, names: Sequence[str]) -> list[Record]:
    """The named runs and sweeps, in order and without figures; with no names, the last sweep."""
    if not names:
        last = store.search(f"tags.`{SWEPT_AT}` LIKE '%'", most=1, by=SWEPT_AT)
        if not (last := last or store.search("tags.sweep LIKE '%'", most=1)):
            raise UserError(
                "No sweep is logged here. Name the runs, or sweep with `pcalab run -m`."
            )
        names = [last[0].data.tags["sweep"]]
    runs = [run for name in names for run in sweep_runs(store, name) or [store.find(name)]]
    return [record(store, run).slim() for run in runs]


def may_be_sweep(name: str) -> bool:
    return bool(_SWEEP_TAG.fullmatch(name))


def sweep_runs(store: Store, name: str) -> list[Any]:
    """The runs of the sweep with this tag, or this end of a tag, oldest first."""
    if not may_be_sweep(name):
        return []
    token = name[-6:]  # a run that a resumed sweep took over keeps a note of its earlier one
    runs = store.search(f"tags.sweep LIKE '%-{token}'") + store.search(
        f"tags.`pcalab.also_in.{token}` = 'true'"
    )
    return sorted(runs, key=lambda run: run.info.start_time)


def record(store: Store, run: Any) -> Record:
    """A finished run's result.json, or for any other run what MLflow knows of it."""
    info, tags = run.info, run.data.tags
    if info.status == "FINISHED":
        found = Record.parse(store.fetch(info.run_id, "result.json"))
    else:
        found = Record(dict(run.data.params), error=tags.get("error", info.status))
        found.varied = json.loads(tags.get("pcalab.varied", "[]"))
        for key, text in run.data.params.items():
            with suppress(ValueError):
                found.params[key] = text if key.startswith("data") else json.loads(text)
    found.run_id, found.experiment_id = info.run_id, info.experiment_id
    return found


def model(store: Store, run_id: str, plugins: Sequence[str] | None = None) -> Model:
    return read_model(
        io.BytesIO(store.fetch(run_id, "model.npz")), f"The model of run {run_id}", plugins
    )
