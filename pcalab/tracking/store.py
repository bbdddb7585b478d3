"""Log runs to an MLflow store, and find them again."""

import json
import os
import re
import secrets
import socket
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil

from ..base.errors import Failure, UserError, redact
from ..fitting.model import Model
from ..results.record import Record
from . import pyfunc, sqlite

_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}
LARGE_FILE = 10**7
_ID = re.compile(r"[0-9a-f]{6,32}")


def resolve_uri(uri: str | None) -> str:
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI")
    path = sqlite.path_of(uri) if uri else Path.cwd() / "mlflow.db"
    return sqlite.uri_of(path) if path else str(uri)


def check_server(uri: str | None) -> None:
    """Fail within seconds if the store is a server that does not answer."""
    uri = resolve_uri(uri)
    try:
        parts = urlsplit(uri)
        port = parts.port or _PORTS.get(parts.scheme.partition("+")[0])
    except ValueError as error:
        raise UserError(f"The tracking URI {redact(uri)} is not valid.") from error
    try:
        if parts.scheme in ("http", "https"):
            import requests

            with suppress(requests.exceptions.SSLError):  # it is up; MLflow has its own TLS keys
                if requests.get(f"{uri.rstrip('/')}/health", timeout=(2, 3)).status_code > 501:
                    raise ConnectionError
        elif parts.hostname and port:
            socket.create_connection((parts.hostname, port), timeout=4).close()
    except OSError:
        raise Failure(
            f"The tracking server at {redact(uri)} does not answer. Start it, or unset "
            "tracking.uri and MLFLOW_TRACKING_URI to log to mlflow.db in this folder."
        ) from None


def open_store(uri: str | None, create: bool = True) -> "Store":
    uri = resolve_uri(uri)
    path = sqlite.path_of(uri)
    if path and not create and not path.exists():
        raise UserError(f"There are no runs: {path} does not exist. Make one with `pcalab run`.")
    check_server(uri)
    return Store(uri, path)


