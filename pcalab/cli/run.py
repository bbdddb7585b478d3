"""Run a PCA, log it to MLflow and print what it found. DATA is a file or a folder."""

import argparse
import json
import os
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from ..base.errors import redact
from ..base.names import title
from ..config.request import Request, add_run_flags, request_from

if TYPE_CHECKING:
    from ..lab.execute import Finished
    from .helpers.terminal import Terminal

MOST_LINES = 8  # of the variance table


def arguments(parser: argparse.ArgumentParser) -> None:
    add_run_flags(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object per run")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"], help="only show the config")
    parser.add_argument("--resolve", action="store_true", help="with --cfg, fill in ${…}")


def main(given: argparse.Namespace) -> int:
    return carry_out(request_from(given), given)


def carry_out(request: Request, given: argparse.Namespace) -> int:
    if given.cfg:
        from ..config.compose import composing
        from ..registry.host import host_for

        with composing(request, host_for(request.plugins)) as composer:
            print(redact(composer.show(given.cfg, given.resolve)), end="")
        return 0

    from ..lab.execute import execute, raise_if_failed
    from ..results.record import result_of
    from .helpers.terminal import Terminal

    terminal = Terminal()

    def on_job(record: dict[str, Any]) -> None:
        terminal.warnings(record["warnings"])
        if record.get("sweep") or record.get("resumed"):
            state = "failed" if "error" in record else "done"
            state = "already finished" if record.get("resumed") else state
            cached = ", solve from the cache" * (state == "done" and record["cached"])
            terminal.note(f"{record['name']}: {state}{cached}. {record.get('error', '')}".strip())
        if given.json:
            terminal.data(json.dumps(result_of(record)) + "\n")

    with terminal.working():
        finished = execute(request, on_job)
    if finished.sweep_dir is None:
        raise_if_failed(finished.records[0])
        if not given.json:
            show_run(terminal, finished.records[0])
        return 0
    if not given.json:
        show_sweep(terminal, finished)
    return int(any("error" in record for record in finished.records))


def show_run(terminal: "Terminal", record: dict[str, Any]) -> None:
    terminal.labelled([("Read", record["read"]), ("Done", record["done"])])
    ratios = record["explained_variance_ratio"]
    rows = [
        [f"PC{i}", f"{variance:#.4g}".rstrip("."), f"{ratio:.1%}", f"{total:.1%}"]
        for i, (variance, ratio, total) in enumerate(
            zip(record["explained_variance"], ratios, accumulate(ratios), strict=True), 1
        )
    ]
    if len(rows) > MOST_LINES:
        rows[MOST_LINES - 2 : -1] = [["…", "", "", ""]]
    terminal.line()
    terminal.table(["Component", "Variance", "Share", "Cumulative"], rows)
    terminal.line()
    sections = record["sections"]
    terminal.labelled((title(section["name"]), section["findings"]) for section in sections)
    terminal.line()
    terminal.line(
        f"Report: {short_path(record['output_dir'])}{os.sep}report.html, beside the scores"
    )
    terminal.line(f"Run:    {record['run_id']} (see it with `pcalab ui`)")


def show_sweep(terminal: "Terminal", finished: "Finished") -> None:
    from ..results import comparison
    from .helpers.tables import show_link, show_table

    records, metric = finished.records, finished.metric or ""
    show_table(terminal, records, comparison.table(records, metric))
    scored = [record for record in records if metric in record["metrics"]]
    if finished.maximise is not None and scored:
        best = (max if finished.maximise else min)(scored, key=lambda r: r["metrics"][metric])
        terminal.line(
            f"The search's {'highest' if finished.maximise else 'lowest'} {metric} is "
            f"{best['metrics'][metric]:.4g}, with "
            f"{comparison.describe_run(best, comparison.varied_keys(records))}."
        )
    terminal.line()
    terminal.line(f"Sweep:  {next(filter(None, (r.get('sweep') for r in records)), '-')}")
    terminal.line(f"Report: {short_path(finished.sweep_dir or '')}{os.sep}report.html")
    show_link(terminal, records, finished.uri)


def short_path(path: os.PathLike[str] | str) -> str:
    return os.fspath(path).removeprefix(os.getcwd() + os.sep)  # noqa: PTH109
