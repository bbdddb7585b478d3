"""Run one job: load the data, open an MLflow run, compute, write the files, log them."""

import json
import os
import traceback
from collections.abc import Hashable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..base import resources
from ..base.cache import Cache
from ..base.errors import Failure, UserError, collect_warnings, describe, redact
from ..base.identity import digest, identity
from ..base.versions import versions
from ..config.layers import to_yaml
from ..config.settings import Settings
from ..data.dataset import Dataset
from ..registry.host import Host
from ..results.comparison import as_override
from ..results.record import FORMAT, Record, parse_record, slim
from ..tracking.store import Store, open_store
from .experiment import load_data, run_experiment
from .outputs import record_in, write_run
from .recording import record_of

MOST_CACHED = 2 * 10**9


@dataclass(frozen=True)
class Launch:
    """What all the jobs of one command have in common."""

    token: str
    sweep: str | None = None  # the sweep's tag
    varied: Sequence[str] = ()
    named: Sequence[str] = ()  # the keys that go into a run's name
    plugins: Sequence[str] = ()
    resume: bool = False
    rerun_of: str | None = None
    warnings: Sequence[str] = ()


class Runner(ExitStack):
    """Runs jobs one at a time in this process, and keeps what they can share."""

    def __init__(self, launch: Launch, host: Host):
        super().__init__()
        self.launch, self.host = launch, host
        self.stores: dict[str | None, Store] = {}
        self._datasets, self._cache = Cache(), Cache()
        self._engines: dict[Hashable, Any] = {}
        self._default_memory = resources.budget()

    def run(self, settings: Settings, folder: Path) -> Record:
        """The job's record, which has an `error` if the job failed."""
        record: Record = {"format": FORMAT, "run_id": None, "output_dir": str(folder)}
        record |= {"params": settings.params(), "metrics": {}}
        with collect_warnings() as messages:
            messages += self.launch.warnings
            record["warnings"] = messages
            try:
                with self.resources(settings):
                    self._run(settings, folder, record)
            except Exception as error:
                self._fail(settings, folder, record, error)
        return slim(record)

    def resources(self, settings: Settings) -> Any:
        engine = settings.plugins[settings.config["engine"]]
        memory = settings.memory or self._default_memory
        self._datasets.limit, self._cache.limit = memory / 4, min(memory / 4, MOST_CACHED)
        if (key := identity(engine)) not in self._engines:
            with resources.using(memory=memory):
                self._engines[key] = self.enter_context(engine.start())
        return resources.using(memory=memory, reduce=self._engines[key])

    def mark_killed(self) -> None:
        for store in self.stores.values():
            store.mark_killed(self.launch.token)

    def data(self, settings: Settings) -> Dataset:
        return self._datasets.get(settings.loading, lambda: load_data(settings))

    def store(self, settings: Settings) -> Store:
        uri = settings.tracking.uri
        if uri not in self.stores:
            self.stores[uri] = open_store(uri)
        return self.stores[uri]

    def _run(self, settings: Settings, folder: Path, record: Record) -> None:
        store = self.store(settings)
        store.check()
        data = self.data(settings)
        record |= {"params": settings.params(data), "fingerprint": data.fingerprint}
        job = _job_key(settings, record, bool(self.launch.sweep))
        experiment = settings.tracking.experiment or data.name
        if self.launch.resume and (done := store.resume(experiment, job, self.launch.sweep)):
            record |= parse_record(store.fetch(done, "result.json"))
            record |= {"resumed": True, "sweep": self.launch.sweep, "varied": self.launch.varied}
            return
        self._start(settings, record, experiment, {"pcalab.job": job})
        outcome = run_experiment(settings, data, self._cache)
        record |= record_of(outcome, settings)
        written = write_run(
            folder, outcome, record, to_yaml(settings.config), bool(self.launch.sweep)
        )
        if settings.tracking.log_model:
            store.log_model(record["run_id"], outcome.model, folder / "model.npz")
        store.finish(record, written)

    def _start(self, settings: Settings, record: Record, experiment: str, tags: dict) -> None:
        launch = self.launch
        values = {key: record["params"].get(key) for key in launch.named}
        title = " ".join(
            f"{key}={as_override(v).rpartition(os.sep)[2]}"
            for key, v in values.items()
            if v is not None
        )
        record |= {
            "name": f"{title[:200]} ({launch.token})",
            "sweep": launch.sweep,
            "varied": list(launch.varied),
            "versions": versions(),
            "plugins": list(launch.plugins),
            "working_dir": str(Path.cwd()),
        }
        tags |= {"pcalab.launch": launch.token, "pcalab.rerun_of": launch.rerun_of}
        tags["pcalab.varied"] = json.dumps(record["varied"])
        record["experiment_id"], record["run_id"] = self.store(settings).start(
            experiment, record, tags
        )

    def _fail(self, settings: Settings, folder: Path, record: Record, error: Exception) -> None:
        message = describe(error)
        record["mistake"] = isinstance(error, UserError)
        if not isinstance(error, UserError | Failure | OSError | MemoryError):
            record["traceback"] = redact("".join(traceback.format_exception(error)))
        if "k" in record and not record["mistake"]:  # it was writing or logging that failed
            ours = record_in(folder).get("run_id") == record["run_id"]
            safe = sorted(
                name for name in record.get("files", ()) if ours and (folder / name).exists()
            )
            message += (
                f" These files are complete and safe on disk in {folder}: {', '.join(safe)}."
                if safe
                else f" Nothing of this run could be saved in {folder}; earlier runs are safe."
            )
        record["error"] = message
        if store := self.stores.get(settings.tracking.uri):
            with suppress(Failure, UserError):  # the store itself may be what failed
                store.check()
                if not record["run_id"] and self.launch.sweep:
                    path = settings.config["data"].get("path")
                    name = Path(path).stem if path else settings.source.name
                    self._start(settings, record, settings.tracking.experiment or name, {})
                if record["run_id"]:
                    store.fail(record["run_id"], message, record.get("traceback"))


def _job_key(settings: Settings, record: Record, in_sweep: bool) -> str:
    """The same for two jobs that compute the same thing from the same data."""
    params = {k: v for k, v in record["params"].items() if k != "data.path"}
    what = [params, record["fingerprint"], settings.tracking.log_model, in_sweep]
    return digest(json.dumps(what, sort_keys=True))
