"""Run one job: load the data, open an MLflow run, compute, write the files, log them.

What only writing needs is imported once the answer is out.
"""

import json
import os
import traceback
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ...base import resources
from ...base.cache import Cache
from ...base.errors import Failure, UserError, collect_warnings, describe, redact
from ...base.identity import identity
from ...base.passwords import each_text
from ...base.remote import locate
from ...base.versions import versions
from ...config.keys import flatten
from ...config.layers import to_yaml
from ...config.settings import Settings
from ...data.dataset import Dataset
from ...registry.code import code_of_import
from ...registry.host import Host
from ...results.comparison import as_override
from ...results.record import Goal, Record
from ...tracking.address import check_server, resolve_uri
from ...tracking.background import Answer, HelperKilled, StoreAside
from ...tracking.store import Place, Store
from .experiment import cache_limit, load_data, run_experiment
from .folder_lock import alone_in
from .provenance import code_in_use, in_words, job_key, provenance_of
from .python_data import Given
from .recording import record_data, record_figures, record_outcome


@dataclass(frozen=True)
class Launch:
    """What all the jobs of one command have in common."""

    token: str
    sweep: str | None  # the sweep's tag
    goal: Goal | None
    varied: list[str]
    named: list[str]  # the keys that go into a run's name
    plugins: list[str]
    resume: bool
    rerun_of: str | None
    warnings: list[str]
    given: Given | None
    sweep_dir: Path | None  # which the command has to itself


