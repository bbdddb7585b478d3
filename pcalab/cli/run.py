"""`pcalab run`, and the printing of a finished run or sweep."""

import argparse
import json
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..config.request import Request, add_run_flags, request_from
from ..registry.plugin import Command

if TYPE_CHECKING:
    from ..lab.sweep.execute import Finished
    from ..results.record import Record
    from .terminal import Terminal


@dataclass(frozen=True)
class Run(Command):
    """Run one PCA, or sweep over options with -m.

    The run is logged to MLflow, and its findings are printed. DATA is a file or a folder.
    """

    name = "run"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_run_flags(parser)
        parser.add_argument("--json", action="store_true", help="print one JSON object per run")
        parser.add_argument(
            "-c", "--cfg", choices=["job", "hydra", "all"], help="only show the config"
        )
        parser.add_argument("--resolve", action="store_true", help="with --cfg, fill in ${…}")

    def run(self, arguments: argparse.Namespace) -> int:
        return carry_out(request_from(arguments), arguments)


def carry_out(request: Request, given: argparse.Namespace) -> int:
    if given.cfg:
        from ..config.compose import composing
        from ..registry.host import host_for

        with redirect_stdout(sys.stderr), composing(request, host_for(request.plugins)) as composer:
            shown = composer.show(given.cfg, given.resolve)
        print(shown, end="")
        return 0

    from .terminal import Terminal

    terminal, answered = Terminal(), []

    def on_job(record: "Record") -> None:
        terminal.warnings(record.warnings)
        if record.sweep or record.resumed:
            terminal.note(f"{record.name}: {_state(record)}")
        if given.json:
            terminal.data(json.dumps(record.printed()) + "\n")

    def on_answer(record: "Record") -> None:
        terminal.warnings(record.warnings, shown=record.read)
        show_answer(terminal, record)
        answered.append(record)

    with terminal.working():
        from ..lab.sweep.execute import execute, raise_if_failed

        finished = execute(request, on_job, on_answer=None if given.json else on_answer)
    if finished.sweep_dir is None:
        raise_if_failed(finished.records[0])
        if not given.json:
            if not answered and finished.records[0].k:
                show_answer(terminal, finished.records[0])
            show_files(terminal, finished.records[0], finished.uri)
        return 0
    if not given.json:
        show_sweep(terminal, finished)
    if finished.sweep_errors:
        raise finished.sweep_errors[0]
    return int(any(record.failed for record in finished.records))


def _state(record: "Record") -> str:
    if record.failed:
        return f"failed. {record.error}"
    if record.resumed:
        return "already finished." if record.k else "running elsewhere."
    return "done, solve from the cache." if record.cached else "done."


def show_answer(terminal: "Terminal", record: "Record") -> None:
    from ..results import summary

    terminal.labelled([("Read", record.read), ("Done", record.done)])
    terminal.line()
    terminal.table(summary.variance_header(record), summary.variance_rows(record))
    terminal.line()
    terminal.labelled(summary.findings_by_title(record))
    terminal.line()


def show_files(terminal: "Terminal", record: "Record", uri: str) -> None:
    from ..tracking import links

    if not record.files:
        return
    folder = short_path(record.output_dir or "")
    has_scores = any(name.startswith("scores.") for name in record.files)
    terminal.line(_files_line(folder, record.files, ", beside the scores" if has_scores else ""))
    if record.scores_uri:
        terminal.line(f"Scores: {record.scores_uri}")
    terminal.line(f"Run:    {record.run_id}")
    start = "" if links.is_shown(uri) else " (start `pcalab ui` first)"
    terminal.line(f"MLflow{start}: {links.run_page(links.ui_address(uri), record)}")
    for line in _encoding_lines(record, folder):
        terminal.line(line)


def _encoding_lines(record: "Record", folder: str) -> Iterator[str]:
    """Yield the command that encodes the run's data with each of the model's codecs."""
    path = record.params.get("data.path")
    data = short_path(path) if path else "FILE"
    plugins = [word for file in record.plugins for word in ("--plugin", short_path(file))]
    for codec in record.codecs or ():
        output = f"{codec}_codes.npy"
        words = [folder, data, "--encode", "--codec", codec, "-o", output, *plugins]
        yield f"Encode: pcalab transform {' '.join(map(_shell_word, words))}"


def _shell_word(word: str) -> str:
    """Write a path so that bash, zsh, PowerShell and cmd.exe all pass the path on unchanged."""
    word = word.replace(os.sep, "/")
    if re.fullmatch(r"[\w./:-]+", word):
        return word
    # Double quotes suit every shell, but most shells expand these characters inside them.
    return shlex.quote(word) if re.search(r'[$`!"\\]', word) else f'"{word}"'


def show_sweep(terminal: "Terminal", finished: "Finished") -> None:
    from ..results import tabulation
    from .tables import link_lines, show_table

    records = finished.records
    show_table(terminal, records, tabulation.table(records))
    terminal.line()
    terminal.line(f"Sweep:  {next((record.sweep for record in records if record.sweep), '-')}")
    terminal.line(_files_line(short_path(finished.sweep_dir or ""), finished.sweep_files))
    for line in link_lines(finished.uri, finished.views):
        terminal.line(line)


def _files_line(folder: str, files: Sequence[str], remark: str = "") -> str:
    """Point to the first web page that an output wrote, or to the folder if there is none."""
    if pages := [name for name in files if name.endswith(".html")]:
        return f"Report: {folder}{os.sep}{pages[0]}{remark}"
    return f"Files:  {folder}"


def short_path(path: os.PathLike[str] | str) -> str:
    return os.fspath(path).removeprefix(os.getcwd() + os.sep)  # noqa: PTH109
