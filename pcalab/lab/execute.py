"""From a request to finished jobs: check every config first, then run them."""

import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..base.errors import Failure, UserError, collect_warnings, describe
from ..base.files import write_text
from ..base.identity import identity
from ..base.names import natural
from ..base.resources import progress
from ..config.compose import Composer, composing
from ..config.launch import jobs_at_once, maximises, multirun
from ..config.request import Parser, Request, add_run_flags, request_from
from ..config.settings import Settings, flatten, read_settings, warn_of_plugins
from ..registry.host import Host, host_for
from ..report.sweep import sweep_page
from ..results.record import Record, Result, result_of
from ..tracking.store import check_server, resolve_uri
from .job import Launch, Runner
from .workers import Worker, release

OnJob = Callable[[Record], None]


@dataclass(frozen=True)
class Finished:
    records: list[Record]
    uri: str
    sweep_dir: Path | None  # None for a single run
    metric: str | None
    maximise: bool | None = None  # the direction of a search; None for a grid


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


def execute(request: Request, on_job: OnJob = lambda record: None) -> Finished:
    host = host_for(request.plugins)
    with composing(request, host) as composer:
        planned = [(read_settings(job.config, host), job.output_dir) for job in composer.jobs()]
        every = [settings for settings, _ in planned]
        _check_folders([folder for _, folder in planned])
        if not composer.is_grid and every[0].sweep.metric is None:
            raise UserError(
                "A search needs a metric: add sweep.metric=accuracy/pca and "
                "hydra.sweeper.direction=maximize, for example."
            )
        for uri in {settings.tracking.uri for settings in every}:
            check_server(uri)
        with Runner(_launch(request, composer, host, every), host) as runner:
            try:
                if composer.is_local:
                    records = _run_here(runner, planned, on_job)
                else:
                    runner.store(every[0])  # created once, before the workers race for it
                    records = _run_by_launcher(runner.launch, composer, len(planned), on_job)
            except BaseException:
                runner.mark_killed()
                raise
        first = every[0]
        sweep_dir = composer.sweep_dir if composer.multirun else None
        if sweep_dir and records:
            sweep_dir.mkdir(parents=True, exist_ok=True)
            write_text(sweep_dir / "report.html", sweep_page(records, first.sweep.metric))
        finished = Finished(records, resolve_uri(first.tracking.uri), sweep_dir, first.sweep.metric)
        return finished if composer.is_grid else replace(finished, maximise=maximises(composer))


def _check_folders(folders: Sequence[Path]) -> None:
    if len(set(folders)) < len(folders):
        raise UserError("Several jobs would share one output folder. Check hydra.sweep.subdir.")
    if file := next(filter(Path.is_file, [folders[0], *folders[0].parents]), None):
        raise UserError(f"The output folder cannot be made, because {file} is a file.")


def _run_here(runner: Runner, planned: list[tuple[Settings, Path]], on_job: OnJob) -> list[Record]:
    if len({identity(settings.loading) for settings, _ in planned}) == 1:
        # A mistake in the one data set is the command's, not that of each job.
        with runner.resources(planned[0][0]), collect_warnings():
            runner.data(planned[0][0])
    records = []
    for settings, folder in progress(planned, "Jobs") if planned[1:] else planned:
        records.append(runner.run(settings, folder))
        on_job(records[-1])
    return records


def _run_by_launcher(launch: Launch, composer: Composer, count: int, on_job: OnJob) -> list[Record]:
    mailbox = composer.sweep_dir / f".records-{launch.token}"
    worker = Worker(launch, mailbox, jobs_at_once(composer, count), not composer.is_grid)
    records: list[Record] = []
    seen: set[Path] = set()
    done = threading.Event()

    def collect() -> None:
        for record in worker.collect(seen):
            records.append(record)
            on_job(record)

    def watch() -> None:
        while not done.wait(0.3):
            collect()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        multirun(composer, worker)
    except Exception as error:
        raise Failure(f"The launcher failed; --resume goes on. {describe(error)}") from None
    finally:
        done.set()
        watcher.join()
        release()
    collect()
    shutil.rmtree(mailbox, ignore_errors=True)
    return sorted(records, key=lambda record: natural(record["output_dir"]))


def _launch(request: Request, composer: Composer, host: Host, every: Sequence[Settings]) -> Launch:
    with collect_warnings() as warnings:
        used = {key for settings in every for key in flatten(settings.config)}
        warn_of_plugins(host, () if request.rerun_of else composer.set_keys, used)
    title = re.sub(r"[^\w.-]", "_", request.config_file.stem) if request.config_file else "sweep"
    sweep = f"{title}-{time.strftime('%Y%m%d-%H%M%S')}-{composer.token}"
    plain = ("tracking", "sweep", "data.path", "data.label", "data.id", "evaluate", "memory")
    others = [k for k in composer.set_keys if k != "data" and not k.startswith(plain)]
    return Launch(
        token=composer.token,
        sweep=sweep if composer.multirun else None,
        varied=composer.varied,
        named=list(
            dict.fromkeys(
                [
                    *composer.varied,
                    "solver",
                    "k",
                    *others * (not composer.varied and not request.rerun_of),
                ]
            )
        ),
        plugins=[str(Path(file).resolve()) for file in request.plugins],
        resume=request.resume,
        rerun_of=request.rerun_of,
        warnings=warnings,
    )