class Runner(ExitStack):
    """Runs jobs one at a time in this process, and keeps what they can share."""

    def __init__(self, launch: Launch, host: Host):
        super().__init__()
        self.launch, self.host = launch, host
        self.on_answer: Callable[[Record], None] = lambda record: None  # before it is logged
        self.stores: dict[str | None, StoreAside] = {}
        self._datasets, self._cache = Cache(), Cache()
        self._engines: dict[Hashable, Any] = {}
        self._default_memory = resources.budget()
        self._code_of_import = cache(code_of_import)  # a module is imported only once, too

    def run(self, settings: Settings, folder: Path) -> Record:
        """The job's record, which has an `error` if the job failed."""
        with collect_warnings() as messages:
            messages += self.launch.warnings
            record = Record(settings.params(), output_dir=str(folder), warnings=messages)
            try:
                with self.resources(settings):
                    record = self._run(settings, folder, record)
            except Exception as error:
                self._fail(settings, folder, record, error)
        return record.slim()

    def resources(self, settings: Settings) -> Any:
        engine = settings.engine
        memory = settings.memory or self._default_memory
        self._datasets.limit, self._cache.limit = memory / 4, cache_limit(memory)
        if (key := identity(engine)) not in self._engines:
            with resources.using(memory=memory):
                self._engines[key] = self.enter_context(engine.start())
        return resources.using(memory=memory, reduce=self._engines[key])

    def mark_killed(self) -> None:
        for store in self.stores.values():
            with suppress(Failure, UserError):  # it may never have opened
                try:
                    store.now(Store.mark_killed, self.launch.token)
                except HelperKilled:
                    store.now(Store.mark_killed, self.launch.token)  # in a new process

    def data(self, settings: Settings) -> Dataset:
        return self._datasets.get(settings.loading, lambda: load_data(settings, self.launch.given))

    def store(self, settings: Settings) -> StoreAside:
        uri = settings.tracking.uri
        if uri not in self.stores:
            self.stores[uri] = StoreAside(resolve_uri(uri))
        return self.stores[uri]

    def _run(self, settings: Settings, folder: Path, record: Record) -> Record:
        check_server(settings.tracking.uri)
        if settings.keys.scores_dir:  # a wrong bucket or key must not cost the whole fit
            locate(settings.keys.scores_dir).mkdir(parents=True, exist_ok=True)
        store, launch = self.store(settings), self.launch
        data = self.data(settings)
        record_data(record, data, settings)
        record.data_name = redact(record.data_name)
        record.read = each_text(record.read, redact)
        place = Place(settings.tracking.experiment, record.data_name)
        tags = self._describe(settings, record)
        code = code_in_use(settings, self._code_of_import)
        tags["pcalab.job"] = job_key(settings, record, bool(launch.sweep), code)
        if launch.resume:
            from .resuming import claim_or_wait, taken_over

            claim = claim_or_wait(store, place, record, tags)
            if claim.state != "started":
                return taken_over(store, claim, record, folder, self._turn_in(folder))
            started = Answer.known((claim.experiment, claim.run))
        else:
            started = store.later(Store.start, place, record.slim(), tags)
        if store.is_open:  # then a job that is killed always has its run
            with suppress(HelperKilled):  # reported once the files are written
                _wait_for(started, record)
        try:
            with resources.using(bar=_failing_with(started)):
                outcome = run_experiment(settings, data, self._cache)
                record_outcome(record, outcome, settings)
            self.on_answer(record)
        except Exception:
            _wait_for(started, record)  # so that the run can be marked as failed
            raise
        with suppress(Failure):  # if the store is gone, the files are still written
            _wait_for(started, record)
        with resources.waiting("Writing and logging"):
            from .outputs import write_run

            logged = store.later(Store.log_metrics, record.slim()) if record.run_id else started
            record_figures(record, outcome, settings)
            config = to_yaml(settings.config)
            index = launch.given.index_of(data) if launch.given else None
            with self._turn_in(folder):  # until the store has read the files
                written = write_run(folder, outcome, record, config, settings, index)
                logged.result()
                run = str(record.run_id)
                if settings.tracking.log_model:
                    from ..applying.logged import log_model

                    log_model(store, run, outcome.model)
                store.now(Store.finish, run, record.warnings, written)
        return record

    def _turn_in(self, folder: Path) -> AbstractContextManager[None]:
        return nullcontext() if folder.resolve() == self.launch.sweep_dir else alone_in(folder)

    def _describe(self, settings: Settings, record: Record) -> dict[str, Any]:
        """Fill in what the record needs to start its run, and give the run's tags."""
        launch, tracking = self.launch, settings.tracking
        title = " ".join(
            f"{key}={as_override(record.params[key]).rpartition(os.sep)[2]}"
            for key in launch.named
            if key in record.params
        )
        record.name = redact(tracking.name or f"{title[:200]} ({launch.token})")
        record.sweep, record.varied, record.goal = launch.sweep, launch.varied, launch.goal
        record.versions, record.plugins = dict(versions()), launch.plugins
        code = code_in_use(settings, self._code_of_import)
        record.provenance = outside = provenance_of(settings, code)
        record.versions |= {x["package"]: x["version"] for x in outside.values() if "package" in x}
        record.working_dir = str(Path.cwd())
        tags = {
            "mlflow.note.content": tracking.description,
            **{str(key): value for key, value in flatten(tracking.tags).items()},
            **{f"plugin.{name}": in_words(one) for name, one in outside.items()},
            "pcalab.launch": launch.token,
            "pcalab.rerun_of": launch.rerun_of,
            "pcalab.varied": json.dumps(record.varied),
        }
        return each_text(tags, redact)

    def _fail(self, settings: Settings, folder: Path, record: Record, error: Exception) -> None:
        record.error, record.mistake = describe(error), isinstance(error, UserError)
        if not isinstance(error, UserError | Failure | OSError | MemoryError):
            record.traceback = redact("".join(traceback.format_exception(error)))
        if record.k and not record.mistake:  # it was writing or logging that failed
            record.error += _what_is_safe(folder, record)
        was_killed = isinstance(error, HelperKilled)
        with suppress(Failure, UserError):  # the store itself may be what failed
            try:
                self._log_failure(settings, record)
            except HelperKilled:
                was_killed = True
        if was_killed:  # perhaps between opening a run and telling its id
            self.mark_killed()

    def _log_failure(self, settings: Settings, record: Record) -> None:
        store = self.stores.get(settings.tracking.uri)
        if store is None:
            return
        check_server(settings.tracking.uri)
        if not record.run_id and self.launch.sweep:
            path = settings.config["data"].get("path")
            place = Place(
                settings.tracking.experiment, Path(path).stem if path else settings.source.name
            )
            tags = self._describe(settings, record)
            _wait_for(store.later(Store.start, place, record.slim(), tags), record)
        if record.run_id:
            store.now(Store.fail, record.run_id, str(record.error), record.traceback)


def _wait_for(started: Answer[tuple[str, str]], record: Record) -> None:
    with resources.waiting("Opening the MLflow store"):
        record.experiment_id, record.run_id = started.result()


def _failing_with(started: Answer[tuple[str, str]]) -> Callable[[str, int], Any]:
    """The progress bar, which now also ends the work early if the store refuses its run."""
    bar = resources.current().bar

    def checked(title: str, total: int) -> Any:
        if isinstance(started.error_so_far(), UserError):
            started.result()
        return bar(title, total)

    return checked


def _what_is_safe(folder: Path, record: Record) -> str:
    from .outputs import record_in

    ours = record_in(folder).run_id == record.run_id
    if ours and (safe := sorted(name for name in record.files if (folder / name).exists())):
        return f" These files are complete and safe on disk in {folder}: {', '.join(safe)}."
    return f" Nothing of this run could be saved in {folder}; earlier runs are safe."