class Store:
    def __init__(self, uri: str, path: Path | None):
        from mlflow import MlflowClient

        self.uri, self.path = uri, path
        self.owner = os.getpid()  # the process that does the runs
        self._folders: dict[str, Path | None] = {}  # of the runs that were found
        with self.talking():
            if path:
                sqlite.create_if_absent(path)
            with self._lock():
                self.client = MlflowClient(uri)
                if path:
                    sqlite.follow_move(path)

    @contextmanager
    def talking(self) -> Iterator[None]:
        """Turn whatever MLflow, its database or the network raises into one plain message."""
        try:
            yield
        except (UserError, Failure):
            raise
        except Exception as error:
            cause = " ".join(str(error).split())[:400].rstrip(".")
            raise Failure(redact(f"The MLflow store at {self.uri} failed: {cause}.")) from None

    def check(self) -> None:
        check_server(self.uri)

    def start(self, name: str, record: Record, tags: Mapping[str, Any]) -> tuple[str, str]:
        """Open a run in the named experiment. Returns the experiment's id and the run's."""
        from mlflow.entities import Param

        tags = {
            **tags,
            "sweep": record.sweep,
            "data.fingerprint": record.fingerprint,
            "pcalab.output_dir": record.output_dir,
            "pcalab.process": _process(self.owner),
            "mlflow.source.name": "pcalab",
            **{f"version.{package}": number for package, number in record.versions.items()},
        }
        params = [Param(_key(key), _text(value)) for key, value in record.params.items()]
        with self.talking():
            experiment = self.experiment(name)
            present = {key: value for key, value in tags.items() if value is not None}
            run = self.client.create_run(experiment, tags=present, run_name=record.name)
            self.client.log_batch(run.info.run_id, params=params)
        return experiment, run.info.run_id

    def finish(self, record: Record, files: Sequence[Path]) -> None:
        from mlflow.entities import Metric, Param, RunTag

        run, now = str(record.run_id), int(time.time() * 1000)
        metrics = [Metric(_key(name), value, now, 0) for name, value in record.metrics.items()]
        for name, values in record.curves.items():
            metrics += [Metric(_key(name), v, now, step) for step, v in enumerate(values, 1)]
        tags = [RunTag("solver.cached", _text(record.cached))]
        if record.warnings:
            tags.append(RunTag("warnings", "\n".join(record.warnings)[:5000]))
        with self.talking():
            self.client.log_batch(run, metrics, [Param("solver_used", record.solver)], tags)
            for file in files:
                if not self._link(run, file):
                    self.client.log_artifact(run, str(file))
            self.client.set_terminated(run, "FINISHED")

    def _link(self, run: str, file: Path) -> bool:
        """A large file gets a second name in a store on the same disk, and not a second copy."""
        if file.stat().st_size > LARGE_FILE and (folder := _folder(self.client.get_run(run))):
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / file.name).hardlink_to(file)
                return True
        return False

    def log_model(self, run: str, model: Model, file: Path) -> None:
        """As a pyfunc model, at runs:/RUN/model."""
        with self.talking(), tempfile.TemporaryDirectory() as folder:
            pyfunc.save(model, file, Path(folder, "model"))
            self.client.log_artifacts(run, str(Path(folder, "model")), "model")

    def fail(self, run: str, message: str, trace: str | None) -> None:
        with self.talking():
            self.client.set_terminated(run, "FAILED")
            self.client.set_tag(run, "error", message[:5000])
            if trace:
                self.client.log_text(run, trace, "traceback.txt")

    def mark_killed(self, launch: str) -> None:
        """Settle the runs of an interrupted command, except those that go on elsewhere."""
        with suppress(Failure), self.talking():
            self.check()
            query = f"tags.`pcalab.launch` = '{launch}' and attributes.status = 'RUNNING'"
            for run in self.search(query):
                if run.data.tags["pcalab.process"] == _process(self.owner) or _has_ended(run):
                    self.client.set_terminated(run.info.run_id, "KILLED")

    def resume(self, name: str, job: str, sweep: str | None) -> str | None:
        """A finished run of this job, which joins the sweep. Abandoned runs are marked KILLED."""
        with self.talking():
            experiments = [self.experiment(name)]
            for run in self.search("attributes.status = 'RUNNING'", experiments):
                same = run.data.tags.get("pcalab.job") == job
                if _has_ended(run, if_elsewhere=same):
                    self.client.set_terminated(run.info.run_id, "KILLED")
            query = f"tags.`pcalab.job` = '{job}' and attributes.status = 'FINISHED'"
            for run in self.search(query, experiments, 1):
                if sweep:
                    self.client.set_tag(
                        run.info.run_id, f"pcalab.also_in.{run.data.tags['sweep'][-6:]}", "true"
                    )
                    self.client.set_tag(run.info.run_id, "sweep", sweep)
                return run.info.run_id
        return None

    def experiment(self, name: str) -> str:
        """The id of the experiment, which is created or restored if need be."""
        from mlflow.exceptions import MlflowException

        name = name[:250]
        found = self.client.get_experiment_by_name(name)
        if found is None:
            location, tags = None, {"mlflow.experimentKind": "custom_model_development"}
            if self.path:
                location = (self.path.parent / "mlruns" / secrets.token_hex(4)).as_uri()
                tags[sqlite.BESIDE] = "true"
            try:
                with self._lock():
                    return self.client.create_experiment(name, location, tags)
            except MlflowException:  # another process may have created it meanwhile
                if (found := self.client.get_experiment_by_name(name)) is None:
                    raise
        if found.lifecycle_stage == "deleted":
            raise UserError(
                f"The MLflow experiment {name!r} was deleted, and keeps its name. Log to another "
                f"with tracking.experiment=NAME, or restore it: MLFLOW_TRACKING_URI="
                f"{redact(self.uri)} mlflow experiments restore -x {found.experiment_id}"
            )
        return found.experiment_id

    def search(self, query: str, experiments: Sequence[str] = (), most: int = 50_000) -> list[Any]:
        """Runs, newest first."""
        with self.talking():
            ids = experiments or [e.experiment_id for e in self.client.search_experiments()]
            runs = list(self.client.search_runs(list(ids), query, max_results=most))
        if self.path:
            self._folders |= {run.info.run_id: _folder(run) for run in runs}
        return runs

    def find(self, reference: str) -> Any:
        """The run with this id, or with the only id that starts so."""
        found = []
        if _ID.fullmatch(reference):
            query = f"= '{reference}'" if len(reference) == 32 else f"LIKE '{reference}%'"
            found = self.search(f"attributes.run_id {query}", most=2)
        if len(found) != 1:
            raise UserError(
                f"{'Several runs match' if found else 'No run matches'} {reference!r} in "
                f"{redact(self.uri)}. Give a run's id, or at least its first 6 characters; "
                "`pcalab compare` lists the last sweep's."
            )
        return found[0]

    def fetch(self, run: str, name: str) -> bytes:
        if (near := self._folders.get(run)) and (near / name).is_file():
            return (near / name).read_bytes()
        with self.talking(), tempfile.TemporaryDirectory() as folder:
            if name not in [artifact.path for artifact in self.client.list_artifacts(run)]:
                status = self.client.get_run(run).info.status
                raise UserError(
                    f"Run {run} ({status}) has no {name}. Only a finished pcalab run has one, "
                    "and the mlruns folder must stay beside mlflow.db."
                )
            return Path(self.client.download_artifacts(run, name, folder)).read_bytes()

    def _lock(self) -> Any:
        return sqlite.lock_for(self.path) if self.path else nullcontext()


def _folder(run: Any) -> Path | None:
    """Where the run's artifacts are, if that is on this machine."""
    place = urlsplit(run.info.artifact_uri)
    return Path(url2pathname(place.path)) if place.scheme in ("file", "") else None


def _key(name: str) -> str:
    """One key that MLflow rejects would lose a whole batch."""
    return re.sub(r"[^\w/.\- ]|\.\.|//|^[/.]|/$", "_", name)[:250]


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:6000]


def _process(pid: int) -> str:
    return f"{socket.gethostname()} {pid}"


def _has_ended(run: Any, if_elsewhere: bool = False) -> bool:
    """Whether the process behind a run is gone. On another machine that cannot be seen."""
    host, _, pid = run.data.tags.get("pcalab.process", "").rpartition(" ")
    if host != socket.gethostname():
        return if_elsewhere
    try:
        process = psutil.Process(int(pid))
        reused = process.create_time() > run.info.start_time / 1000 + 2
        return reused or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
