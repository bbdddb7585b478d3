"""From a request to finished jobs: check every config first, then run them."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .config.compose import Composer, composing
from .errors import Failure, UserError, collect_warnings, warn
from .host import Host, host_for
from .job import Launch, Runner
from .record import Record, Result, result_of
from .request import Parser, Request, add_run_flags, request_from
from .resources import progress
from .settings import Settings, flatten, read_settings
from .tracking.store import Store, check_server


@dataclass(frozen=True)
class Finished:
    records: list[Record]
    store: Store | None
    sweep_dir: Path | None  # None for a single run
    metric: str | None = None


def run(*overrides: str | os.PathLike[str]) -> Result | list[Result]:
    """Do what `pcalab run` does with these arguments, and return what `--json` prints.

    With `-m` that is a list, in which a failed job has an `error`. A single run that fails
    raises: `UserError` for a mistake in the config or the data, else `RuntimeError`.
    """
    parser = Parser(prog="pcalab run", add_help=False)
    add_run_flags(parser)
    finished = execute(
        request_from(parser.parse_intermixed_args([str(word) for word in overrides]))
    )
    results = [result_of(record) for record in finished.records]
    if finished.sweep_dir:
        return results
    raise_if_failed(finished.records[0])
    return results[0]


def raise_if_failed(record: Record) -> None:
    if "error" in record:
        kind = UserError if record["mistake"] else Failure
        raise kind(record.get("traceback", "") + record["error"] * ("traceback" not in record))


def execute(request: Request, on_job: Callable[[Record], None] = lambda record: None) -> Finished:
    host = host_for(request.plugins)
    with composing(request, host) as composer:
        jobs = composer.jobs()
        planned = [(read_settings(job.config, host), job.output_dir) for job in jobs]
        every = [settings for settings, _ in planned]
        for uri in {settings.tracking.uri for settings in every}:
            check_server(uri)
        records: list[Record] = []
        with Runner(_launch(request, composer, host, every), host) as runner:
            try:
                if len({(repr(s.source), s.config["missing"], s.memory) for s in every}) == 1:
                    # A mistake in the one data set is the command's, not that of each job.
                    with runner.resources(every[0]), collect_warnings():
                        runner.data(every[0])
                for settings, folder in progress(planned, "Jobs") if composer.multirun else planned:
                    records.append(runner.run(settings, folder))
                    on_job(records[-1])
            except KeyboardInterrupt:
                for store in runner.stores.values():
                    store.mark_killed(runner.launch.token)
                raise
        sweep_dir = composer.sweep_dir if composer.multirun else None
        return Finished(
            records, runner.stores.get(every[0].tracking.uri), sweep_dir, every[0].sweep.metric
        )


def _launch(request: Request, composer: Composer, host: Host, every: Sequence[Settings]) -> Launch:
    with collect_warnings() as warnings:
        host.warn_of_problems()
        used = {key for settings in every for key in flatten(settings.config)}
        for key in dict.fromkeys(composer.set_keys):
            if key not in used and key.partition(".")[0] in host.entries:
                warn(f"{key} is set, but no job uses {key.partition('.')[0]}, so it has no effect.")
    title = request.config_file.stem if request.config_file else "sweep"
    sweep = f"{title}-{time.strftime('%Y%m%d-%H%M%S')}-{composer.token}"
    plain = ("tracking", "sweep", "data.path", "data.label", "data.id", "evaluate", "memory")
    others = [k for k in composer.set_keys if k != "data" and not k.startswith(plain)]
    return Launch(
        token=composer.token,
        sweep=sweep if composer.multirun else None,
        varied=composer.varied,
        named=list(
            dict.fromkeys([*composer.varied, "solver", "k", *others * (not composer.varied)])
        ),
        plugins=[str(Path(file).resolve()) for file in request.plugins],
        resume=request.resume,
        rerun_of=request.rerun_of,
        warnings=warnings,
    )
